//! Builds LuaJIT with the hook check that lets the watchdog interrupt compiled loops, and with the
//! additions in `src/vm/luajit.c`.

#![allow(unsafe_code)]

use std::path::Path;

const ADDITIONS: &str = "src/vm/luajit.c";

/// A file of LuaJIT's, the start of one of its functions or statements, and what is put after it.
const PATCHES: &[(&str, &str, &str)] = &[
    // The order of `pairs` follows from the keys alone: the same in each run.
    (
        "lj_str.c",
        "  s->sid = (StrID)lj_prng_u64(&g->prng);\n#endif\n",
        "s->sid = hash_sparse(0, str, len);",
    ),
    (
        "lj_gc.c",
        "  while ((o = gcref(*p)) != NULL && lim-- > 0) {\n",
        "if (o->gch.gct == ~LJ_TCDATA && gmod_sweep_alike(g, p, &lim)) continue;",
    ),
    // Under a script's hook every trace exits at its start. Each would get a chain of others that do too.
    (
        "lj_trace.c",
        "static void trace_hotside(jit_State *J, const BCIns *pc)\n{\n",
        "if (J2G(J)->hookmask & (LUA_MASKLINE|LUA_MASKCOUNT)) return;",
    ),
    (
        "lj_trace.c",
        "  hotcount_set(J2GG(J), pc, J->param[JIT_P_hotloop]*HOTCOUNT_LOOP);\n",
        "if (J2G(J)->hookmask & (LUA_MASKLINE|LUA_MASKCOUNT)) { ERRNO_RESTORE return; }",
    ),
    (
        "lib_debug.c",
        "  name = lua_getlocal(L1, &ar, slot);\n",
        "if (name && gmod_is_private(L1, &ar)) L1->top--, name = NULL;",
    ),
    (
        "lib_string.c",
        "match(MatchState *ms, const char *s, const char *p)\n{\n",
        "gmod_check_match(ms->L);",
    ),
    (
        "lib_ffi.c",
        "LJLIB_REC(cdata_index 0)\n{\n",
        "if (gmod_triple_get(L)) return 1;",
    ),
    (
        "lib_ffi.c",
        "LJLIB_REC(cdata_index 1)\n{\n",
        "if (gmod_triple_set(L)) return 0;",
    ),
    (
        "lib_ffi.c",
        "LJLIB_REC(cdata_call)\n{\n",
        "if (gmod_triple_new(L)) return 1;",
    ),
    (
        "lib_ffi.c",
        "(int)FF_ffi_meta___eq + (int)MM_eq);\n",
        "if (gmod_triple_arith(L, mm)) return 1;",
    ),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rerun-if-changed={ADDITIONS}");
    let flags = std::env::var("TARGET_CFLAGS").unwrap_or_default();
    // SAFETY: a build script has one thread. luajit-src takes flags from the environment only.
    unsafe { std::env::set_var("TARGET_CFLAGS", flags + " -DLUAJIT_ENABLE_CHECKHOOK") };
    let luajit = luajit_src::Build::new().debug(false).build();

    // luajit-src offers no way to patch, so the patched files replace their objects afterwards.
    let sources = Path::new(&std::env::var("OUT_DIR")?).join("luajit-build/src");
    let mut build = cc::Build::new();
    build.opt_level(2).debug(false).warnings(false);
    // As LuaJIT's makefile has it.
    build.define("LUAJIT_UNWIND_EXTERNAL", None);
    build.include(&sources).file(ADDITIONS);
    let archive = luajit.lib_dir().join("libluajit.a");
    let (mut remove, mut add) = (build.get_archiver(), build.get_archiver());
    remove.arg("d").arg(&archive);
    for patches in PATCHES.chunk_by(|a, b| a.0 == b.0) {
        let name = patches[0].0;
        let mut text = std::fs::read_to_string(sources.join(name))?;
        for (_, place, addition) in patches {
            assert_eq!(text.matches(place).count(), 1, "{name} has changed");
            text = text.replace(place, &format!("{place}{addition}\n"));
        }
        let patched = sources.join(format!("patched_{name}"));
        let header = "#define LUA_LIB\n#define GMOD_DECLARATIONS\n#include \"additions.c\"\n";
        std::fs::write(&patched, format!("{header}{text}"))?;
        build.file(patched);
        remove.arg(Path::new(name).with_extension("o"));
    }
    std::fs::copy(ADDITIONS, sources.join("additions.c"))?;
    add.arg("rs")
        .arg(&archive)
        .args(build.compile_intermediates());
    assert!(remove.status()?.success() && add.status()?.success());
    luajit.print_cargo_metadata();
    Ok(())
}
