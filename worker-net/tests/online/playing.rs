//! Playing on the practice server.

use collision::World;
use collision::movement::{Buttons, Command, PlayerState, Settings, simulate};
use glam::Vec3;
use shm_protocol::control::Connection;
use shm_protocol::feed::{Event, ToNet, UserCommand};
use shm_protocol::join::{Cause, Failure};
use worker_net::Feed;

use crate::game::{BAD_LINE, Game, Seat, TICK, Weather, content, named, scene};
use crate::realm::Realm;

fn small_game(weather: Weather, names: &[&str]) -> Game {
    Game::start(content(&[]), &scene(4, 24, 3), weather, names)
}

/// Runs in a circle, jumping and crouching now and then.
fn input(number: u32) -> (UserCommand, Command) {
    let mut buttons = Buttons::FORWARD;
    buttons.set(Buttons::JUMP, number % 70 == 20);
    buttons.set(Buttons::DUCK, number % 110 > 80);
    let angles = Vec3::new(5.0, number as f32 * 1.3, 0.0);
    let sent = UserCommand {
        number,
        angles,
        movement: Vec3::X * 10_000.0,
        buttons: buttons.bits(),
        ..UserCommand::default()
    };
    let command = Command {
        view_angles: angles,
        forward_move: sent.movement.x,
        buttons,
        ..Command::default()
    };
    (sent, command)
}

#[test]
fn snapshots_agree_exactly_with_prediction_over_a_lossy_line() {
    let vfs = content(&[]);
    let world = World::from_map(&vfs.open_map("practice").unwrap(), |path| {
        vfs.read(path).ok()
    })
    .unwrap();
    let weather = Weather {
        loss: 0.05,
        ..BAD_LINE
    };
    let mut game = small_game(weather, &["a"]);
    let own = game.realm().player();
    let mut predicted = vec![PlayerState::at(game.realm().origin(own))];
    let mut compared = 0;
    for number in 1..400 {
        let (sent, command) = input(number);
        let mut state = *predicted.last().unwrap();
        simulate(
            &world,
            &Settings::SANDBOX,
            &mut state,
            &command,
            TICK.as_secs_f32(),
        );
        predicted.push(state);
        game.seats[0].client.send(ToNet::Move(sent));
        // Sometimes a frame holds several ticks.
        if number % 9 > 1 {
            game.tick();
        }
        let realm = game.realm();
        let Some(state) = realm.last_command.map(|done| predicted[done as usize]) else {
            continue;
        };
        let velocity = [0, 1, 2].map(|axis| realm.float(own, &format!("m_vecVelocity[{axis}]")));
        assert_eq!(
            (realm.origin(own), velocity.into()),
            (state.origin, state.velocity),
            "{number}"
        );
        assert_eq!(realm.int(own, "m_fFlags"), i64::from(state.flags()));
        assert_eq!(realm.float(own, "m_flDucktime"), state.duck_time);
        compared += 1;
    }
    assert!(
        compared > 350
            && game.server.players()[0]
                .position
                .distance(predicted[0].origin)
                > 50.0
    );
}

#[test]
fn a_busy_server_is_joined_through_heavy_loss() {
    let mut game = Game::start(content(&[]), &scene(64, 2000, 500), BAD_LINE, &["a", "b"]);
    game.weather = Weather::default();
    game.run(100);
    let counts = ["CWorld", "CGMOD_Player", "CPhysicsProp", "CRopeKeyframe"]
        .map(|class| game.realm().of_class(class).len());
    assert_eq!(counts, [1, 66, 2000, 500]);

    let places = |realm: &Realm, class| -> Vec<_> {
        realm
            .of_class(class)
            .iter()
            .map(|&index| realm.origin(index))
            .collect()
    };
    let before = ["CGMOD_Player", "CPhysicsProp"].map(|class| (class, places(game.realm(), class)));
    game.bytes_sent = 0;
    game.run(200);
    let [bots, props] = before.map(|(class, before)| {
        let after = places(game.realm(), class);
        before
            .iter()
            .zip(after)
            .filter(|(before, after)| before.distance(*after) > 1.0)
            .count()
    });
    assert!(
        bots > 56 && (200..=250).contains(&props),
        "{bots} bots and {props} props moved"
    );
    // Deltas: a full update of this scene is ten times the size.
    assert!(game.bytes_sent / 200 / 2 < 9000, "{}", game.bytes_sent);

    let [a, b] = [0, 1].map(|seat| &game.seats[seat].realm);
    let is_person = |index: &u16| [a.player(), b.player()].contains(index);
    assert!(
        a.entities
            .iter()
            .all(|(index, entity)| is_person(index) || *entity == b.entities[index])
    );
    assert!(
        a.origin(b.player())
            .abs_diff_eq(b.origin(b.player()), 0.125)
    );
}

