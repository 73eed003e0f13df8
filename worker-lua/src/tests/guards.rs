//! Who is stopped, and what is left, when scripts misbehave.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

use nix::sys::signal::{SigSet, Signal};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use super::stage::{Setting, Stage};
use super::*;

const GOOD: &str = "hook.Add('HUDPaint', 'good', function() draw.SimpleText('good') end)";
/// A hook library that calls each hook directly, as an admin mod's does.
const DISPATCHER: &str = "local hooks = {}
    function hook.Add(event, name, func) hooks[event] = hooks[event] or {} hooks[event][name] = func end
    function hook.Remove(event, name) hooks[event][name] = nil end
    function hook.GetTable() return hooks end
    function hook.Call(event, _, ...) for _, func in pairs(hooks[event] or {}) do func(...) end end";

fn stopped(realm: &Realm) -> Vec<String> {
    realm.scripts.vm.as_ref().unwrap().owners().disabled_files()
}

#[test]
fn no_loop_hides_from_the_watchdog() {
    for endless in [
        "while true do xpcall(function() while true do end end, function() while true do end end) end",
        "debug.sethook(function() while true do end end, '', 100) for _ = 1, 1e9 do end",
        "debug.sethook(function() while true do end end, '', 1e4)",
        "while true do debug.sethook() end",
        "coroutine.wrap(function() ::again:: goto again end)()",
        "for _ in ('ab'):rep(2000):gmatch(('.-'):rep(14) .. 'c') do end",
        "local function again() return tostring(setmetatable({}, { __tostring = again })) end again()",
        "table.sort({ 1, 2 }, function() while true do end end)",
        "sql.Query('WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT count(*) FROM n')",
        "local twice = {} for _ = 1, 60 do twice = { twice, twice } end while true do pcall(util.TableToJSON, twice) end",
        "getmetatable(newproxy(true)).__gc = function() while true do end end collectgarbage()",
        "while true do pcall(string.gsub, ('a'):rep(99), ('a*'):rep(50) .. 'b', '') end",
    ] {
        let bad = format!("hook.Add('Think', 'bad', function() {endless} end)");
        let good =
            format!("{GOOD} hook.Add('Think', 'busy', function() for _ = 1, 1e5 do end end)");
        let mut realm =
            Realm::with_addon(&[("autorun/bad.lua", &bad), ("autorun/good.lua", &good)]);
        assert!(realm.shows("good"), "{endless}");
        assert_eq!(stopped(&realm), ["lua/autorun/bad.lua"], "{endless}");
    }
}

#[test]
fn the_watchdog_leaves_a_scripts_debug_hook_in_place() {
    let watcher = "Count = 0 debug.sethook(function() Count = Count + 1 end, '', 1000)";
    let bad = "hook.Add('Think', 'bad', function() while true do end end)";
    let mut realm = Realm::with_addon(&[("autorun/a.lua", watcher), ("autorun/b.lua", bad)]);
    assert_eq!(stopped(&realm), ["lua/autorun/b.lua"]);
    realm.command(&[
        "lua_run_cl",
        "Count = 0 for _ = 1, 1e5 do end print(Count > 9)",
    ]);
    assert_eq!(output(), ["true"]);
}

#[test]
fn a_dispatcher_is_not_blamed_for_the_hooks_that_it_calls() {
    for bad in [
        "hook.Add('Think', 'bad', function() while true do Library() end end)",
        "local kept = {} hook.Add('Think', 'bad', function() for _ = 1, 8 do kept[#kept + 1] = ('x'):rep(2^20 + #kept) end end)",
    ] {
        let mut realm = Realm::with_addon(&[
            ("autorun/a.lua", DISPATCHER),
            (
                "autorun/b.lua",
                "function Library() for _ = 1, 1e6 do end end",
            ),
            ("autorun/bad.lua", bad),
            ("autorun/good.lua", GOOD),
        ]);
        realm.frames(6);
        assert!(realm.shows("good"), "{bad}");
        assert_eq!(stopped(&realm), ["lua/autorun/bad.lua"], "{bad}");
    }
}

#[test]
fn the_games_hook_library_keeps_addons_apart() {
    let folder = tempfile::tempdir().unwrap();
    let autorun = folder.path().join("lua/autorun");
    std::fs::create_dir_all(&autorun).unwrap();
    for (name, body) in [
        ("a", "while true do end"),
        ("b", "error('b')"),
        ("c", "Count = (Count or 0) + 1"),
    ] {
        let source = format!("hook.Add('Think', '{name}', function() {body} end)");
        std::fs::write(autorun.join(format!("{name}.lua")), source).unwrap();
    }
    let addons = vec![folder.path().into()];
    let Some(setting) = (Setting {
        addons,
        ..Setting::default()
    })
    .with_game() else {
        return;
    };
    let mut stage = Stage::new(&setting);
    stage.frame();
    assert_eq!(stopped(&stage.realm), ["lua/autorun/a.lua"]);
    stage
        .realm
        .command(&["lua_run_cl", "print(Count, hook.GetTable().Think.a)"]);
    assert_eq!(output(), ["2\tnil"]);
}

