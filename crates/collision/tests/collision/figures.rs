//! Movement against figures worked out by hand from the public SDK's formulas, for the sandbox's
//! settings and ticks of t = 0.015 s.

use collision::movement::{Buttons, Command, MoveType};
use collision::{Contents, SURFACE_GAP};
use glam::{Vec3, vec3};

use crate::scene::{Scene, assert_near, east, forward, pressing};

/// Gravity takes 4.5 before the jump's 200 are added and 4.5 after, so the first tick moves at 191
/// and each later one at 9 less: 22 ticks rise, by t (22 * 191 - 9 * 231) = 31.845. Crouched, the
/// speed is set instead of added to, so they start from 195.5: t (22 * 195.5 - 9 * 231) = 33.33.
#[test]
fn jump_height() {
    for (stance, height) in [(Buttons::empty(), 31.845), (Buttons::DUCK, 33.33)] {
        let mut walker = Scene::new().enter();
        walker.hold(pressing(stance), 20);
        let heights = (0..60).map(|_| {
            walker.tick(pressing(stance | Buttons::JUMP));
            walker.player.origin.z - SURFACE_GAP
        });
        assert_near(heights.fold(0.0, f32::max), height);
    }
}

/// Friction keeps q = 1 - 8t = 0.88 of the speed each tick, until that is under 10; then it takes
/// 1.2 a tick, and under 1 the player stops. From 200, 24 ticks lead to 9.303 and cover
/// t * 200 * q (1 - q^24) / (1 - q) = 20.977; 6 more cover t (6 * 9.303 - 1.2 * 21) = 0.459. From
/// 400, 29 ticks lead to 9.819 and cover 42.920; 7 more cover t (7 * 9.819 - 1.2 * 28) = 0.527.
#[test]
fn stopping_distance() {
    for (gait, distance) in [(Buttons::empty(), 21.436), (Buttons::SPEED, 43.447)] {
        let mut walker = Scene::new().enter();
        walker.hold(forward(0.0, gait), 100);
        let start = walker.player.origin.x;
        walker.hold(Command::default(), 60);
        assert_near(walker.player.origin.x - start, distance);
    }
}

/// Asking for a direction at right angles to the velocity adds min(30, 10 * 200 * t) = 30 along
/// it, so the square of the speed grows by 900 a tick: from 200, 50 ticks give sqrt(85000).
#[test]
fn air_strafe_gain() {
    let mut walker = Scene::new().enter();
    (walker.player.origin.z, walker.player.velocity) = (2000.0, vec3(200.0, 0.0, -20.0));
    for _ in 0..50 {
        let course = walker.player.velocity.truncate().to_angle().to_degrees();
        walker.tick(Command {
            view_angles: Vec3::Y * course,
            side_move: -10_000.0,
            ..Command::default()
        });
    }
    assert_near(walker.player.velocity.truncate().length(), 291.548);
}

/// Facing a ladder squarely climbs at 200; looking 45 degrees up adds both parts, 200 * sqrt(2).
#[test]
fn ladder_speeds() {
    let scene = Scene::new().filled([30.0, -20.0, 0.0], [34.0, 20.0, 900.0], Contents::LADDER);
    let mut walker = scene.across(32.0, 0.0, 900.0).enter();
    for (pitch, speed) in [(0.0, 200.0), (-45.0, 282.843)] {
        let view_angles = Vec3::X * pitch;
        walker.hold(
            Command {
                view_angles,
                ..forward(0.0, Buttons::FORWARD)
            },
            40,
        );
        assert_eq!(walker.player.move_type, MoveType::Ladder);
        assert_near(walker.player.velocity.z, speed);
    }
    // Without the normal, as after a snapshot, the player still hangs there.
    walker.player.ladder = Vec3::ZERO;
    let height = walker.player.origin.z;
    walker.hold(Command::default(), 20);
    assert_eq!(walker.player.origin.z, height);
    walker.tick(pressing(Buttons::JUMP));
    assert_eq!(
        (walker.player.move_type, walker.player.velocity.x),
        (MoveType::Walk, -270.0)
    );
}

/// A conveyor's 100 carry a player 150 in 100 ticks, and are no part of their own velocity.
#[test]
fn base_velocity() {
    let mut walker = Scene::new().enter();
    walker.player.base_velocity = Vec3::Y * 100.0;
    walker.hold(Command::default(), 100);
    assert_near(walker.player.origin.y, 150.0);
    assert_eq!(walker.player.velocity, Vec3::ZERO);
}

/// On a surface with a tenth of the grip, the first tick gains 10 * 200 * t / 10.
#[test]
fn ice() {
    let mut walker = Scene::new().enter();
    walker.world.surfaces_mut()[0].grip = 0.1;
    walker.tick(east());
    assert_near(walker.player.velocity.x, 3.0);
}

/// A kick of 5 degrees starts at 100 a second: 1.5 after one tick. The speed is then
/// 100 (1 - 9t) - 1.5 * 65t = 85.0375, which gives 2.7756 after two.
#[test]
fn view_punch() {
    let mut walker = Scene::new().enter();
    walker.player.punch_view(Vec3::X * 5.0);
    walker.hold(Command::default(), 2);
    assert_near(walker.player.punch.x, 2.7756);
    walker.hold(Command::default(), 200);
    assert_eq!(walker.player.punch, Vec3::ZERO);
}