#[test]
fn bots_are_named_and_heard() {
    let mut game = small_game(Weather::default(), &["a"]);
    game.run(2000);
    let realm = game.realm();
    let (mut names, mut steps) = (Vec::new(), 0);
    for event in &realm.events {
        match event {
            Event::Player {
                info: Some(info), ..
            } => names.push(info.name.as_str()),
            Event::Sound(sound) => {
                assert!(realm.tables[&("soundprecache".into(), sound.sound)].contains("footsteps"));
                assert!(realm.of_class("CGMOD_Player").contains(&sound.entity));
                steps += 1;
            }
            _ => {}
        }
    }
    names.sort_unstable();
    assert_eq!(names, ["Bot01", "Bot02", "Bot03", "Bot04", "a"]);
    assert!(steps > 10, "{steps}");
}

#[test]
fn a_realm_that_was_away_catches_up_to_what_a_keyframe_says() {
    let mut game = small_game(BAD_LINE, &["a", "b"]);
    game.run(50);
    game.seats[0].is_reading = false;
    game.seats[1].client.set_convar(named("renamed"));
    game.run(100);
    game.seats[1].command("say \"hello there\"");
    game.run(100);
    game.seats[1].client.leave("bored");
    // Longer than either side waits for a silent peer.
    game.run(2200);
    let seat = &mut game.seats[0];
    seat.is_reading = true;
    seat.publish();
    assert!(
        seat.realm
            .events
            .contains(&Event::Chat("renamed: hello there".into()))
    );
    assert_eq!(seat.realm.of_class("CGMOD_Player").len(), 5);

    let mut fresh = Realm::default();
    Feed::default().publish(&mut seat.client, |message| fresh.receive(message));
    assert!(fresh.entities == seat.realm.entities && fresh.tables == seat.realm.tables);
    assert_eq!(
        (fresh.level, fresh.tick),
        (seat.realm.level.clone(), seat.realm.tick)
    );
}

#[test]
fn console_commands_reach_the_player() {
    let mut game = small_game(BAD_LINE, &["a"]);
    let own = game.realm().player();
    let spawn = game.realm().origin(own);
    for line in [
        "noclip",
        "setpos 10 -20 300.5",
        "setpos 1 NaN 2",
        "getpos",
        "dance",
        "practice_changelevel ../x",
    ] {
        game.seats[0].command(line);
    }
    game.until("the last is answered", |game| {
        game.seats[0].has_printed("Usage: practice_changelevel")
    });
    game.run(20);
    for answer in [
        "Usage: setpos",
        "setpos 10.00 -20.00 300.50",
        "Unknown command: dance",
    ] {
        assert!(game.seats[0].has_printed(answer), "{answer}");
    }
    assert_eq!(game.realm().origin(own), Vec3::new(10.0, -20.0, 300.5));
    assert_eq!(game.realm().int(own, "movetype"), 8);

    game.seats[0].command("kill");
    game.until("the player dies", |game| {
        game.realm().int(own, "m_iHealth") == 0
    });
    // The dead wait for a hundred of their own commands, so none may be lost.
    game.weather = Weather::default();
    game.run(20);
    for _ in 0..100 {
        assert_eq!(game.realm().int(own, "m_iHealth"), 0);
        let idle = ToNet::Move(UserCommand::default());
        game.seats[0].client.send(idle);
        game.tick();
    }
    game.until("the player is back", |game| {
        game.realm().int(own, "m_iHealth") == 100
    });
    assert_eq!(game.realm().origin(own), spawn);
    assert_eq!(game.realm().int(own, "movetype"), 2);
}