#[test]
fn an_installs_own_file_loses_only_the_callback() {
    let init =
        "hook = { Call = function(event) if event == 'Think' then Turns = Turns + 1 end end }
        Turns = 0 timer.Create('slow', 0, 0, function() while true do end end)";
    let mut realm = Realm::boot(Provenance::Game, &[("includes/init.lua", init)], None);
    realm.frames(4);
    let overruns = output()
        .into_iter()
        .filter(|line| line.contains("init.lua was stopped"));
    assert_eq!(overruns.count(), 3);
    realm.command(&["lua_run_cl", "print(Turns, timer.Exists('slow'))"]);
    assert_eq!(
        (output(), stopped(&realm)),
        (vec!["5\tfalse".into()], vec![])
    );
}

#[test]
fn an_addons_files_share_a_budget_and_a_line_of_the_profile() {
    let slow = "hook.Add('Think', debug.getinfo(1).source, function()
        local done = os.clock() + 0.15 while os.clock() < done do end end)";
    let names = ["autorun/a.lua", "autorun/b.lua", "autorun/c.lua"];
    let mut files = names.map(|name| (name, slow)).to_vec();
    files.push(("autorun/d.lua", "Kept = ('x'):rep(2^22)"));
    let mut realm = Realm::with_addon(&files);
    assert_eq!(stopped(&realm), ["lua/autorun/c.lua"]);
    realm.command(&["lua_profile"]);
    let row = &output()[1];
    let [_, time, memory, name] = row.split_whitespace().collect::<Vec<_>>()[..] else {
        panic!("{row}");
    };
    assert_eq!(name, "Test");
    assert!(
        time.parse::<u32>().unwrap() >= 390 && memory.parse::<u32>().unwrap() >= 4096,
        "{row}"
    );
}

#[test]
fn what_is_not_implemented_is_reported_once() {
    Realm::with_addon(&[("autorun/a.lua", "video.Record() print(video.Record())")]);
    assert_eq!(output(), ["not implemented: video.Record", ""]);
}

#[test]
fn pairs_has_the_same_order_in_every_state() {
    let order = |garbage| {
        let source = format!(
            "for i = 1, {garbage} do local _ = 'other' .. i end local set = {{}}
            for i = 1, 40 do set['key' .. i] = i end print(table.concat(table.GetKeys(set)))"
        );
        Realm::with_addon(&[("autorun/a.lua", &source)]);
        output()
    };
    assert_eq!(order(0), order(1001));
}

/// A filter ends the thread at its first system call, but for those with which the heap grows.
#[test]
fn a_huds_drawing_makes_no_system_call() {
    const HUD: &str = "local icon = Material('icon16/heart.png')
        hook.Add('HUDPaint', 'hud', function() for row = 1, 20 do
            draw.RoundedBox(4, 10, row * 20, 200, 18, Color(0, 0, 0, 200))
            draw.SimpleText('Health ' .. LocalPlayer():Health(), 'DermaDefault', 30, row * 20)
            surface.SetMaterial(icon) surface.DrawTexturedRect(12, row * 20, 16, 16)
            surface.DrawLine(0, 0, ScrW(), row) surface.DrawOutlinedRect(10, row * 20, 200, 18)
        end end)";
    let seen = Arc::new((AtomicI32::new(0), AtomicBool::new(false)));
    let (thread, has_drawn) = &*seen;
    let shared = Arc::clone(&seen);
    std::thread::spawn(move || {
        shared.0.store(nix::unistd::gettid().as_raw(), SeqCst);
        let mut realm = Realm::with_addon(&[("autorun/hud.lua", HUD)]);
        (0..3).for_each(|_| drop(realm.hud()));
        realm._folder = None;
        // The watchdog's timer reads a clock.
        SigSet::from(Signal::SIGVTALRM).thread_block().unwrap();
        let heap = [
            libc::SYS_brk,
            libc::SYS_madvise,
            libc::SYS_mmap,
            libc::SYS_mprotect,
            libc::SYS_mremap,
            libc::SYS_munmap,
        ];
        let (rules, machine) = (heap.map(|call| (call, Vec::new())), std::env::consts::ARCH);
        let filter = SeccompFilter::new(
            rules.into(),
            SeccompAction::KillThread,
            SeccompAction::Allow,
            machine.try_into().unwrap(),
        );
        seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
        shared
            .1
            .store((0..20).all(|_| realm.shows("Health 100")), SeqCst);
        nix::unistd::getppid();
        shared.1.store(false, SeqCst);
    });
    let is_running = |id| id == 0 || Path::new(&format!("/proc/self/task/{id}")).exists();
    while is_running(thread.load(SeqCst)) {
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(has_drawn.load(SeqCst));
}
