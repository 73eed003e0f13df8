//! Scripts, good and bad, run in an offline game.

mod cases;
mod controls;
mod crowd;
mod drawing;
mod entities;
mod gibs;
mod guards;
mod levels;
mod lua_files;
mod online;
mod panels;
mod stage;
mod temporary;
mod weapons;

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use game::{Game, Map};
use shm_protocol::control::Report;
use shm_protocol::scene::{Draw, ToRender};
use shm_protocol::setup::{Script, Storage};
use tier::clock::Clock;
use tier::convars::{ConVar, ConVars, Flags};
use tier::mounts::{Mount, MountKind, MountTable, Provenance};
use vfs::Vfs;

use crate::files::ScriptFiles;
use crate::scripts::LuaScripts;

thread_local!(static REPORTS: RefCell<Vec<Report>> = RefCell::default());

struct Realm {
    game: Game,
    scripts: LuaScripts,
    now: Duration,
    _folder: Option<tempfile::TempDir>,
    _storage: tempfile::TempDir,
}

impl Realm {
    /// Boots with these files under `lua/` of one mount, then runs the script.
    fn boot(provenance: Provenance, files: &[(&str, &str)], script: Option<Script>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, source) in files {
            let path = folder.path().join("lua").join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, source).unwrap();
        }
        let mount = Mount {
            kind: MountKind::Folder,
            path: folder.path().canonicalize().unwrap(),
            path_ids: vec!["GAME".into()],
            provenance,
        };
        let vfs = Rc::new(Vfs::open(&MountTable {
            mounts: vec![mount],
            ..MountTable::default()
        }));
        let mut convars = ConVars::default();
        for (name, value) in [
            ("lua_watchdog_ms", "200"),
            ("lua_load_watchdog_ms", "1500"),
            ("lua_memory_limit_mb", "32"),
            ("lua_data_quota_mb", "64"),
        ] {
            let (name, value, flags) = (name.into(), value.into(), Flags::empty());
            convars.set(ConVar { name, value, flags });
        }
        let mut realm = Self::idle(vfs, convars, script);
        realm._folder = Some(folder);
        realm.game.play_offline("void".into());
        realm.game.set_map(Map::absent("void"));
        realm.frames(1);
        realm
    }

    /// Before any level.
    fn idle(vfs: Rc<Vfs>, convars: ConVars, script: Option<Script>) -> Self {
        let report = |report| REPORTS.with_borrow_mut(|reports| reports.push(report));
        let mut game = Game::new(convars, [640, 480]);
        game.models = game::Models::new(Rc::clone(&vfs));
        let files = ScriptFiles::new(vfs, true);
        let mut scripts = LuaScripts::new(files, script, Clock::real(), report);
        let storage = tempfile::tempdir().unwrap();
        let [data, settings] = ["data", "settings"].map(|name| storage.path().join(name));
        (std::fs::create_dir(&data).and(std::fs::create_dir(&settings))).unwrap();
        scripts.storage = Some(Storage { data, settings });
        Self {
            game,
            scripts,
            _storage: storage,
            now: Duration::ZERO,
            _folder: None,
        }
    }

    fn with_addon(files: &[(&str, &str)]) -> Self {
        Self::boot(Provenance::Addon("Test".into()), files, None)
    }

    /// As `lua run` does, with a file of the `tests` folder.
    fn run(name: &str) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
        let (source, name) = (std::fs::read(path.join(name)).unwrap(), name.into());
        let mut realm = Self::boot(Provenance::Game, &[], Some(Script { name, source }));
        realm.frames(10);
        realm
    }

    fn frames(&mut self, count: u32) {
        for _ in 0..count {
            self.game.advance(self.now, &mut self.scripts);
            self.game.frame(&mut self.scripts);
            self.now += Duration::from_millis(16);
        }
    }

    fn set(&mut self, name: &str, value: &str) {
        let (name, value, flags) = (name.into(), value.into(), Flags::empty());
        self.game.convars.set(ConVar { name, value, flags });
    }

    fn command(&mut self, words: &[&str]) {
        let words = words.iter().map(|&word| word.into()).collect();
        self.game.command(words, &mut self.scripts);
    }

    /// The 2D drawing of one more frame.
    fn hud(&mut self) -> Vec<Draw> {
        self.frames(1);
        let mut commands = Vec::new();
        self.game.scene.commit(|message| {
            if let ToRender::Frame(frame) = message {
                commands.clone_from(&frame.views[1].commands);
            }
        });
        commands
    }

    fn shows(&mut self, wanted: &str) -> bool {
        let is_wanted = |draw: &Draw| matches!(draw, Draw::Text { text, .. } if text == wanted);
        self.hud().iter().any(is_wanted)
    }
}

