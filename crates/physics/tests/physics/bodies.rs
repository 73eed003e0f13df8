//! Single bodies and the joints between them.

use collision::convex::{self, Plane};
use collision::{Convex, Form, Solid, Solids, Space};
use physics::{Layer, Link, Motion};

use super::*;

#[test]
fn a_cube_falls_by_gravity_lands_and_sleeps() {
    let (mut world, map) = (world(), yard());
    let body = cube(&mut world, Vec3::Z * 500.0);
    run(&mut world, &map, 0.9);
    near(500.0 - at(&world, body).z, 600.0 * 0.9 * 0.9 / 2.0, 5.0);
    let landing = (0..99).find_map(|_| {
        world.step(&map);
        world.impacts().first().copied()
    });
    near(landing.unwrap().speed, (2.0 * 600.0 * 492_f32).sqrt(), 25.0);
    run(&mut world, &map, 3.0);
    near(at(&world, body).z, 8.0, 0.3);
    assert_eq!((world.awake(), world.moved()), (&[][..], &[][..]));
}

#[test]
fn a_cube_slides_as_far_as_friction_lets_it_and_wakes_when_its_support_goes() {
    let (mut world, map) = (world(), yard());
    let [slider, under, over] = [vec3(0.0, 99.0, 8.0), Vec3::Z * 8.0, Vec3::Z * 24.0];
    let [slider, under, over] = [slider, under, over].map(|at| cube(&mut world, at));
    world.configure(slider, |it| it.friction = 0.2);
    world.push(slider, Vec3::X * 3000.0, None);
    run(&mut world, &map, 3.0);
    near(
        at(&world, slider).x,
        300.0 * 300.0 / (2.0 * 0.4 * 600.0),
        8.0,
    );
    assert_eq!(world.ray(Vec3::Z * 99.0, Vec3::ZERO).unwrap().body, over);
    assert!(world.awake().is_empty());
    world.remove(under);
    run(&mut world, &map, 1.0);
    near(at(&world, over).z, 8.0, 0.3);
}

#[test]
fn the_shown_pose_moves_evenly_at_any_frame_rate() {
    let (mut world, map) = (world(), collision::World::default());
    let body = cube(&mut world, Vec3::ZERO);
    world.set_gravity(Vec3::ZERO);
    world.set_velocity(body, Vec3::X * 100.0, Vec3::ZERO);
    world.advance(STEP * 1.5, &map);
    for _ in 0..50 {
        let before = world.shown(body).unwrap().position.x;
        world.advance(0.004, &map);
        assert_eq!(world.moved(), [body]);
        near(world.shown(body).unwrap().position.x - before, 0.4, 0.01);
    }
}

#[test]
fn water_carries_what_is_lighter_than_it() {
    let (mut world, map) = (world(), yard());
    let [cork, stone] = [0.0, 99.0].map(|y| cube(&mut world, vec3(1500.0, y, 150.0)));
    world.configure(cork, |it| it.buoyancy = 2.0);
    run(&mut world, &map, 10.0);
    near(at(&world, cork).z, 100.0, 2.0);
    near(at(&world, stone).z, 8.0, 0.5);
}

#[test]
fn debris_passes_through_debris_but_rests_on_a_frozen_prop() {
    let (mut world, map) = (world(), yard());
    let [shelf, low, high] = [100.0, 120.0, 150.0].map(|z| cube(&mut world, Vec3::Z * z));
    world.configure(shelf, |it| it.motion = Motion::Frozen);
    for (body, owner) in [(low, 1), (high, 2)] {
        world.configure(body, |it| (it.layer, it.owner) = (Layer::Debris, owner));
    }
    run(&mut world, &map, 2.0);
    for (body, height) in [(shelf, 100.0), (low, 116.0), (high, 116.0)] {
        near(at(&world, body).z, height, 0.3);
    }
}

