//! The commands around Lua: gamemodes, the tree, what is missing, and the lone worker.

use serde_json::json;

use crate::harness::{Home, text};

const SCRIPT: &str = "print(GAMEMODE.Name, os.date('!%Y', 0)) video.Record() video.Record()";

#[test]
fn a_chosen_gamemode_boots_and_what_it_lacks_is_reported() {
    let home = Home::warm();
    home.write(
        "mode/gamemodes/race/gamemode/cl_init.lua",
        "GM.Name = 'Race'",
    );
    home.write("script.lua", SCRIPT);
    let output = home
        .run("lua run script.lua --addon mode --gamemode race --size 64x64 --report status.json");
    let said = text(&output.stderr);
    assert_eq!(text(&output.stdout), "Race\t1970\n", "{said}");
    assert_eq!(said.matches("video.Record").count(), 1, "{said}");
    let status: serde_json::Value =
        serde_json::from_slice(&std::fs::read(home.path("status.json")).unwrap()).unwrap();
    assert_eq!(status["lua"]["missing_api"], json!(["video.Record"]));
}

#[test]
fn scripts_are_listed_scanned_and_replayed() {
    let home = Home::warm();
    home.write("addon/lua/autorun/Film.lua", SCRIPT);
    let said = |arguments| {
        let output = home.run(arguments);
        assert!(output.status.success(), "{}", text(&output.stderr));
        text(&output.stdout)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert!(said("lua list --addon addon").starts_with("lua/autorun/film.lua /"));
    assert!(said("lua api-report addon").ends_with("1 2 video.Record lua/autorun/film.lua"));
    assert_eq!(
        said("worker lua --input addon/lua/autorun/Film.lua"),
        "nil 1970 not implemented: video.Record 0 steps, ending in the world"
    );
    assert_eq!(home.run("lua api-report nowhere").status.code(), Some(1));
}
