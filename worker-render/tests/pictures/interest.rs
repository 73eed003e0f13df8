//! Culling, batches, impostors and budgets: what they save, and that the picture stays.

use glam::vec3;
use shm_protocol::effects::{Changes, Effect, EffectId, Particles, Rope};
use worker_render::Counts;

use super::*;
use crate::yard::*;

const MODELS: [&str; 5] = ["crate", "barrel", "ball", "tree", "buggy"];
const EYE: Vec3 = vec3(-96.0, -64.0, 64.0);
/// High above the yard, where only the sky is behind things.
const ALOFT: Vec3 = vec3(2400.0, 0.0, 2800.0);
const MESHES: (&str, &str) = ("r_impostor_size", "0");

fn stocked(materials: &[(&str, &str)]) -> Yard {
    let mut yard = Yard::new(materials);
    let path = |name| format!("models/practice/{name}.mdl");
    (yard.renderer).apply(
        (0..)
            .zip(MODELS)
            .map(|(id, it)| ToRender::Model(ModelId(id), path(it))),
    );
    yard
}

fn prop(model: u32, origin: Vec3) -> Instance {
    Instance {
        origin,
        ..Instance::new(ModelId(model))
    }
}

fn scattered(random: &mut fastrand::Rng, reach: f32) -> Instance {
    let mut share = || random.f32() * 2.0 - 1.0;
    let origin = vec3(share() * reach, share() * reach, 60.0 + share() * 40.0);
    Instance {
        rotation: Quat::from_scaled_axis(vec3(share(), share(), share() * 3.0)),
        scale: 0.6 + share() * 0.3,
        color: [random.u8(128..), random.u8(128..), random.u8(128..), 255],
        ..prop(random.u32(..3), origin)
    }
}

/// The share of pixels in which a channel differs by more than `tolerance`.
fn difference(a: &RgbaImage, b: &RgbaImage, tolerance: u8) -> f32 {
    let pairs = a.pixels().zip(b.pixels());
    let differ = pairs.filter(|(a, b)| (0..3).any(|it| a[it].abs_diff(b[it]) > tolerance));
    differ.count() as f32 / a.pixels().len() as f32
}

/// Averages squares of pixels. Nothing here is anti-aliased, so single ones differ by chance.
fn softened(picture: &RgbaImage, side: u32) -> RgbaImage {
    image::imageops::thumbnail(picture, SIZE[0] / side, SIZE[1] / side)
}

fn counted(yard: &mut Yard, changes: &[(&str, &str)], view: &View) -> (RgbaImage, Counts) {
    (yard.show(changes, view), yard.renderer.counts())
}

/// Sleep and budgets go by frames.
fn pass_time(yard: &mut Yard, size: [u32; 2], frames: usize) {
    for _ in 0..frames {
        yard.renderer.glimpse(size).unwrap();
    }
}

#[test]
fn the_gpu_chooses_what_the_processor_would_as_props_wake_move_and_go() {
    let random = &mut fastrand::Rng::with_seed(7);
    let changes = |walls| [("r_occluders", walls), MESHES, ("r_shadows", "1")];
    let mut yards = [stocked(&[]), stocked(&[])];
    for round in 0..6 {
        let mut one = |id: u32| {
            let mut it = scattered(random, [400.0, 1500.0][id as usize % 2]);
            match random.u8(..12) {
                0 => it.color[3] = 128,
                1 => it.is_scripted = true,
                2 => it.casts_shadow = false,
                3 => it.model = ModelId(3 + id % 2),
                4 => it.submaterials = vec![(0, MaterialId(round % 2))],
                _ => {}
            }
            (InstanceId(id), it)
        };
        // Each is moved far, so that its light is looked up anew either way.
        let set: Vec<_> = (0..400)
            .filter(|id| round == 0 || id % (round + 1) == 0)
            .map(&mut one)
            .collect();
        let remove: Vec<_> = (0..20).map(|_| InstanceId(random.u32(..400))).collect();
        let view = looking(EYE, 6.0 + 70.0 * round as f32);
        let [plain, batched] = [0, 1].map(|at| {
            let (set, remove) = (set.clone(), remove.clone());
            let material = |id, name: &str| ToRender::Material(MaterialId(id), name.into());
            let materials = [material(0, "practice/tiles"), material(1, CRATE)];
            (yards[at].renderer).apply(
                materials
                    .into_iter()
                    .chain([ToRender::Instances { set, remove }]),
            );
            let mut changes = changes(["0", "12"][at]).to_vec();
            changes.extend([("r_batch", ["0", "1"][at]), ("r_relight_budget", "0")]);
            // Without batches, a shadow has the level of detail of the frame before.
            yards[at].show(&changes, &view);
            counted(&mut yards[at], &changes, &view)
        });
        let changed = difference(&plain.0, &batched.0, 12);
        assert!(changed < 0.004, "round {round}: {changed}");
        if round == 3 {
            pass_time(&mut yards[1], [4, 3], 34);
        }
    }
}