/// What was printed and what errors were reported since the last look.
fn output() -> Vec<String> {
    let lines = REPORTS
        .take()
        .into_iter()
        .filter_map(|report| match report {
            Report::Print(line) => Some(line),
            Report::LuaError { file, message } => Some(format!("[{file}] {message}")),
            Report::MissingApi(name) => Some(format!("not implemented: {name}")),
            _ => None,
        });
    lines.collect()
}

#[test]
fn a_looping_hook_costs_its_script_every_callback_and_others_nothing() {
    for endless in [
        "while true do end",
        "while true do pcall(coroutine.wrap(function() while true do end end)) end",
        "while true do hook.Run('Cheap') end",
        "local function again() return again() end again()",
    ] {
        let bad = format!(
            "hook.Add('HUDPaint', 'bad', function() {endless} end)
            hook.Add('Think', 'bad', function() end)
            timer.Create('bad', 99, 0, function() end)
            concommand.Add('bad', function() end)"
        );
        let good = "hook.Add('HUDPaint', 'good', function() draw.SimpleText('good') end)
            hook.Add('Cheap', 'good', function() end)";
        let mut realm = Realm::with_addon(&[("autorun/bad.lua", &bad), ("autorun/good.lua", good)]);
        assert!(realm.shows("good") && realm.shows("HEALTH"), "{endless}");
        let left =
            "local t = hook.GetTable() print(t.HUDPaint.bad, t.Think.bad, timer.Exists'bad')";
        realm.command(&["lua_run_cl", left]);
        realm.command(&["bad"]);
        assert_eq!(output(), ["nil\tnil\tfalse", "Unknown command: bad"]);
    }
}

#[test]
fn a_script_is_not_blamed_for_a_hook_that_it_fired() {
    let caller =
        "hook.Add('HUDPaint', 'caller', function() hook.Run('Own') draw.SimpleText('on') end)";
    let bad = "hook.Add('Own', 'bad', function() while true do end end)";
    let mut realm = Realm::with_addon(&[("autorun/a.lua", caller), ("autorun/b.lua", bad)]);
    assert!(realm.shows("on"));
}

#[test]
fn a_script_in_a_game_folder_is_stopped_like_an_addons() {
    let source = "hook.Add('Think', 'loop', function() while true do end end)
        hook.Add('HUDPaint', 'fine', function() draw.SimpleText('fine') end)";
    let mut realm = Realm::boot(Provenance::Game, &[("autorun/g.lua", source)], None);
    assert!(!realm.shows("fine") && realm.shows("HEALTH"));
}

#[test]
fn a_replaced_dispatcher_is_used_until_it_is_stopped() {
    let source = "function hook.Call(event) print(event) while event == 'Tick' do end end";
    let mut realm = Realm::with_addon(&[("autorun/hooks.lua", source)]);
    let mut events = output();
    events.retain(|it| !it.contains("EntityCreated") && it != "NotifyShouldTransmit");
    assert_eq!(events[4..], ["Initialize", "InitPostEntity", "Tick"]);
    assert!(realm.shows("HEALTH"));
}

