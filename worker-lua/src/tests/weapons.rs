//! What the built-in HUD shows, and the physics gun under the mouse, on the practice server.

use shm_protocol::input::Input;
use tier::keys::Key;

use super::stage::{Setting, Stage};
use super::*;

fn joined() -> Stage {
    let mut stage = Stage::new(&Setting {
        has_map: true,
        has_server: true,
        ..Setting::default()
    });
    wait(&mut stage, 20);
    stage
}

fn wait(stage: &mut Stage, frames: u32) {
    (0..frames).for_each(|_| stage.frame());
}

/// Console lines, and the frames to wait after each.
fn play(stage: &mut Stage, script: &[(&str, u32)]) {
    for &(line, frames) in script {
        stage.command(line.split(' ').map(String::from).collect());
        wait(stage, frames);
    }
}

#[track_caller]
fn lua(stage: &mut Stage, code: &str) {
    stage.command(vec!["lua_run_cl".into(), code.into()]);
    stage.frame();
    assert!(stage.faults.is_empty(), "{:?}", stage.faults);
}

fn on_screen(stage: &mut Stage) -> String {
    let texts = stage.realm.hud().into_iter().filter_map(|it| match it {
        Draw::Text { text, .. } => Some(text + "|"),
        _ => None,
    });
    texts.collect()
}

#[test]
fn each_element_of_the_hud_shows_and_can_be_hidden_alone() {
    let stage = &mut joined();
    let script = [
        ("net_graph 1", 0),
        ("use weapon_pistol", 20),
        ("give weapon_pistol", 5),
        ("give item_battery", 5),
        ("say Ready", 5),
        ("slot1", 1),
    ];
    play(stage, &script);
    lua(
        stage,
        "LocalPlayer():PrintMessage(HUD_PRINTCENTER, 'Fight')",
    );
    let hide =
        "hook.Add('HUDShouldDraw', 'test', function(it) if it == Hidden then return false end end)";
    lua(stage, hide);
    let elements = [
        ("CHudHealth", "HEALTH|100|"),
        ("CHudBattery", "ARMOUR|15|"),
        ("CHudAmmo", "AMMO| / 300|18|"),
        ("CHudWeaponSelection", "Physics Gun|"),
        ("CHudHistoryResource", "Pistol|+150|"),
        ("CHudMessage", "Fight|"),
        ("CHudChat", ": Ready"),
        ("NetGraph", " fps   ping "),
    ];
    for (hidden, _) in elements {
        lua(stage, &format!("Hidden = '{hidden}'"));
        let shown = on_screen(stage);
        for (name, text) in elements {
            assert_eq!(shown.contains(text), name != hidden, "{name}: {shown}");
        }
    }

    lua(
        stage,
        "util.Effect('Unheard', EffectData()) util.Effect('Sparks', EffectData())",
    );
    assert_eq!(
        Vec::from_iter(stage.realm.game.missing()),
        ["effect unheard"]
    );

    // Its class has no colour, which must not make it black.
    let all = stage.realm.game.entities().unwrap().iter();
    let views = all.filter(|it| it.kind == game::entities::Kind::ViewModel);
    let colors: Vec<_> = views.map(|it| it.props.look.color).collect();
    assert_eq!(colors, [[u8::MAX; 4]]);

    // The armour takes the first of it.
    play(
        stage,
        &[("setang 89 0", 3), ("practice_effect Explosion", 5)],
    );
    lua(
        stage,
        "assert(LocalPlayer():Armor() == 0 and LocalPlayer():Health() > 35)",
    );
    play(stage, &[("practice_effect Explosion", 5)]);
    assert!(on_screen(stage).contains("|died|"));
    lua(stage, "Hidden = 'CHudDeathNotice'");
    assert!(!on_screen(stage).contains("|died|"));
}

#[test]
fn the_use_key_turns_what_is_held_with_the_view_locked_and_the_wheel_pushes_it() {
    let stage = &mut joined();
    lua(
        stage,
        "hook.Add('DrawPhysgunBeam', 'test', function(by, _, _, it) if by == LocalPlayer() then Held = it end end)",
    );
    let script = [
        ("setang 20 0", 5),
        ("practice_spawn crate", 60),
        ("+attack", 20),
        ("setang -10 0", 60),
        ("+use", 2),
    ];
    play(stage, &script);
    lua(stage, "Yaw = Held:GetAngles().y");
    // 0.05 degrees for each count, at a sensitivity of 3.
    stage.realm.game.input(Input::Mouse([200.0, 0.0].into()));
    wait(stage, 60);
    lua(
        stage,
        "assert(LocalPlayer():EyeAngles() == Angle(-10, 0, 0))",
    );
    lua(
        stage,
        "assert(math.abs((Held:GetAngles().y - Yaw) % 360 - 30) < 1, Held:GetAngles().y - Yaw)",
    );

    play(stage, &[("-use", 2)]);
    lua(stage, "From = Held:GetPos()");
    let wheel = Key::from_name("mwheelup").unwrap();
    for down in [true, false].repeat(5) {
        stage.realm.game.input(Input::Key(wheel, down));
        play(stage, &[("invprev", 1)]);
    }
    wait(stage, 60);
    lua(
        stage,
        "assert(Held:GetPos():Distance(From + LocalPlayer():GetAimVector() * 50) < 1)",
    );
    assert!(!on_screen(stage).contains("Pistol"));
    stage.realm.game.input(Input::Mouse([200.0, 0.0].into()));
    wait(stage, 1);
    lua(stage, "assert(LocalPlayer():EyeAngles().y < -10)");
}

#[test]
fn a_dead_players_weapon_does_not_hang_in_the_air() {
    let mut stage = joined();
    let lua = "hook.Add('ShouldDrawLocalPlayer', '', function() return true end)";
    stage.realm.command(&["lua_run_cl", lua]);
    let is_shown_soon = |stage: &mut Stage, wanted: bool| {
        (0..100).any(|_| {
            stage.frame();
            let game = &stage.realm.game;
            let all = game.entities().unwrap();
            let weapon = game.active_weapon(game.local_player().unwrap());
            weapon
                .and_then(|it| all.get(it))
                .is_some_and(|it| all.hidden(it).is_none())
                == wanted
        })
    };
    assert!(is_shown_soon(&mut stage, true));
    stage.tell_server("kill");
    assert!(is_shown_soon(&mut stage, false));
}
