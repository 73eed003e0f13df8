//! How steady the view is on something that moves, over a line that jitters and loses packets.

use super::*;
use crate::entities::Pose;

const CONTRAPTION: u16 = 9;
const SEAT: u16 = 10;
/// It goes round a circle of this radius at 600 units a second.
const RADIUS: f32 = 400.0;
const SPEED: f32 = 600.0;
const FRAME: Duration = Duration::from_micros(6944);

#[derive(Clone, Copy, PartialEq)]
enum Ride {
    FirstPerson,
    ThirdPerson,
    Standing,
}

fn contraption(tick: u32) -> Pose {
    let turn = (tick - 1000) as f32 * TICK * SPEED / RADIUS;
    let origin = (Vec3::X * RADIUS).rotate_z(turn) + Vec3::Z * 300.0;
    // As coarse as the wire.
    Pose::new((origin * 32.0).round() / 32.0, Vec3::Y * turn.to_degrees())
}

fn changes(ride: Ride, tick: u32) -> Vec<EntityChange> {
    let (pose, int) = (contraption(tick), |it: u16| Scalar::Int(it.into()));
    let thing = |pose: Pose, parent| {
        let corner = Vec3::new(64.0, 64.0, 4.0);
        let [origin, angles, min, max] =
            [pose.origin, pose.angles(), -corner, corner].map(Scalar::Vector);
        let is_third = int((ride == Ride::ThirdPerson).into());
        numbered([origin, angles, int(parent), int(3), min, max, is_third])
    };
    let (seat, origin) = match ride {
        Ride::Standing => (0, pose.point(Vec3::new(30.0, 0.0, 4.03125))),
        _ => (SEAT, Vec3::Z * 10.0),
    };
    let player = numbered([
        Scalar::Vector(origin),
        int(seat),
        int(seat),
        int(1),
        int(2),
        int(CONTRAPTION),
    ]);
    let seat = Pose::new(Vec3::new(0.0, 150.0, 20.0), Vec3::Y * 30.0);
    let all = [
        (1, 0, player),
        (CONTRAPTION, 1, thing(pose, 0)),
        (SEAT, 1, thing(seat, CONTRAPTION)),
    ];
    let change = |(index, class, props)| match tick {
        1000 => enter(index, class, props),
        _ => EntityChange::Update { index, props },
    };
    all.map(change).into()
}

/// In units: how far the camera strays on the contraption as it is drawn, and by how much one
/// frame's way through the world differs from the mean.
fn jitter(ride: Ride) -> [f32; 2] {
    let (mut game, cues) = (
        Game::new(ConVars::default(), [640, 480]),
        &mut Cues::default(),
    );
    let arrival = |tick: u32| {
        Duration::from_secs_f32(TICK) * tick + Duration::from_millis((tick * 7919 % 29).into())
    };
    #[rustfmt::skip]
    let classes = vec![
        class(&["BaseEntity.m_vecOrigin", "BaseEntity.moveparent", "BasePlayer.m_hVehicle", "BasePlayer.m_fFlags",
            "BaseEntity.movetype", "BasePlayer.m_hGroundEntity"]),
        class(&["BaseEntity.m_vecOrigin", "BaseEntity.m_angRotation", "BaseEntity.moveparent", "BaseEntity.m_nSolidType",
            "BaseEntity.m_vecMins", "BaseEntity.m_vecMaxs", "BaseEntity.m_GMOD_bool[3]"]),
    ];
    let [level, ..] = level_start(1);
    game.receive(level, Duration::ZERO, cues);
    game.receive(FromNet::Classes(classes), Duration::ZERO, cues);
    game.set_map(floor_map());
    let (mut tick, mut now, mut seen) = (1000, arrival(1000), Vec::new());
    for _ in 0..700 {
        while arrival(tick) <= now {
            let (last_command, changes) =
                (game.commands_made().checked_sub(10), changes(ride, tick));
            if tick % 20 != 7 {
                game.receive(
                    FromNet::Snapshot(Snapshot {
                        tick,
                        last_command,
                        changes,
                    }),
                    now,
                    cues,
                );
            }
            tick += 1;
        }
        game.advance(now, cues);
        game.frame(cues);
        game.scene.commit(|_| {});
        assert_eq!(game.is_first_person(), ride != Ride::ThirdPerson);
        let drawn = game
            .entities()
            .unwrap()
            .at(CONTRAPTION.into())
            .unwrap()
            .pose();
        let camera = game.camera().unwrap().origin;
        seen.push([drawn.inverse().point(camera), camera]);
        now += FRAME;
    }
    let seen = &seen[200..];
    let stray = seen.iter().map(|it| it[0].distance(seen[0][0]));
    let ways: Vec<f32> = seen
        .windows(2)
        .map(|it| it[0][1].distance(it[1][1]))
        .collect();
    let mean = ways.iter().sum::<f32>() / ways.len() as f32;
    assert!(mean > 2.0, "{mean}");
    [
        stray.fold(0.0, f32::max),
        ways.iter().map(|it| (it - mean).abs()).fold(0.0, f32::max),
    ]
}

#[test]
fn the_view_is_steady_in_a_seat_and_on_foot() {
    for ride in [Ride::FirstPerson, Ride::ThirdPerson, Ride::Standing] {
        let [stray, unevenness] = jitter(ride);
        println!("strays by {stray}, and its way differs by {unevenness}");
        assert!(stray < 0.01 && unevenness < 0.1, "{stray}, {unevenness}");
    }
}
