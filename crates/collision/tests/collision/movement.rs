//! How a player walks, jumps, crouches, swims and flies.

use collision::movement::{Buttons, Command, Footsteps, MoveType, WaterLevel};
use collision::{Contents, SURFACE_GAP};
use glam::{Vec3, vec3};

use crate::scene::{SETTINGS, Scene, TICK, assert_near, east, forward, pressing};

#[test]
fn each_gait_reaches_its_speed() {
    let gaits = [
        (Buttons::empty(), 200.0),
        (Buttons::SPEED, 400.0),
        (Buttons::WALK, 100.0),
        (Buttons::DUCK, 60.0),
    ];
    for (buttons, speed) in gaits {
        let mut walker = Scene::new().enter();
        walker.hold(forward(90.0, buttons), 100);
        assert_near(walker.player.velocity.y, speed);
        assert_eq!(walker.player.origin.z, SURFACE_GAP);
    }
}

#[test]
fn acceleration_and_friction_act_per_tick() {
    let mut walker = Scene::new().enter();
    walker.tick(Command {
        side_move: 450.0,
        ..Command::default()
    });
    assert_near(walker.player.velocity.y, -10.0 * 200.0 * TICK);
    walker.tick(Command::default());
    assert_near(walker.player.velocity.y, -30.0 * (1.0 - 8.0 * TICK));
    walker.hold(Command::default(), 30);
    let resting = walker.player;
    walker.hold(Command::default(), 30);
    assert_eq!((walker.player, resting.velocity), (resting, Vec3::ZERO));
}

#[test]
fn a_wall_takes_only_the_speed_that_runs_into_it() {
    let mut walker = Scene::new().across(100.0, 0.0, 200.0).enter();
    walker.hold(forward(45.0, Buttons::empty()), 200);
    assert!((84.0 - SURFACE_GAP..84.0).contains(&walker.player.origin.x));
    assert_eq!(walker.player.velocity.x, 0.0);
    assert!(walker.player.velocity.y > 140.0);
}

#[test]
fn a_step_of_eighteen_is_climbed_and_nineteen_is_not() {
    for (height, reached) in [(18.0, 18.0), (19.0, 0.0)] {
        let mut walker = Scene::new().across(100.0, 0.0, height).enter();
        walker.hold(east(), 100);
        assert_near(walker.player.origin.z, reached + SURFACE_GAP);
    }
}

#[test]
fn a_runner_keeps_to_a_slope_both_ways() {
    let mut walker = Scene::new().slope(40.0).enter();
    for (yaw, ticks, heights) in [(0.0, 100, 300.0..500.0), (180.0, 150, 0.0..0.1)] {
        for _ in 0..ticks {
            walker.tick(forward(yaw, Buttons::SPEED));
            assert!(walker.player.on_ground, "{:?}", walker.player);
        }
        assert!(heights.contains(&walker.player.origin.z));
    }
}

#[test]
fn a_steep_slope_cannot_be_climbed_but_can_be_surfed() {
    let mut walker = Scene::new().slope(70.0).enter();
    walker.hold(east(), 300);
    assert!(walker.player.origin.z < 20.0, "{:?}", walker.player);

    let mut walker = Scene::new().slope(55.0).enter();
    walker.player.origin = vec3(1000.0, -3500.0, 1320.0);
    walker.player.velocity = Vec3::Y * 1000.0;
    walker.hold(east(), 400);
    assert_near(walker.player.velocity.y, 1000.0);
    assert!(!walker.player.on_ground && walker.player.origin.z > 1200.0);
}

#[test]
fn a_held_jump_happens_once() {
    let mut walker = Scene::new().enter();
    let (mut peak, mut jumps, mut landings) = (0f32, 0, 0);
    for _ in 0..200 {
        let events = walker.tick(pressing(Buttons::JUMP));
        peak = peak.max(walker.player.origin.z);
        jumps += usize::from(events.jumped);
        landings += usize::from(events.landed.is_some_and(|speed| speed > 170.0));
    }
    assert_eq!((jumps, landings), (1, 1));
    let launch = 200.0 - 600.0 * TICK / 2.0;
    assert!((peak - launch * launch / 1200.0).abs() < 0.1, "{peak}");
}

