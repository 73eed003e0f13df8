//! Compiles the shim against the headers in joltc-sys's package, with the flags of its library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const VERSION: &str = "0.3.1";
/// Names the package's folder, for builds in which Cargo cannot be asked.
const OVERRIDE: &str = "JOLTC_SYS_DIR";
const HEADERS: &str = "JoltC/JoltPhysics";
const DEFINES: [&str; 3] = ["JPH_DEBUG_RENDERER", "JPH_PROFILE_ENABLED", "NDEBUG"];
const X86_FLAGS: &str = "-mavx2 -mbmi -mpopcnt -mlzcnt -mf16c -mfma";

fn main() {
    println!("cargo:rerun-if-changed=shim");
    println!("cargo:rerun-if-env-changed={OVERRIDE}");
    let package = env::var_os(OVERRIDE).map(PathBuf::from);
    let package = package.or_else(ask_cargo).or_else(search_registries);
    let package = package.unwrap_or_else(|| {
        panic!(
            "Jolt's headers were not found. Set {OVERRIDE} to the sources of joltc-sys {VERSION}"
        )
    });
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").opt_level(1).debug(false);
    build.flag("-isystem").flag(package.join(HEADERS));
    build.flag("-fvisibility-inlines-hidden");
    for define in DEFINES {
        build.define(define, None);
    }
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|it| it == "x86_64") {
        build.flags(X86_FLAGS.split(' '));
    }
    build.file("shim/shim.cpp").compile("physics_shim");
}

/// joltc-sys exports no path. A package that depends on it alone resolves without the network,
/// through whatever source replacement the build has, since all that it needs has been unpacked.
fn ask_cargo() -> Option<PathBuf> {
    let manifest = Path::new(&env::var_os("OUT_DIR")?).join("Cargo.toml");
    let package = "[workspace]\n[package]\nname = 'probe'\n[lib]\npath = 'none.rs'";
    let text = format!("{package}\n[dependencies]\njoltc-sys = '={VERSION}'\n");
    fs::write(&manifest, text).ok()?;
    let mut cargo = Command::new(env::var_os("CARGO")?);
    cargo.args(["metadata", "--offline", "--format-version=1"]);
    cargo.args(["--filter-platform", &env::var("HOST").ok()?]);
    let answer = cargo.arg("--manifest-path").arg(manifest).output().ok()?;
    let answer = String::from_utf8(answer.stdout).ok()?;
    let paths = answer.split("\"manifest_path\":\"").skip(1);
    let mut folders = paths.filter_map(|rest| Path::new(rest.split('"').next()?).parent());
    let found = folders.find(|folder| folder.join(HEADERS).is_dir());
    found.map(Path::to_owned)
}

fn search_registries() -> Option<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")))?;
    let list = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let mut packages = list(home.join("registry/src")).flat_map(|it| list(it.path()));
    let name = format!("joltc-sys-{VERSION}+");
    let found = packages.find(|it| it.file_name().to_string_lossy().starts_with(&name));
    found.map(|it| it.path())
}
