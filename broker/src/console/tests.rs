use tier::privilege::Origin::{Chip, GameRealm, Player, Server, Window};

use super::*;

fn console() -> (Console, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Console::new(folder.path()), folder)
}

fn refused(actions: &[Action]) -> bool {
    matches!(actions, [Action::Fail(reason)] if reason.contains("may"))
}

fn key(name: &str) -> Key {
    Key::from_name(name).unwrap()
}

#[test]
fn strangers_cannot_use_the_players_commands() {
    let (mut console, _folder) = console();
    for origin in [Server, GameRealm, Chip] {
        for line in [
            "quit",
            "bind x quit",
            "alias a quit",
            "exec config",
            "connect 127.0.0.1",
            "password",
            "screenshot a",
            "quarantine_clear",
            "worker_kill net",
            "lua_run_cl x()",
            "name evil",
            "lua_watchdog_ms 600000",
            "seta name evil",
            "toggle volume",
            "find password",
        ] {
            assert!(refused(&console.run_line(line, origin)), "{origin}: {line}");
        }
    }
    assert!(refused(&console.run_line("say hello", Chip)));
    assert!(refused(&console.run_line("sv_allowcslua 1", Player)));
    console.run_line("sv_allowcslua 1", Server);
    assert_eq!(console.variables.text("sv_allowcslua"), "1");
    console.end_session();
    assert_eq!(console.variables.text("sv_allowcslua"), "0");
}

#[test]
fn a_preset_sets_the_effects_and_later_changes_are_kept() {
    let (mut console, folder) = console();
    let effects = |console: &Console| {
        ["r_preset", "r_ssao", "r_bloom", "mat_forceaniso"]
            .map(|name| console.variables.text(name).to_owned())
    };
    let actions = console.run_line("r_ssao 2; r_preset Classic", Window);
    assert!(actions.contains(&Action::ConVarChanged("r_bloom".into())));
    assert_eq!(effects(&console), ["classic", "0", "0", "1"]);

    let error = "r_preset takes classic, low or modern, not \"ultra\"";
    let actions = console.run_line("r_preset ultra", Player);
    assert_eq!(actions, [Action::Fail(error.into())]);
    assert!(refused(&console.run_line("r_preset low", Server)));
    console.run_line("r_bloom 2; mat_forceaniso 8", Player);
    console.save().unwrap();

    let mut next = Console::new(folder.path());
    next.load();
    assert_eq!(effects(&next), ["classic", "0", "2", "8"]);
    next.run_line("r_preset modern", Player);
    assert_eq!(effects(&next), ["modern", "1", "1", "-1"]);
}

#[test]
fn the_origin_survives_alias_bind_and_exec() {
    let (mut console, folder) = console();
    let widen = "sandbox_allow_render execve";
    std::fs::write(folder.path().join("widen.cfg"), widen).unwrap();
    console.run_line(
        &format!("alias mine \"{widen}\"; alias bye quit; bind x \"{widen}\""),
        Player,
    );
    console.run_line(&format!("alias planted \"{widen}\""), Window);

    assert!(refused(&console.run_line(widen, Window)));
    assert!(refused(&console.run_line(&format!("seta {widen}"), Window)));
    assert!(refused(&console.run_line("mine", Window)));
    assert!(refused(&console.run_line("bye", Server)));
    assert!(refused(&console.run_line("planted", Player)));
    assert!(refused(&console.run_line("exec widen", Window)));
    assert!(refused(&console.key(key("x"), true)));
    assert_eq!(console.variables.text("sandbox_allow_render"), "");

    console.run_line("exec widen", Player);
    assert_eq!(console.variables.text("sandbox_allow_render"), "execve");
}

#[test]
fn the_window_names_files_only_in_fixed_folders() {
    let (mut console, _folder) = console();
    for path in ["/etc/passwd", "../secret", "..", "a/b", "a/"] {
        assert!(
            refused(&console.run_line(&format!("exec {path}"), Window)),
            "{path}"
        );
    }
}

#[test]
fn nothing_can_be_smuggled_into_the_configuration() {
    let (mut console, folder) = console();
    let payload = "x\"\nsandbox_allow_render execve\n\";sandbox_allow_render execve;\"";
    let words = |words: &[&str]| Statement::from_words(words.iter().map(|&w| w.into()).collect());
    console.create_convar("mine", "", "", Flags::ARCHIVE);
    assert!(
        console
            .create_convar("x;quit", "", "", Flags::ARCHIVE)
            .is_empty()
    );
    assert!(
        console
            .create_convar("exec", "", "", Flags::ARCHIVE)
            .is_empty()
    );
    console.run(words(&["mine", payload]), GameRealm);
    console.run(words(&["bind", "x", payload]), Window);
    console.run(words(&["seta", payload, payload]), Window);
    console.save().unwrap();

    assert_eq!(saved_value(folder.path(), "sandbox_allow_render"), None);
    assert_eq!(
        saved_value(folder.path(), "mine"),
        Some(payload.replace('\n', " "))
    );
}