#[test]
fn air_control_adds_thirty() {
    let mut walker = Scene::new().enter();
    walker.player.origin.z = 1000.0;
    walker.hold(east(), 40);
    assert_near(walker.player.velocity.x, 30.0);
    assert_near(walker.player.velocity.z, -600.0 * 40.0 * TICK);
}

#[test]
fn only_a_crouch_jump_reaches_a_high_ledge() {
    for (in_air, reached) in [(Buttons::empty(), 0.0), (Buttons::DUCK, 60.0)] {
        let mut walker = Scene::new().across(20.0, 0.0, 60.0).enter();
        walker.tick(forward(0.0, Buttons::JUMP));
        walker.hold(forward(0.0, in_air), 100);
        assert_near(walker.player.origin.z, reached + SURFACE_GAP);
    }
}

#[test]
fn the_view_never_jumps_while_crouching() {
    let mut walker = Scene::new().enter();
    let mut eye = 64.0;
    for (held, ticks) in [(true, 3), (false, 2), (true, 9), (false, 4), (true, 9)] {
        for _ in 0..ticks {
            walker.tick(pressing(if held {
                Buttons::DUCK
            } else {
                Buttons::empty()
            }));
            let before = std::mem::replace(&mut eye, walker.player.eye_height(&SETTINGS));
            let sunk = if held { before - eye } else { eye - before };
            assert!((0.0..8.2).contains(&sunk), "{before} to {eye}");
        }
    }
    assert_eq!((eye, walker.player.ducked), (28.0, true));
}

#[test]
fn a_player_stays_down_until_the_ceiling_ends() {
    let roof = Scene::new().block([30.0, -99.0, 40.0], [200.0, 99.0, 99.0]);
    let mut walker = roof.enter();
    walker.hold(forward(0.0, Buttons::DUCK), 100);
    walker.hold(Command::default(), 50);
    assert_eq!(walker.player.eye_height(&SETTINGS), 28.0);
    walker.hold(east(), 200);
    assert!(walker.player.origin.x > 216.0 && !walker.player.ducked);
    assert_eq!(walker.player.eye_height(&SETTINGS), 64.0);
}

#[test]
fn a_swimmer_sinks_slowly_surfaces_and_climbs_out() {
    let mut walker = Scene::new()
        .filled([-999.0; 3], [999.0, 999.0, 300.0], Contents::WATER)
        .across(100.0, 0.0, 316.0)
        .enter();
    walker.player.origin.z = 150.0;
    walker.hold(Command::default(), 50);
    assert_eq!(walker.player.water_level, WaterLevel::Eyes);
    assert_near(walker.player.velocity.z, -48.0);
    walker.hold(forward(0.0, Buttons::JUMP), 300);
    assert_near(walker.player.origin.z, 316.0 + SURFACE_GAP);
}

#[test]
fn noclip_flies_along_the_view_through_the_floor() {
    let mut walker = Scene::new().enter();
    walker.player.move_type = MoveType::Noclip;
    let view_angles = vec3(45.0, 0.0, 0.0);
    walker.hold(
        Command {
            view_angles,
            ..east()
        },
        100,
    );
    assert!(walker.player.origin.z < -400.0);
    assert_near(walker.player.velocity.x, -walker.player.velocity.z);
    walker.hold(Command::default(), 30);
    assert_eq!(walker.player.velocity, Vec3::ZERO);
}

#[test]
fn a_player_in_the_floor_is_lifted_out() {
    let mut walker = Scene::new().enter();
    walker.player.origin.z = -12.0;
    walker.hold(Command::default(), 30);
    assert!(
        walker
            .player
            .origin
            .abs_diff_eq(Vec3::Z * SURFACE_GAP, 0.001)
    );
}

#[test]
fn footsteps_come_every_400_ms_at_a_walk_and_every_300_at_a_run() {
    let gaits = [(Buttons::empty(), 15), (Buttons::SPEED, 20)];
    for (buttons, expected) in gaits {
        let mut walker = Scene::new().enter();
        let mut footsteps = Footsteps::default();
        assert_eq!(footsteps.advance(&walker.player, TICK), None);
        walker.hold(forward(0.0, buttons), 50);
        let steps = (0..400).filter_map(|_| footsteps.advance(&walker.player, TICK));
        let feet: Vec<bool> = steps.map(|step| step.left_foot).collect();
        assert_eq!(feet.len(), expected);
        assert!(feet.windows(2).all(|pair| pair[0] != pair[1]));
    }
}
