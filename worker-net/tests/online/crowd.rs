//! What net keeps back from the realm on a crowded server, and for how long.

use shm_protocol::feed::ToNet;

use crate::game::{Game, Weather, content, scene};

const PROP: &str = "CPhysicsProp";

fn joined(bots: u32, props: u32) -> Game {
    let mut game = Game::start(
        content(&[]),
        &scene(bots, props, 0),
        Weather::default(),
        &["a"],
    );
    game.join();
    game
}

#[test]
fn a_slow_prop_is_told_of_in_every_sixth_snapshot_until_that_lapses() {
    let mut game = joined(0, 1);
    let index = game.realm().of_class(PROP)[0];
    let moves = |game: &mut Game, ticks| {
        let has_moved = |_: &u32| {
            let place = |game: &Game| {
                ["m_vecOrigin", "m_angRotation"].map(|it| game.realm().vector(index, it))
            };
            let before = place(game);
            game.tick();
            place(game) != before
        };
        (0..ticks).filter(has_moved).count()
    };
    // It rests now and then.
    while moves(&mut game, 10) > 0 {}
    while moves(&mut game, 10) < 10 {}
    game.seats[0].client.send(ToNet::Slow {
        index,
        is_slow: true,
    });
    assert_eq!(moves(&mut game, 60), 10);
    moves(&mut game, 75);
    assert_eq!(moves(&mut game, 12), 12);
}

#[test]
fn props_that_spawn_together_come_in_parts_and_before_what_follows_them() {
    let mut game = joined(3, 0);
    game.seats[0].realm.events.clear();
    game.seats[0].command("practice_props 100");
    game.seats[0].command("say after");
    let mut counts = Vec::new();
    let has_heard = |game: &Game| format!("{:?}", game.realm().events).contains("player_say");
    for _ in 0..20 {
        game.tick();
        counts.push(game.realm().of_class(PROP).len());
        assert!(
            !has_heard(&game) || counts.last() == Some(&100),
            "{counts:?}"
        );
    }
    counts.retain(|&it| it > 0);
    counts.dedup();
    assert_eq!((counts, has_heard(&game)), (vec![32, 64, 96, 100], true));

    for (bots, props) in [(1, 10), (3, 12)] {
        game.seats[0].command(&format!("practice_bots {bots}"));
        game.seats[0].command(&format!("practice_props {props}"));
        game.run(10);
        let count = |class| game.realm().of_class(class).len();
        assert_eq!([count("CGMOD_Player"), count(PROP)], [bots + 1, props]);
    }
    game.seats[0].command("practice_bots 4");
    game.until("it is refused", |it| {
        it.seats[0].has_printed("This server was started with room for 3")
    });
}