#[test]
fn a_corrupt_snapshot_costs_one_full_update_and_not_the_connection() {
    let mut game = small_game(Weather::default(), &["a"]);
    game.run(20);
    let (enters, mut sizes, mut missed) = (game.realm().enters, Vec::new(), 0);
    game.seats[0].command("practice_corrupt_snapshot");
    for _ in 0..40 {
        let tick = game.realm().tick;
        game.tick();
        missed += u32::from(game.realm().tick == tick);
        sizes.push(std::mem::take(&mut game.bytes_sent));
    }
    let usual = sizes[39];
    assert_eq!(
        sizes[1..].iter().filter(|&&size| size > 3 * usual).count(),
        1,
        "{sizes:?}"
    );
    assert!((1..10).contains(&missed), "{missed}");
    assert_eq!(game.realm().enters, enters);
    assert!(matches!(
        game.seats[0].connection(),
        Some(Connection::Joined { .. })
    ));
}

#[test]
fn everyone_follows_a_change_of_level() {
    let mut game = small_game(BAD_LINE, &["a", "b"]);
    let id = |realm: &Realm| realm.level.as_ref().map(|level| level.id);
    let before = [0, 1].map(|seat| id(&game.seats[seat].realm));
    game.seats[0].command("practice_changelevel nowhere");
    game.until("that fails", |game| {
        game.seats[0].has_printed("loading the map nowhere")
    });
    assert_eq!(id(game.realm()), before[0]);

    game.seats[0].command("practice_changelevel practice");
    game.until("both are in the new level", |game| {
        let mut seats = game.seats.iter().zip(before);
        seats.all(|(seat, old)| {
            id(&seat.realm) != old && seat.realm.of_class("CGMOD_Player").len() == 6
        })
    });
}

#[test]
fn a_restarted_client_replaces_its_player() {
    let mut game = small_game(BAD_LINE, &["a"]);
    game.seats[0] = Seat::new("again", 99, game.now);
    game.until("it has joined", |game| game.realm().is_in_world());
    assert_eq!(game.realm().of_class("CGMOD_Player").len(), 5);
    assert_eq!(game.server.players()[0].name, "again");
}

#[test]
fn silence_ends_the_connection_on_both_sides() {
    let mut game = small_game(Weather::default(), &["a"]);
    game.weather.loss = 1.0;
    game.run(1900);
    assert!(matches!(
        game.seats[0].connection(),
        Some(Connection::Joined { .. })
    ));
    game.run(200);
    let reason = Failure {
        cause: Cause::TimedOut,
        .."The server has not answered for 30 seconds."
            .to_owned()
            .into()
    };
    assert_eq!(
        game.seats[0].connection(),
        Some(&Connection::Closed(reason))
    );
    assert!(game.realm().level.is_none() && game.server.players().is_empty());
}

#[test]
fn real_maps_are_served_with_props_on_their_floors() {
    for (folder, map) in [
        ("neotokyo", "ntre_shooting_tut"),
        ("packed", "gg_purplemania"),
        ("bare", "firstmap"),
    ] {
        let Some(folder) = corpus::path(&format!("bsp/{folder}")) else {
            return;
        };
        let mut scene = scene(8, 100, 10);
        scene.map = map.into();
        let mut game = Game::start(content(&[folder]), &scene, Weather::default(), &["a"]);
        game.run(300);
        // Bots hop, so each is given the time of a jump to touch the ground.
        let mut landed = std::collections::BTreeSet::new();
        for _ in 0..70 {
            game.run(1);
            let realm = game.realm();
            let players = realm.of_class("CGMOD_Player").into_iter();
            landed.extend(players.filter(|&index| realm.int(index, "m_fFlags") & 1 == 1));
        }
        let realm = game.realm();
        // The first player sends no commands, and so does not even fall.
        assert_eq!(landed.range(2..).count(), 8, "{map}");
        assert_eq!(realm.level.as_ref().unwrap().map, map);
        let props = realm.of_class("CPhysicsProp").into_iter();
        let columns: std::collections::BTreeSet<_> = props
            .map(|index| realm.origin(index).truncate().as_ivec2().to_array())
            .collect();
        assert!(columns.len() > 50, "{map}: {}", columns.len());
    }
}