#[test]
fn an_old_configuration_gains_the_newer_default_keys_once() {
    for (mark, menu) in [("", Some("+menu")), ("// default keys 2", None)] {
        let (mut console, folder) = console();
        let old = format!("// gmod-rs config 1\n{mark}\nunbindall\nbind w +forward\nbind c kill\n");
        std::fs::write(folder.path().join("config.cfg"), old).unwrap();
        console.load();
        let bound = |name| console.binds.commands.get(&key(name)).map(String::as_str);
        assert_eq!(["q", "c", "s"].map(bound), [menu, Some("kill"), None]);
    }
}

#[test]
fn version_1_opens_and_keeps_what_the_player_added() {
    let (mut console, folder) = console();
    let path = folder.path().join("config.cfg");
    let old = "// gmod-rs config 1\nunbindall\nbind \"q\" \"say \"\"hi\"\"\"\nseta addon_x \"7\"\n\
               // mine\nvolume 0.5; alias a b\nbind joy1 +jump\n";
    std::fs::write(&path, old).unwrap();
    console.load();
    console.run_line("volume 0.25; sensitivity 99999", Player);
    console.save().unwrap();

    let mut next = Console::new(folder.path());
    next.load();
    next.create_convar("addon_x", "0", "", Flags::ARCHIVE);
    let values = ["volume", "sensitivity", "addon_x"].map(|name| next.variables.text(name));
    assert_eq!(values, ["0.25", "1000", "7"]);
    assert_eq!(
        next.binds.commands,
        [(key("q"), "say \"hi\"".to_owned())].into()
    );
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(
        text.ends_with("// mine\nalias \"a\" \"b\"\nbind joy1 +jump\n"),
        "{text}"
    );
}

#[test]
fn files_open_as_editors_save_them() {
    let text = "NAME \"Zoë\" // me\r\nvolume 0.5\r";
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(unit)
            .collect()
    };
    let latin1 = text.chars().map(|c| c as u8).collect();
    let saved: [Vec<u8>; 4] = [
        format!("\u{feff}{text}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        latin1,
    ];
    for bytes in saved {
        let (mut console, folder) = console();
        std::fs::write(folder.path().join("autoexec.cfg"), bytes).unwrap();
        console.load();
        assert_eq!(
            ["name", "volume"].map(|name| console.variables.text(name)),
            ["Zoë", "0.5"]
        );
    }
}

#[test]
fn a_later_releases_configuration_is_not_overwritten() {
    let (console, folder) = console();
    std::fs::write(folder.path().join("config.cfg"), "// gmod-rs config 2\n").unwrap();
    assert!(console.save().unwrap_err().contains("later release"));
}

#[test]
fn runaway_aliases_stop() {
    let (mut console, _folder) = console();
    let actions = console.run_line("alias a \"a;a;a;a\"; a", Window);
    assert!(matches!(&actions[1..], [Action::Fail(reason)] if reason.contains("deep")));
}

#[test]
fn a_key_releases_what_it_pressed() {
    let (mut console, _folder) = console();
    let names = |actions: Vec<Action>| -> Vec<String> {
        let name = |action| match action {
            Action::ToRealm(statement) => statement.name,
            other => panic!("{other:?}"),
        };
        actions.into_iter().map(name).collect()
    };
    console.run_line(
        "alias +cj \"+jump;+duck\"; alias -cj \"-jump;-duck\"; bind c +cj",
        Player,
    );
    assert_eq!(names(console.key(key("c"), true)), ["+jump", "+duck"]);
    console.run_line("unbind c", Player);
    assert_eq!(names(console.key(key("c"), false)), ["-jump", "-duck"]);
    assert!(
        console.key(key("w"), true).is_empty(),
        "the realm takes plain buttons from the ring"
    );
}

#[test]
fn a_greedy_script_cannot_cost_the_player_their_configuration() {
    let (mut console, folder) = console();
    console.run_line("volume 0.5; seta modest 1", Player);
    for name in (0..2500).map(|number| format!("greedy{number}")) {
        console.create_convar(&name, "", "", Flags::ARCHIVE);
        console.run(
            Statement::from_words(vec![name, "\"".repeat(1024)]),
            GameRealm,
        );
    }
    console.save().unwrap();
    let saved = ["volume", "modest"].map(|name| saved_value(folder.path(), name));
    assert_eq!(saved, [Some("0.5".into()), Some("1".into())]);
}

#[test]
fn a_name_is_announced_once() {
    let (mut console, _folder) = console();
    assert_eq!(
        console.add_command("mine", ""),
        [Action::NewName("mine".into())]
    );
    assert_eq!(console.add_command("mine", ""), []);
}