#[test]
fn ten_times_the_sleeping_props_add_no_calls_and_next_to_no_bytes() {
    let (yard, random) = (&mut stocked(&[]), &mut fastrand::Rng::with_seed(8));
    let (view, changes) = (looking(EYE, 6.0), [("r_shadows", "3"), MESHES]);
    let [few, many] = [0..700, 700..7000].map(|ids| {
        (yard.renderer).apply([placing(ids.map(|id| (id, scattered(random, 1500.0))))]);
        yard.show(&changes, &view);
        counted(yard, &changes, &view).1
    });
    assert!(
        many.calls <= few.calls + 2 && many.calls - many.draws <= 3,
        "{few:?} {many:?}"
    );
    assert!(
        many.uploaded_bytes < few.uploaded_bytes * 5 / 4,
        "{few:?} {many:?}"
    );
    assert!(
        many.uploaded_instances == 0 && many.triangles > few.triangles,
        "{many:?}"
    );

    (yard.renderer).apply([placing([(5, prop(0, EYE + Vec3::X * 90.0))])]);
    assert_eq!(counted(yard, &changes, &view).1.uploaded_instances, 1);
    let all = counted(yard, &[("r_interest", "0")], &view).1;
    let some = counted(yard, &[], &view).1;
    let unbatched = counted(yard, &[("r_batch", "0")], &view).1;
    assert!(some.calls < unbatched.calls, "{some:?} {unbatched:?}");
    assert!(some.triangles * 10 < all.triangles, "{some:?} {all:?}");
}

#[test]
fn a_wall_hides_props_unless_a_script_sees_through_it() {
    let yard = &mut stocked(&[(CRATE, "UnlitGeneric { $color \"[0 1 0]\" }")]);
    // Inside the hall, at the wall between its back door and a window.
    let view = looking(vec3(1440.0, 132.0, 124.0), 0.0);
    let empty = counted(yard, &[], &view);
    let row = (0..40).map(|id| (id, prop(0, vec3(1700.0 + id as f32, 132.0, 124.0))));
    yard.renderer.apply([placing(row)]);
    let (walled, open) = (
        counted(yard, &[], &view),
        counted(yard, &[("r_occluders", "0")], &view),
    );
    assert!(walled.0 == open.0 && walled.0 == empty.0);
    assert!(
        walled.1.triangles == empty.1.triangles,
        "{:?} {:?}",
        walled.1,
        empty.1
    );
    assert!(
        open.1.triangles >= empty.1.triangles + 40 * 12,
        "{:?}",
        open.1
    );

    let mut state = RenderState::default();
    state.overrides.ignore_depth = true;
    let clear = Clear {
        depth: true,
        ..Clear::default()
    };
    for trick in [Draw::State(state.into()), Draw::Clear(clear)] {
        let mut view = view.clone();
        view.commands.insert(2, trick);
        assert_color(&yard.show(&[], &view), [64, 48], GREEN);
    }
    let mut worldless = view.clone();
    worldless.commands.remove(1);
    assert_color(&yard.show(&[], &worldless), [64, 48], GREEN);
    let through = [("$ignorez".into(), "1".into())].into();
    let named = ToRender::Material(MaterialId(0), CRATE.into());
    (yard.renderer).apply([named, ToRender::Parameters(MaterialId(0), through)]);
    assert_color(&yard.show(&[], &view), [64, 48], GREEN);
}

