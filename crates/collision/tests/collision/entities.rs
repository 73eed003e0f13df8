//! Traces against entities, and a player among them.

use std::sync::Arc;

use collision::convex::{self, Plane};
use collision::movement::{Buttons, Command, PlayerState, simulate_in};
use collision::{
    Bounds, Contents, Convex, Filter, Form, SURFACE_GAP, Shape, Solid, Solids, Space, SurfaceFlags,
    World, WorldBuilder, group, mask, rotation,
};
use glam::{Affine3A, Vec3, vec3};
use proptest::prelude::*;

use crate::scene::{SETTINGS, Scene, TICK, assert_near, east, pressing};

const CRATE: Bounds = Bounds::new(Vec3::splat(-20.0), Vec3::splat(20.0));

fn space<'a>(world: &'a World, solids: &'a Solids) -> Space<'a> {
    Space {
        world,
        solids: Some(solids),
        filter: Filter::player(1),
    }
}

fn crate_at(origin: Vec3) -> Solid {
    Solid::new(Form::Box(CRATE), origin)
}

fn point(reach: f32) -> impl Strategy<Value = Vec3> {
    [-reach..reach, -reach..reach, -reach..reach].prop_map(Vec3::from)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, cases: 500, ..ProptestConfig::default() })]

    /// The world bevels a solid once it is placed, by other code than a shape uses as it turns.
    #[test]
    fn a_turned_entity_stops_a_box_where_the_same_brush_does(
        angles in point(180.0), start in point(150.0), end in point(40.0), is_box: bool, is_ray: bool,
    ) {
        let mut planes = Plane::around(CRATE).to_vec();
        planes.extend((!is_box).then(|| Plane::through(Vec3::X * 8.0, vec3(0.6, 0.0, 0.8))));
        let (polygons, turn) = (convex::polygons(&planes), rotation(angles));
        let mut builder = WorldBuilder::default();
        let surface = builder.surface("", SurfaceFlags::empty());
        let placed = convex::placed(&polygons, Affine3A::from_rotation_translation(turn, Vec3::Y));
        builder.add_convex(&placed, Contents::SOLID, |_| surface);

        let polygons = polygons.into_iter().map(|it| (it, 0)).collect();
        let shape = Shape::new([Convex { polygons, contents: Contents::SOLID }], Vec::new());
        let form = if is_box { Form::Box(CRATE) } else { Form::Shape(Arc::new(shape)) };
        let (empty, baked, mut solids) = (World::default(), builder.build(), Solids::default());
        solids.set(9, Some(Solid { rotation: turn, ..Solid::new(form, Vec3::Y) }));

        let hull = if is_ray { Bounds::POINT } else { SETTINGS.standing_hull };
        let expected = baked.trace_hull(start, end, hull, mask::SOLID);
        let found = space(&empty, &solids).trace_hull(start, end, hull, mask::SOLID);
        prop_assert!(found.end.distance(expected.end) < 0.1, "{found:?} {expected:?}");
        prop_assert_eq!((found.start_solid, found.entity == 9), (expected.start_solid, expected.hit()));
    }
}

#[test]
fn groups_owners_and_masks_decide_what_is_met() {
    let world = World::default();
    let meets = |change: fn(&mut Solid), mask| {
        let (mut solid, mut solids) = (crate_at(Vec3::X * 50.0), Solids::default());
        change(&mut solid);
        solids.set(9, Some(solid));
        let trace =
            space(&world, &solids).trace_hull(Vec3::ZERO, Vec3::X * 99.0, Bounds::POINT, mask);
        trace.hit()
    };
    assert!(meets(|_| {}, mask::PLAYER_SOLID));
    assert!(meets(|it| it.group = group::PLAYER, mask::PLAYER_SOLID));
    assert!(!meets(|_| {}, mask::PLAYER_SOLID_BRUSHES));
    assert!(!meets(|it| it.owner = 1, mask::PLAYER_SOLID));
    assert!(!meets(|it| it.group = group::DEBRIS, mask::PLAYER_SOLID));
    // Weapons on the floor, and the sandbox's "disable collisions".
    assert!(!meets(|it| it.group = 11, mask::PLAYER_SOLID));
    assert!(!meets(|it| it.group = 20, mask::PLAYER_SOLID));
}

#[test]
fn solids_at_rest_leave_the_list_and_are_still_met() {
    let (world, mut solids) = (World::default(), Solids::default());
    let place = |index: u16| Vec3::Y * 50.0 * f32::from(index);
    (2..1000).for_each(|index| solids.set(index, Some(crate_at(place(index)))));
    for _ in 0..200 {
        solids.set(5, Some(crate_at(place(5))));
        solids.settle();
    }
    assert_eq!(solids.moving(), 1);
    solids.set(700, Some(crate_at(place(0))));
    solids.set(800, None);
    let below = |index| {
        let (from, to) = (place(index) + Vec3::Z * 99.0, place(index));
        space(&world, &solids)
            .trace_hull(from, to, Bounds::POINT, mask::SOLID)
            .entity
    };
    assert_eq!([0, 5, 600, 700, 800].map(below), [700, 5, 600, 0, 0]);
}

#[test]
fn a_player_steps_onto_a_platform_and_jumps_off_with_its_speed() {
    let (world, mut solids) = (Scene::new().world(), Solids::default());
    solids.set(9, Some(crate_at(vec3(60.0, 0.0, -10.0))));
    let mut player = PlayerState::at(Vec3::Z * SURFACE_GAP);
    let mut hold = |solids: &Solids, command, ticks| {
        for _ in 0..ticks {
            simulate_in(
                space(&world, solids),
                &SETTINGS,
                &mut player,
                &command,
                TICK,
            );
        }
        player
    };
    hold(&solids, east(), 20);
    let standing = hold(&solids, Command::default(), 50);
    assert_eq!(standing.ground, 9);
    assert_near(standing.origin.z, 10.0 + SURFACE_GAP);
    let velocity = Vec3::Y * 80.0;
    solids.set(
        9,
        Some(Solid {
            velocity,
            ..crate_at(vec3(60.0, 0.0, -10.0))
        }),
    );
    assert_near(hold(&solids, pressing(Buttons::JUMP), 1).velocity.y, 80.0);
}

#[test]
fn a_maps_brush_models_have_the_size_that_it_states() {
    let Some(path) = corpus::path("bsp/neotokyo/maps/ntre_shooting_tut.bsp") else {
        return;
    };
    let map = formats::bsp::Bsp::parse(std::fs::read(path).unwrap()).unwrap();
    let shapes = collision::brush_shapes(&map).unwrap();
    assert!(shapes.len() > 5);
    for (shape, model) in shapes.iter().zip(&map.models()[1..]) {
        let (found, stated) = (
            shape.bounds,
            Bounds::new(model.mins.get(), model.maxs.get()),
        );
        assert!(
            found.min.abs_diff_eq(stated.min, 1.1) && found.max.abs_diff_eq(stated.max, 1.1),
            "{found:?} {stated:?}"
        );
    }
}
