//! A crowded server: what a steady frame allocates, and what scripts draw of it.

use shm_protocol::link::decode_exactly;
use shm_protocol::sound::ToAudio;

use super::stage::{Setting, Stage};

/// The message as its reader gets it, by way of `bytes`.
pub(super) fn carried<T: serde::Serialize + serde::de::DeserializeOwned>(
    message: &T,
    bytes: &mut Vec<u8>,
) -> T {
    bytes.clear();
    decode_exactly(postcard::to_io(message, bytes).unwrap()).unwrap()
}

/// Spare memory is the whole process's, so the test runs again where no other can take it.
#[test]
fn a_steady_frame_allocates_nothing_from_the_datagram_to_the_renderer() {
    if std::env::var_os("ALONE").is_none() {
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        let output = test
            .env("ALONE", "1")
            .arg("a_steady_frame_allocates_nothing_from")
            .output()
            .unwrap();
        return assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stdout)
        );
    }
    let stage = &mut Stage::new(&Setting {
        has_map: true,
        has_server: true,
        crowd: Some([6, 80, 30]),
        ..Setting::default()
    });
    stage.realm.set("r_motion_budget", "4");
    stage.realm.set("r_animation_budget", "2");
    let mut bytes = Vec::with_capacity(1 << 20);
    let counts = Vec::from_iter((0..900).map(|_| stage.count_allocations(&mut bytes)));
    assert!(counts[0] > 0);
    // A list still grows when it holds more than it ever did, as for a prop that has never moved.
    let growing = counts[600..].iter().filter(|&&it| it > 0).count();
    assert!(growing <= 15, "{:?}", &counts[600..]);
}

const THINGS: &str = r#"
    scripted_ents.Register({ Type = "anim",
        Think = function(self) self.thoughts = self.thoughts + 1 self:EmitSound("hum.wav") end,
        Draw = function(self) self.draws = self.draws + 1 end }, "counter")
    things = {}
    for number, ahead in ipairs({ -300, 100, 200, 300 }) do
        local thing = ents.CreateClientside("counter")
        thing.thoughts, thing.draws, things[number] = 0, 0, thing
        thing:SetModel("models/practice/crate.mdl")
        thing:SetPos(LocalPlayer():GetShootPos() + LocalPlayer():GetAimVector() * ahead)
        thing:Spawn()
    end
"#;

#[test]
fn entities_that_are_unseen_or_over_the_budget_are_not_drawn_but_think_and_sound() {
    let stage = &mut Stage::new(&Setting {
        has_map: true,
        ..Setting::default()
    });
    stage.realm.set("r_scripted_budget", "2");
    stage.realm.frames(2);
    stage.realm.command(&["lua_run_cl", THINGS]);
    stage.realm.frames(2);
    stage.realm.game.outbox.audio.clear();
    stage.realm.frames(1);
    let sounds = stage.realm.game.outbox.audio.iter();
    assert_eq!(
        sounds
            .filter(|it| matches!(it, ToAudio::Play(it) if it.name == "hum.wav"))
            .count(),
        4
    );
    let mut tell = |interest| {
        stage.realm.set("r_interest", interest);
        stage.realm.frames(1);
        let line = "local all = '' for _, it in ipairs(things) do all = all .. math.min(it.thoughts, 1) .. math.min(it.draws, 1) .. ' ' end print(all)";
        stage.realm.command(&["lua_run_cl", line]);
        stage.frame();
        stage
            .printed
            .pop()
            .unwrap_or_else(|| panic!("{:?}", stage.faults))
    };
    assert_eq!(tell("1").trim(), "10 11 11 10");
    assert_eq!(tell("0").trim(), "11 11 11 11");
}

/// A count hook sees every instruction, since no compiled code runs under one.
#[test]
fn sleeping_props_add_no_lua_instructions_to_a_frame() {
    const COUNT: &str = r#"
        local engine = ...
        engine.instructions = 0
        engine.debug.sethook(function() engine.instructions = engine.instructions + 100 end, "", 100)
    "#;
    let [few, many] = [20, 400].map(|props| {
        let stage = &mut Stage::new(&Setting {
            has_map: true,
            has_server: true,
            crowd: Some([4, props, 0]),
            ..Setting::default()
        });
        (0..60).for_each(|_| stage.frame());
        let (vm, game) = (stage.realm.scripts.vm.as_ref(), &mut stage.realm.game);
        vm.unwrap().run_private("count", COUNT, game).unwrap();
        (0..50).for_each(|_| stage.frame());
        let vm = stage.realm.scripts.vm.as_ref().unwrap();
        vm.get::<u32>("instructions").unwrap() / 50
    });
    assert!(
        few > 1000 && many < few * 11 / 10 && many < 40_000,
        "{few} {many}"
    );
}

#[test]
fn nothing_is_compiled_under_a_scripts_hook() {
    const TRACES: &str = r#"
        local engine, count = ..., 0
        local about = engine.debug.getregistry()._PRELOAD["jit.util"]().traceinfo
        engine.jit.off(true)
        for number = 1, 8000 do count = count + (about(number) and 1 or 0) end
        engine.traces = count
    "#;
    let mut realm = super::Realm::with_addon(&[]);
    let mut traces_after = |code| {
        realm.command(&["lua_run_cl", code]);
        let vm = realm.scripts.vm.as_ref().unwrap();
        vm.run_private("count", TRACES, &mut realm.game).unwrap();
        vm.get::<u32>("traces").unwrap()
    };
    let before =
        traces_after("function sum() local n = 0 for i = 1, 3000 do n = n + i end end sum()");
    let after = traces_after("debug.sethook(function() end, '', 2000) sum() debug.sethook()");
    assert!(before > 0 && after < before + 10, "{before} {after}");
}
