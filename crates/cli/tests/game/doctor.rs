//! `gmod-rs doctor`, on machines that lack one thing or another.

use std::process::Command;

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::{Value, json};

use crate::harness::*;
use crate::steam::Install;

const DOCTOR: &str = "doctor --json --size 64x64 +r_preset classic";
/// The Vulkan loader opens it before the filter is in place, and its thread lives on.
const STRANGE_DRIVER: &str = "#include <pthread.h>
#include <unistd.h>
static void *work(void *it) { for (;;) { getsid(0); usleep(2000); } }
__attribute__((constructor)) static void start(void) { pthread_t it; pthread_create(&it, 0, work, 0); }
";

/// Returns the checks by their names.
fn examine(command: &mut Command, can_run: bool) -> Value {
    let output = command.output().unwrap();
    let said = text(&output.stdout) + &text(&output.stderr);
    let report: Value = serde_json::from_slice(&output.stdout).expect(&said);
    assert_eq!(
        (output.status.code(), &report["ok"]),
        (Some((!can_run).into()), &json!(can_run)),
        "{said}"
    );
    let checks = report["checks"].as_array().unwrap().iter();
    checks
        .map(|check| (check["name"].as_str().unwrap(), check.clone()))
        .collect()
}

#[track_caller]
fn assert_says(check: &Value, status: &str, part: &str) {
    assert!(
        check["status"] == status && check.to_string().contains(part),
        "{check:#}"
    );
}

#[test]
fn a_drivers_refused_call_is_named_with_the_line_that_allows_it() {
    let install = Install::new();
    let home = &install.home;
    // A renderer can load only what it can read, such as content.
    home.write("addon/driver.c", STRANGE_DRIVER);
    let mut compile = Command::new("cc");
    compile.args("-shared -fPIC -pthread -Wl,-z,nodelete -o driver.so driver.c".split(' '));
    assert!(
        compile
            .current_dir(home.path("addon"))
            .status()
            .unwrap()
            .success()
    );
    let driver = json!({"library_path": home.path("addon/driver.so"), "api_version": "1.3.0"});
    home.write(
        "addon/driver.json",
        &json!({"file_format_version": "1.0.0", "ICD": driver}).to_string(),
    );
    home.write("home/cfg/autoexec.cfg", "quit");
    let doctor = |arguments: &str| {
        let mut command = install.command(&format!("{DOCTOR} --addon addon {arguments}"));
        examine(
            command.env("VK_ADD_DRIVER_FILES", home.path("addon/driver.json")),
            true,
        )
    };

    let checks = doctor("+sandbox_allow_render getpgid");
    assert!(
        checks["sandbox"]["found"]
            .as_str()
            .unwrap()
            .ends_with("render, audio, lua:game, net")
    );
    assert_says(&checks["gpu"], "warn", "drew the built-in map off screen");
    assert_says(&checks["audio"], "warn", "dummy driver plays nothing");
    assert_says(&checks["steam"], "ok", crate::stand_in::PERSONA);
    assert_says(&checks["content"], "warn", "No game was found");
    assert_eq!(checks["gpu"]["refused_calls"], json!(["getsid"]));
    let line = format!(
        "gmod-rs --home '{}' +sandbox_allow_render 'getpgid getsid'",
        home.path("home").display()
    );
    assert_eq!(checks["gpu"]["allow"], line);

    let checks = doctor("+sandbox_allow_render getpgid getsid");
    assert_eq!(checks["gpu"]["refused_calls"], json!([]));
    let saved = broker::saved_value(&home.path("home/cfg"), "sandbox_allow_render");
    assert_eq!(saved, None);
}

#[test]
fn each_failure_has_its_advice_and_hides_no_other() {
    let install = Install::with_helper(None);
    let mut command = install.command(&format!("{DOCTOR} --game nowhere"));
    command.env("VK_DRIVER_FILES", install.home.path("none.json"));
    let checks = examine(command.env("SDL_AUDIO_DRIVER", "none"), false);
    assert_says(&checks["gpu"], "fail", "Install the Vulkan driver");
    assert_says(&checks["audio"], "warn", "there is no sound device");
    assert_says(&checks["steam"], "warn", "gmod-rs-steam is missing");
    assert_says(&checks["content"], "fail", "nowhere");
    assert_ne!(checks["sandbox"]["status"], "fail");
}

#[test]
fn nothing_is_tried_unconfined_on_a_kernel_without_landlock() {
    let old_kernel = || {
        let calls = [(nix::libc::SYS_landlock_create_ruleset, Vec::new())].into();
        let absent = SeccompAction::Errno(nix::libc::ENOSYS as u32);
        let machine = std::env::consts::ARCH.try_into().unwrap();
        let filter = SeccompFilter::new(calls, SeccompAction::Allow, absent, machine).unwrap();
        seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
        Home::new().run("doctor")
    };
    let output = std::thread::spawn(old_kernel).join().unwrap();
    let said = text(&output.stdout);
    assert_eq!(output.status.code(), Some(1));
    for part in [
        "FAIL  sandbox",
        "--no-sandbox",
        "skip  gpu",
        "The game cannot run.",
    ] {
        assert!(said.contains(part), "{said}");
    }
}
