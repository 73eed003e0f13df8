//! The say that scripts have in keys and the mouse.

use glam::{Vec2, Vec3};
use shm_protocol::input::Input;
use tier::keys::Key;

use super::*;

#[test]
fn a_refused_bind_does_nothing_but_its_key_is_still_heard() {
    let source = "for _, name in ipairs({ 'PlayerButtonDown', 'PlayerButtonUp', 'KeyPress', 'KeyRelease' }) do
            hook.Add(name, 'test', function(_, code) print(name, code) end) end
        hook.Add('PlayerBindPress', 'test', function(_, bind, is_down, code)
            print(bind, is_down, code) return bind == '+jump' end)";
    let mut realm = Realm::with_addon(&[("autorun/keys.lua", source)]);
    let mut tap = |name, bind: &str| {
        let key = Key::from_name(name).unwrap();
        realm.game.bind(key, bind.into());
        for is_down in [true, false] {
            realm.game.input(Input::Key(key, is_down));
            realm.frames(2);
        }
        output().join(", ").replace('\t', " ")
    };
    assert_eq!(
        tap("e", "+use"),
        "+use true 15, PlayerButtonDown 15, KeyPress 32, +use false 15, PlayerButtonUp 15, KeyRelease 32"
    );
    assert_eq!(
        tap("space", "+jump"),
        "+jump true 65, PlayerButtonDown 65, +jump false 65, PlayerButtonUp 65"
    );
}

#[test]
fn scripts_slow_the_mouse_or_take_it_over() {
    let mut realm = Realm::with_addon(&[]);
    let mut turn = |code: &str| {
        realm.command(&["lua_run_cl", code]);
        realm.game.look(Vec3::ZERO);
        realm.game.input(Input::Mouse(Vec2::X * 100.0));
        realm.frames(1);
        realm.game.control_angles()
    };
    let plain = turn("");
    assert!(plain.abs_diff_eq(Vec3::Y * -6.6, 1e-3), "{plain}");
    let slow = turn("hook.Add('AdjustMouseSensitivity', 'test', function() return 0.5 end)");
    assert!(slow.abs_diff_eq(plain / 2.0, 1e-3), "{slow}");
    let rolled = turn(
        "hook.Add('InputMouseApply', 'test', function(command, x, _, angles)
            command:SetViewAngles(angles + Angle(0, 0, x / 10)) return true end)",
    );
    assert_eq!(rolled, Vec3::Z * 15.0);
}

#[test]
fn a_binding_is_found_whole_and_else_by_its_words() {
    let mut realm = super::Realm::with_addon(&[]);
    for (key, command) in [
        ("a", "say x; impulse 100"),
        ("b", "+USE"),
        ("c", "impulse 100"),
        ("d", "use gun"),
    ] {
        let key = tier::keys::Key::from_name(key).unwrap();
        realm.game.bind(key, command.into());
    }
    super::output();
    let look = "local f = input.LookupBinding print(f'use', f('+use', true), f('use', true), f'impulse 100', f'gun', f'impulse 1', f'', f'say')";
    realm.command(&["lua_run_cl", look]);
    assert_eq!(super::output(), ["b\tb\tnil\tc\td\tnil\tnil\ta"]);
}
