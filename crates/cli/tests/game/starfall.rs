//! StarfallEx itself, from a checkout: what passes between a chip and the game.

mod examples;

use std::path::Path;

use crate::harness::*;

/// No chip is to be stopped, and no worker replaced, because the machine is busy.
const PATIENT: &str = "+r_preset classic +worker_timeout_ms 30000 +lua_watchdog_ms 30000 \
                       +cl_showhints 0 +r_drawviewmodel 0";

/// A game with Starfall and the addon `own`.
fn start<'a>(home: &'a Home, [install, starfall]: [&Path; 2], settings: &str) -> Game<'a> {
    let play = format!("practice --props 0 --constraints 0 --headless --addon own {settings}");
    let mut command = home.command(&format!("{play} {PATIENT}"));
    (command.arg("--game").arg(install).arg("--addon")).arg(starfall);
    let game = home.start_command(command);
    game.until_frames_flow();
    game.ctl("setang 0 0; sf_timebuffer_cl_owner 0.2; sf_timebuffer_cl 0.2");
    game
}

/// Waits until the client has told the server that the chip runs.
fn place(game: &Game, chip: &str) {
    let count = || game.log().matches(" is running").count();
    let before = count();
    game.ctl(&format!("practice_chip {chip}"));
    game.until(&format!("{chip} runs"), |_| count() > before);
}

#[test]
fn messages_input_sounds_and_permissions_reach_a_chip() {
    let (Some(install), Some(starfall)) =
        (corpus::public("garrysmod"), corpus::public("StarfallEx"))
    else {
        return;
    };
    let home = Home::warm();
    let protection = include_str!("starfall/protection.lua");
    home.write("own/lua/autorun/protection.lua", protection);
    home.write(
        "own/starfall/talker.txt",
        include_str!("starfall/talker.txt"),
    );
    home.write(
        "own/starfall/caller.txt",
        include_str!("starfall/caller.txt"),
    );
    let game = start(&home, [&install, &starfall], "--bots 2 +fps_max 10");
    let answers = |command: &str, words: &str| {
        game.ctl(command);
        game.until_logged(&format!("has sent {words:?}"));
    };
    let until_middle = |what: &str, test: fn([u8; 3]) -> bool| {
        game.until(what, |_| {
            game.ctl("screenshot now.png");
            let picture = image::open(home.path("now.png")).unwrap().into_rgb8();
            test(picture.get_pixel(150, 80).0)
        });
    };
    place(&game, "talker.txt owner=17 at=-50,0,90");
    answers(
        "practice_chip send number uint7=42 string=hi",
        "number 42 hi",
    );
    answers("practice_chip send letter stream=dear", "letter dear");
    answers("practice_chip send speak", "echo there true");
    game.until_logged("has sent \"stream true\"");
    answers("input_key k 1", "pressed k true");
    answers("input_key k 0; input_wheel 1", "wheel 1");
    answers("nudge", "moved 3 4");
    for once in ["quota 0.2", "pressed k", "wheel 1"] {
        assert_eq!(game.log().matches(once).count(), 1, "{once}");
    }
    answers("practice_chip send sound", "sound true");
    answers("practice_chip send music", "music plays");

    answers("sf_permission_cl render.fog client 4", "fog false");
    answers("practice_chip use", "used true starfall_screen");
    game.until_logged("the player is asked: To hold you still");
    let until_walking = |word: &str, is_blocked: bool| {
        game.until(&format!("walking is blocked: {is_blocked}"), |_| {
            game.ctl(&format!("try_walking {word}"));
            (game.log()).contains(&format!("walking {word} is blocked: {is_blocked}"))
        });
    };
    until_walking("at_first", false);
    answers("grant", "granted true");
    until_walking("locked", true);
    game.ctl("input_key alt");
    until_walking("freed", false);

    // Prop protection gives the first to the world, whatever Starfall's own variable says.
    let ball = "practice_chip hologram models/practice/ball.mdl";
    let count = number(&game.status()["entities"]);
    game.ctl(&format!(
        "{ball} 0,0,-60; {ball} 0,0,50 nw:SFPP=nil nw:owner=int:17"
    ));
    game.until("both have come", |it| {
        number(&it["entities"]) >= count + 2.0
    });
    answers("practice_chip send paint made=1", "refused");
    answers("practice_chip send paint made=2", "painted true");
    let is_red = |[red, green, blue]: [u8; 3]| red > 200 && green < 25 && blue < 25;
    until_middle("its owner's realm draws it", is_red);

    let caller = "practice_chip caller.txt owner=18 screen=none at=0,-20,140";
    answers(caller, "remote greetings 7 true");
    game.until("the other chip's light shows", |_| {
        game.ctl("screenshot now.png");
        let is_violet = |[red, green, blue]: [u8; 3]| blue > 240 && red > green && red < 220;
        share_of_pixels(&home.path("now.png"), is_violet) > 0.01
    });

    game.ctl("owner_block Bot01");
    until_middle("the game draws it again", |[_, green, _]| green > 30);
    assert_eq!(game.status()["lua"]["errors"], serde_json::json!([]));
    assert!(!game.log().contains("errored"), "{}", game.log());
}

#[test]
fn the_chips_of_an_unknown_version_run_in_the_game_realm() {
    let (Some(install), Some(starfall)) =
        (corpus::public("garrysmod"), corpus::public("StarfallEx"))
    else {
        return;
    };
    let (home, path) = (Home::warm(), "lua/entities/starfall_processor/cl_init.lua");
    let code = std::fs::read_to_string(starfall.join(path)).unwrap();
    let changed = code.replace("Compile(sfdata)", "Compile( sfdata )");
    home.write(&format!("own/{path}"), &changed);
    let game = start(&home, [&install, &starfall], "--bots 0 +fps_max 10");
    place(&game, "hello_world.lua");
    game.until_logged("Hello World!");
    game.until_logged("its chips are not isolated from the game");
    assert!(!game.ctl("workers").contains("lua:chips"));
}
