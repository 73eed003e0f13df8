//! Numbers and counts that Jolt itself would not survive.

use glam::Quat;
use physics::{Layer, Link, Motion};

use super::*;

const ODD: [f32; 9] = [
    f32::NAN,
    f32::INFINITY,
    -f32::MAX,
    1e11,
    6e4,
    0.0,
    -0.0,
    1e-30,
    -1.0,
];

#[test]
fn degenerate_shapes_are_refused() {
    let line = [Vec3::ZERO, Vec3::X, Vec3::X * 2.0, Vec3::X * 3.0];
    let unreal = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::NAN];
    for points in [&[][..], &[Vec3::ONE; 9], &line, &unreal] {
        assert!(Shape::hulls([points]).is_none(), "{points:?}");
    }
    assert!(Shape::mesh([[Vec3::ONE; 3], [Vec3::NAN; 3]]).is_none());
    assert!(Shape::sphere(0.0).or(Shape::sphere(f32::NAN)).is_none());
}

#[test]
fn a_full_world_refuses_bodies_and_a_crush_of_them_survives() {
    let (mut world, map) = (World::new(150, STEP).unwrap(), yard());
    let bodies: Vec<Body> = (0..150).map(|_| cube(&mut world, Vec3::Z * 8.0)).collect();
    let ball = Shape::sphere(1.0).unwrap();
    assert_eq!(
        world.add(&ball, Pose::default(), Properties::default()),
        None
    );
    run(&mut world, &map, 0.06);
    bodies.into_iter().for_each(|body| world.remove(body));
    // With no step between, which would tidy the broad phase.
    for _ in 0..100_000 {
        let body = world.add(&ball, Pose::default(), Properties::default());
        world.remove(body.unwrap());
    }
}

#[test]
fn no_sequence_of_odd_calls_leaves_an_unsound_pose() {
    for seed in 0..12 {
        let (mut world, map) = (World::new(24, STEP).unwrap(), yard());
        let mut bodies = vec![cube(&mut world, Vec3::Z * 50.0)];
        fastrand::seed(seed);
        let number = || match fastrand::u8(..8) {
            0 => ODD[fastrand::usize(..ODD.len())],
            _ => fastrand::f32() * 60.0 - 10.0,
        };
        let vector = || vec3(number(), number(), number());
        let pose = || Pose::new(vector(), Quat::from_scaled_axis(vector()));
        for _ in 0..1500 {
            let [a, b] = [(); 2]
                .map(|()| bodies[fastrand::usize(bodies.len().saturating_sub(30)..bodies.len())]);
            let flat = fastrand::choice([Vec3::ONE, vec3(1.0, 1.0, 0.0)]).unwrap();
            match fastrand::u8(..12) {
                0 | 1 => {
                    let points = [(); 2].map(|()| [(); 5].map(|()| vector() * flat));
                    let hulls = Shape::hulls(points.iter().map(|it| &it[..]));
                    let mesh = Shape::mesh([[vector(), vector(), vector()]]);
                    let shape = fastrand::choice([hulls, mesh, Shape::sphere(number())]).flatten();
                    bodies
                        .extend(shape.and_then(|it| world.add(&it, pose(), Properties::default())));
                }
                2 => world.remove(a),
                3 => world.place(a, pose()),
                4 => world.push(a, vector(), Some(vector())),
                5 => world.steer(a, pose(), number()),
                6 => world.configure(a, |it| {
                    (it.mass, it.inertia, it.friction) = (number(), vector(), number());
                    (it.elasticity, it.damping, it.buoyancy) = (number(), number(), number());
                    it.motion =
                        fastrand::choice([Motion::Free, Motion::Driven, Motion::Frozen]).unwrap();
                    it.layer = fastrand::choice([Layer::Map, Layer::Prop, Layer::Ghost]).unwrap();
                }),
                7 => {
                    let (min, max, friction) = (vector(), vector(), vector());
                    let links = [
                        Link::Weld,
                        Link::Rope {
                            ends: [min, max],
                            shortest: number(),
                            longest: number(),
                        },
                        Link::Axis {
                            at: min,
                            along: max,
                        },
                        Link::Limb {
                            rest: pose(),
                            min,
                            max,
                            friction,
                        },
                    ];
                    world.join([Some(a), Some(b)], fastrand::choice(links).unwrap());
                }
                8 => {
                    world.set_gravity(vector());
                    world.blast(vector(), number(), number());
                    world.ray(vector(), vector());
                    world.overlaps(a);
                }
                _ => world.advance(number() / 1000.0, &map),
            }
            assert!(world.shown(a).is_none_or(Pose::is_sound), "seed {seed}");
        }
    }
}