#[test]
fn a_small_prop_shrinks_away_and_a_scripts_does_not() {
    let yard = &mut stocked(&[(CRATE, "UnlitGeneric { $color \"[0 1 0]\" }")]);
    let (mut view, changes) = (looking(ALOFT, 0.0), [("r_min_size", "16")]);
    let green = |it: RgbaImage| it.pixels().filter(|it| it.0 == GREEN).count();
    // The crate is 55 units across its corners, which is 24 pixels at 148 units and 16 at 222.
    let areas = [140.0, 160.0, 180.0, 200.0, 230.0].map(|away| {
        yard.put(ALOFT + Vec3::X * away);
        [&changes[..], &[]].map(|changes| green(yard.show(changes, &view)))
    });
    assert!(areas[0][0] == areas[0][1] && areas[4][0] == 0, "{areas:?}");
    assert!(
        areas[1..].iter().all(|it| it[0] < it[1]) && areas[3][0] > 0,
        "{areas:?}"
    );
    view.commands
        .push(Draw::Model(prop(0, ALOFT + Vec3::X * 230.0).into()));
    assert_eq!(green(yard.show(&changes, &view)), areas[4][1]);
}

#[test]
fn an_impostor_looks_like_its_model_from_every_side_until_a_script_changes_that() {
    let (yard, random) = (&mut stocked(&[]), &mut fastrand::Rng::with_seed(9));
    let view = looking(ALOFT, 0.0);
    let empty = counted(yard, &[], &view);
    let grid = (0..48).map(|id| {
        let origin = ALOFT
            + vec3(
                330.0,
                (id % 8) as f32 * 70.0 - 245.0,
                (id / 8) as f32 * 70.0 - 175.0,
            );
        let (model, scale) = [(ModelId(2), 1.4), (ModelId(4), 0.45)][id as usize % 2];
        (
            id,
            Instance {
                origin,
                model,
                scale,
                ..scattered(random, 0.0)
            },
        )
    });
    yard.renderer.apply([placing(grid)]);
    let (meshes, voxels) = (counted(yard, &[MESHES], &view), counted(yard, &[], &view));
    assert_eq!(voxels.1.triangles, empty.1.triangles + 48 * 12);
    assert!(meshes.1.triangles > voxels.1.triangles + 48 * 64);
    let [empty, soft, rough] = [&empty, &meshes, &voxels].map(|it| softened(&it.0, 4));
    let (covered, wrong) = (difference(&empty, &soft, 24), difference(&soft, &rough, 24));
    assert!(
        covered > 0.1 && wrong < covered / 4.0,
        "{wrong} of {covered}"
    );

    let red = [("$color".into(), "[1 0 0]".into())].into();
    let ball = ToRender::Material(MaterialId(0), "models/practice/ball".into());
    yard.renderer
        .apply([ball, ToRender::Parameters(MaterialId(0), red)]);
    assert!(counted(yard, &[], &view).1.triangles > voxels.1.triangles + 24 * 64);
}