#[test]
fn an_entity_carries_what_lies_on_it_until_it_goes() {
    let (mut world, map, mut solids) = (world(), yard(), Solids::default());
    let sides = Plane::around(Bounds::new(Vec3::splat(-50.0), Vec3::splat(50.0)));
    let polygons = convex::polygons(&sides)
        .into_iter()
        .map(|it| (it, 0))
        .collect();
    let contents = Contents::SOLID;
    let lift = collision::Shape::new([Convex { polygons, contents }], Vec::new());
    let lift = Form::Shape(lift.into());
    let body = cube(&mut world, Vec3::Z * 130.0);
    for (height, rest) in [(Some(50.0), 108.0), (Some(20.0), 78.0), (None, 8.0)] {
        solids.set(7, height.map(|z| Solid::new(lift.clone(), Vec3::Z * z)));
        let space = Space {
            solids: Some(&solids),
            ..Space::from(&map)
        };
        (0..150).for_each(|_| world.step(space));
        near(at(&world, body).z, rest, 0.3);
        assert_eq!(world.awake(), []);
    }
}

#[test]
fn each_joint_leaves_its_own_freedom() {
    let (hook, start) = (Vec3::Z * 300.0, vec3(40.0, 0.0, 300.0));
    let rope = Link::Rope {
        ends: [hook, start],
        shortest: 0.0,
        longest: 100.0,
    };
    let axis = |along| Link::Axis { at: hook, along };
    for (link, drop) in [
        (Link::Weld, 0.0),
        (axis(Vec3::Z), 0.0),
        (axis(Vec3::Y), 40.0),
        (Link::BallSocket(hook), 40.0),
        (rope, 100.0),
    ] {
        let (mut world, map) = (world(), yard());
        let body = cube(&mut world, start);
        world.configure(body, |it| it.damping = 3.0);
        let joint = world.join([None, Some(body)], link).unwrap();
        run(&mut world, &map, 8.0);
        near(300.0 - at(&world, body).z, drop, 0.5);
        // Damping takes its share of each step's gravity.
        let weight = 10.0 * 600.0 * (1.0 - 3.0 * STEP);
        near(world.strain(joint).unwrap(), weight, 100.0);
        world.part(joint);
        run(&mut world, &map, 4.0);
        assert!(at(&world, body).z < 15.0, "{link:?} still holds");
    }
}

#[test]
fn the_same_calls_give_the_same_pile() {
    let pile = || {
        let (mut world, map, mut random) = (world(), yard(), fastrand::Rng::with_seed(1));
        let mut place = |level: u8| vec3(random.f32(), random.f32(), f32::from(level) + 1.0) * 17.0;
        let bodies: Vec<Body> = (0..40).map(|it| cube(&mut world, place(it))).collect();
        world.join([Some(bodies[3]), Some(bodies[4])], Link::Weld);
        assert_eq!(world.contraption(bodies[4]), [bodies[4], bodies[3]]);
        run(&mut world, &map, 3.0);
        Vec::from_iter(bodies.into_iter().map(|body| world.pose(body)))
    };
    assert_eq!(pile(), pile());
}

#[test]
fn cubes_land_on_the_ground_of_real_maps() {
    for sample in corpus::samples("bsp") {
        let bsp = formats::bsp::Bsp::parse(std::fs::read(&sample.path).unwrap()).unwrap();
        let map = collision::World::from_map(&bsp, |_| None::<Vec<u8>>).unwrap();
        let hull = Bounds::new(Vec3::splat(-14.0), Vec3::splat(14.0));
        let hills = bsp.displacements().iter().step_by(7).map(|it| {
            let vertices = bsp.displacement_mesh(it).vertices;
            vertices[vertices.len() / 2].position
        });
        let spawns = collision::spawn_points(&bsp, &map).into_iter();
        for spot in spawns.map(|it| it.origin).take(3).chain(hills.take(9)) {
            let start = spot + Vec3::Z * 40.0;
            let ground = map.trace_hull(start, spot - Vec3::Z * 9.0, hull, collision::mask::SOLID);
            if ground.normal.z > 0.95 && !ground.start_solid {
                let mut world = world();
                let body = cube(&mut world, start);
                run(&mut world, &map, 0.8);
                let sunk = ground.end.z - at(&world, body).z;
                assert!(sunk < 20.0, "{:?}: {sunk} below {spot}", sample.path);
            }
        }
    }
}