#[test]
fn memory_is_blamed_on_its_holder_and_not_on_who_ran_last() {
    let hoarder = "Hoard = {} for i = 1, 28 do Hoard[i] = string.rep(string.char(i), 2^20) end";
    let modest = "hook.Add('HUDPaint', 'modest', function()
        Kept = Kept or string.rep('x', 3 * 2^20) draw.SimpleText(#Kept) end)";
    let mut realm = Realm::with_addon(&[("autorun/a.lua", hoarder), ("autorun/b.lua", modest)]);
    assert!(realm.shows("3145728"));
}

#[test]
fn an_error_is_reported_once_with_its_line() {
    let source = "hook.Add('Think', 'a', function()\nerror('at ' .. CurTime(), 0) end)
        hook.Add('Think', 'b', function() surface.SetDrawColor() end)
        hook.Add('Think', 'c', function() hook.Run('Think') end)";
    let mut realm = Realm::with_addon(&[("autorun/e.lua", source), ("autorun/f.lua", "\nif")]);
    realm.frames(3);
    let place = "[lua/autorun/e.lua] lua/autorun/e.lua";
    let expected = [
        "[lua/autorun/f.lua] lua/autorun/f.lua:2: unexpected symbol near '<eof>'".into(),
        format!("{place}:2: at 0"),
        format!("{place}:3: bad argument #1 (number expected, got nil)"),
        format!("{place}:4: callbacks are nested too deeply"),
    ];
    assert_eq!(output(), expected);
}

#[test]
fn files_run_in_order_and_include_their_neighbours() {
    let mut realm = Realm::with_addon(&[
        ("autorun/client/a.lua", "print(include('parts/One.lua'))"),
        ("autorun/client/parts/one.lua", "return include('two.lua')"),
        ("two.lua", "return 2, 'from the root'"),
        ("autorun/Z.lua", "print('z') include('../../secret.lua')"),
        ("../secret.lua", "print('outside')"),
        (
            "autorun/b.lua",
            "hook.Add('ShutDown', 'b', function() print('bye') end) print('b')",
        ),
        ("autorun/server/s.lua", "print('server')"),
    ]);
    realm.game.leave(&mut realm.scripts);
    let refusal = "[lua/autorun/z.lua] cannot include ../../secret.lua: there is no such script";
    assert_eq!(output(), ["b", "z", refusal, "2\tfrom the root", "bye"]);
}

#[test]
fn commands_pass_in_both_directions() {
    let source = "concommand.Add('Relay', function(who, _, words, line)
        RunConsoleCommand('say', who:Nick(), #words, line) end)";
    let mut realm = Realm::with_addon(&[("autorun/c.lua", source)]);
    realm.command(&["relay", "a", "b"]);
    let (name, help) = ("relay".into(), String::new());
    let said = ["say", "Player", "2", "a b"].map(String::from).into();
    let expected = [Report::AddCommand { name, help }, Report::Command(said)];
    let mut reports = REPORTS.take();
    reports.retain(|it| !matches!(it, Report::CreateConVar { name, .. } if name == "closecaption"));
    assert_eq!(reports, expected);
}

#[test]
fn drawing_is_finite_and_bounded() {
    let source = "hook.Add('HUDPaint', 'flood', function()
        while true do surface.DrawRect(0 / 0, 1e300, -5, 1 / 0) surface.DrawRect(0 / 0, 1e300, 5, 1 / 0) end end)";
    let hud = Realm::with_addon(&[("autorun/flood.lua", source)]).hud();
    let Some(Draw::Rect { rect, .. }) = hud.last() else {
        panic!("the flood is drawn last");
    };
    assert!(hud.len() <= 1 << 17 && rect.origin.is_finite() && rect.size.is_finite());
    assert!(output()[0].contains("too much has been drawn in this frame"));
}

#[test]
fn a_scripts_callbacks_for_one_event_share_its_budget() {
    let source = "for i = 1, 100 do hook.Add('Think', 'slow' .. i, function()
        local done = os.clock() + 0.05 while os.clock() < done do end end) end
        hook.Add('HUDPaint', 'alive', function() draw.SimpleText('alive') end)";
    let mut realm = Realm::with_addon(&[("autorun/slow.lua", source)]);
    assert!(!realm.shows("alive") && realm.shows("HEALTH"));
}