#[test]
fn an_impostor_is_cached_by_the_content_of_its_materials() {
    let folder = tempfile::tempdir().unwrap();
    let [first, again, other] = ["[0 1 0]", "[0 1 0]", "[1 0 0]"].map(|color| {
        let material = format!("UnlitGeneric {{ $color \"{color}\" }}");
        let game = tempfile::tempdir().unwrap();
        crate::effects::write(game.path(), "materials/models/practice/ball.vmt", material);
        let renderer = &mut renderer(&[game.path(), &CONTENT], Detail::Full);
        let cache = cache::Cache::open(folder.path(), 1 << 24);
        renderer.use_cache(cache.clone());
        let ball = ToRender::Model(ModelId(0), "models/practice/ball.mdl".into());
        renderer.apply([ToRender::Reset { map: None }, ball]);
        let mut seen = |away| {
            renderer.apply([placing([(0, prop(0, Vec3::X * away))])]);
            let middle = picture(renderer, vec![looking(Vec3::ZERO, 0.0)])
                .get_pixel(64, 48)
                .0;
            (middle, cache.hits_and_misses())
        };
        // The last picture waits until it has been stored.
        let [(_, before), _, (middle, after)] = [50.0, 300.0, 300.0].map(&mut seen);
        assert_eq!(renderer.counts().triangles, 12);
        (middle, [0, 1].map(|it| after[it] - before[it]))
    });
    assert_eq!(
        [first, again, other],
        [(GREEN, [0, 1]), (GREEN, [1, 0]), (RED, [0, 1])]
    );
}

#[test]
fn a_distant_contraption_is_one_impostor_until_a_part_moves() {
    let yard = &mut stocked(&[]);
    let view = looking(ALOFT, 0.0);
    let empty = counted(yard, &[], &view);
    // A wall of crates in one cell, each of which is too small to draw.
    let brick = |id: u32| {
        prop(
            0,
            vec3(
                3700.0,
                32.0 + (id % 7) as f32 * 32.0,
                2592.0 + (id / 7) as f32 * 32.0,
            ),
        )
    };
    yard.renderer
        .apply([placing((0..49).map(|id| (id, brick(id))))]);
    let whole = yard.show(&[("r_min_size", "0"), MESHES], &view);
    assert!(yard.show(&[MESHES], &view) == empty.0);
    let (merged, counts) = counted(yard, &[], &view);
    assert_eq!(counts.triangles, empty.1.triangles + 12);
    let [empty, whole, merged] = [&empty.0, &whole, &merged].map(|it| softened(it, 4));
    let (covered, wrong) = (
        difference(&empty, &whole, 24),
        difference(&whole, &merged, 24),
    );
    assert!(
        covered > 0.008 && wrong < covered / 4.0,
        "{wrong} of {covered}"
    );

    let remove = (7..49).map(InstanceId).collect();
    (yard.renderer).apply([ToRender::Instances {
        set: Vec::new(),
        remove,
    }]);
    assert!(difference(&empty, &softened(&yard.show(&[], &view), 4), 24) < covered / 2.0);
}

#[test]
fn a_budget_fades_the_smallest_particle_systems_first() {
    let yard = &mut Yard::new(&[]);
    let mut view = looking(ALOFT, 0.0);
    view.commands = vec![Draw::Pass(Pass::Translucent)];
    let fire = |id: u32| {
        let particles = Particles {
            name: "practice_fire".into(),
            points: vec![(
                ALOFT + Vec3::X * (150.0 + 150.0 * id as f32),
                Quat::IDENTITY,
            )],
            is_emitting: true,
            is_under_way: true,
        };
        (EffectId(id), Effect::Particles(particles))
    };
    let set = (0..10).map(fire).collect();
    (yard.renderer).apply([ToRender::Effects(Changes {
        set,
        ..Changes::default()
    })]);
    yard.show(&[], &view);
    let mut at = |time| {
        let views = vec![view.clone()];
        yard.renderer
            .apply([ToRender::Frame(Frame { time, views })]);
        yard.renderer.screenshot(SIZE).unwrap();
        yard.renderer.counts().triangles
    };
    let all = at(0.01);
    let limit = (all / 4).to_string();
    (yard.renderer).set_settings(settings("classic", &[("r_particle_budget", &limit)]));
    pass_time(yard, SIZE, 60);
    let last = yard.renderer.screenshot(SIZE).unwrap();
    let some = yard.renderer.counts().triangles;
    assert!(
        all > 100 && (1..=all / 2).contains(&some),
        "{some} of {all}"
    );
    assert!(last.pixels().any(|it| it.0 != BLACK));
}

#[test]
fn budgets_thin_out_the_furthest_ropes_and_shadows() {
    let (yard, random) = (&mut stocked(&[]), &mut fastrand::Rng::with_seed(10));
    let mut view = looking(ALOFT, 0.0);
    view.commands = vec![Draw::Pass(Pass::Opaque)];
    let rope = |id: u32| {
        let middle = ALOFT + Vec3::X * (40.0 + 4.0 * id as f32);
        let rope = Rope {
            material: "".into(),
            ends: [middle - Vec3::Z * 20.0, middle + Vec3::Z * 20.0],
            length: 0.0,
            width: 4.0,
            texture_scale: 1.0,
            color: WHITE,
        };
        (EffectId(id), Effect::Rope(rope))
    };
    let empty = counted(yard, &[], &view).1;
    let set = (0..100).map(rope).collect();
    (yard.renderer).apply([ToRender::Effects(Changes {
        set,
        ..Changes::default()
    })]);
    let settled = |yard: &mut Yard, changes: &[(&str, &str)]| {
        let before = counted(yard, changes, &view).1;
        pass_time(yard, SIZE, 40);
        [before, counted(yard, changes, &view).1].map(|it| it.triangles - empty.triangles)
    };
    let [before, after] = settled(yard, &[("r_rope_budget", "50")]);
    assert!(
        before == 200 && (80..=100).contains(&after),
        "{before} {after}"
    );
    assert_ne!(yard.show(&[], &view).get_pixel(64, 48).0, BLACK);

    // Behind the camera, where only the sun sees them.
    let behind = |id| {
        (
            id,
            prop(0, ALOFT - vec3(50.0 + 300.0 * random.f32(), 0.0, 0.0)),
        )
    };
    yard.renderer.apply([placing((0..200).map(behind))]);
    let shadows = |size| {
        [
            ("r_shadows", "1"),
            ("r_shadow_distance", "8192"),
            ("r_shadow_min_size", size),
        ]
    };
    let [all, some] = ["0", "20"].map(|size| {
        yard.show(&shadows(size), &view);
        counted(yard, &shadows(size), &view).1.triangles
    });
    assert!(some + 80 * 12 < all, "{some} {all}");
}

#[test]
fn the_shadow_budget_thins_out_the_casters_over_some_frames() {
    let (yard, random) = (&mut stocked(&[]), &mut fastrand::Rng::with_seed(11));
    let mut view = looking(ALOFT, 0.0);
    view.commands = vec![Draw::Pass(Pass::Opaque)];
    let mut behind = |id| (id, prop(0, ALOFT - Vec3::X * (50.0 + 300.0 * random.f32())));
    yard.renderer.apply([placing((0..200).map(&mut behind))]);
    let [all, some] = ["0", "80"].map(|budget| {
        let changes = [
            ("r_shadows", "1"),
            ("r_shadow_distance", "8192"),
            ("r_shadow_budget", budget),
        ];
        yard.show(&changes, &view);
        pass_time(yard, SIZE, 30);
        counted(yard, &changes, &view).1.triangles
    });
    assert!(some + 100 * 12 <= all, "{some} {all}");
}

#[test]
fn a_stubbed_frame_makes_the_same_calls_and_shows_nothing() {
    let yard = &mut stocked(&[]);
    let view = looking(EYE, 6.0);
    yard.renderer
        .apply([placing([(0, prop(0, EYE + Vec3::X * 90.0))])]);
    let [real, stubbed] =
        ["0", "1"].map(|it| counted(yard, &[("r_bloom", "0.1"), ("mat_stub", it)], &view));
    assert_eq!(
        (real.1.calls, real.1.triangles),
        (stubbed.1.calls, stubbed.1.triangles)
    );
    assert!(stubbed.0.pixels().all(|it| it == stubbed.0.get_pixel(0, 0)) && real.0 != stubbed.0);
}
