//! The practice body and other people's ragdolls, thrown at the floor.

use glam::Quat;
use physics::{Link, Model};
use practice::content::{BOT_MODEL, install};

use super::*;

const MODELS: [&str; 4] = [
    "mdl/neotokyo/models/player/jgr.mdl",
    "mdl/ppm2/models/ppm/player_default_base_new.mdl",
    "mdl/amongus/models/amongus/player/player.mdl",
    BOT_MODEL,
];

fn load(name: &str) -> Option<Model> {
    let path = match name {
        BOT_MODEL => install(env!("CARGO_TARGET_TMPDIR").as_ref())
            .unwrap()
            .join(name),
        _ => corpus::path(name)?,
    };
    let read = |path: &str| std::fs::read(path).ok();
    Some(Model::load(path.to_str()?, read, &Default::default()).unwrap())
}

/// The widest gap at any joint, in units, and the most degrees by which one is past its limits.
fn faults(world: &World, model: &Model, bodies: &[Body]) -> (f32, f32) {
    let faults = model.hinges.iter().map(|hinge| {
        let Link::Limb { rest, min, max, .. } = hinge.link else {
            panic!("{hinge:?}");
        };
        let [parent, child] = [hinge.parent, hinge.child].map(|it| world.pose(bodies[it]).unwrap());
        let offset = (parent * rest).inverse() * child;
        let turn = offset.rotation * offset.rotation.w.signum();
        let twist = 2.0 * turn.x.atan2(turn.w);
        let swing = turn * Quat::from_rotation_x(-twist);
        let [y, z] = [swing.y, swing.z].map(|it| 2.0 * it.atan2(swing.w));
        let angles = vec3(twist, y, z);
        let excess = (min - angles).max(angles - max).max_element();
        (offset.position.length(), excess.to_degrees())
    });
    faults.fold((0.0, 0.0), |worst, it| {
        (it.0.max(worst.0), it.1.max(worst.1))
    })
}

#[test]
fn ragdolls_settle_whole_and_within_their_limits() {
    for (name, model) in MODELS.iter().filter_map(|name| Some((name, load(name)?))) {
        assert!(model.limbs.iter().all(|limb| limb.bone.is_some()));
        assert_eq!(model.hinges.len(), model.limbs.len() - 1);
        for throw in [0.0, 1.0, 2.0, 3.0] {
            let (mut world, map) = (world(), yard());
            let start = Pose::with_angles(Vec3::Z * 70.0, vec3(40.0, 70.0, 25.0) * throw);
            let bodies = world
                .add_model(&model, |limb| start * limb.rest, |_| ())
                .unwrap();
            for &body in &bodies {
                world.set_velocity(body, vec3(-150.0, 0.0, -100.0) * throw, Vec3::ZERO);
            }
            let (mut widest, mut steps) = (0_f32, 0);
            while !world.awake().is_empty() {
                world.step(&map);
                widest = widest.max(faults(&world, &model, &bodies).0);
                steps += 1;
                assert!(steps < 1000, "{name}, throw {throw}, never sleeps");
            }
            let (gap, excess) = faults(&world, &model, &bodies);
            let heights = bodies
                .iter()
                .map(|&it| world.state(it).unwrap().center_of_mass.z);
            let (low, high) = heights.fold((99_f32, 0_f32), |(a, b), it| (a.min(it), b.max(it)));
            let report = format!(
                "{name}, throw {throw}: {steps} steps, gap {widest:.2} then {gap:.3}, \
                 {excess:.2} degrees over, from {low:.1} to {high:.1} high"
            );
            println!("{report}");
            // The limb that lands first is stopped within the step, and the others in the next.
            let travel = (300.0 + 100.0 * throw) * STEP;
            assert!(widest < travel && gap < 0.25 && excess < 3.0, "{report}");
            assert!(low > 0.0 && high < 45.0, "{report}");
        }
    }
}

/// The file does not say which way its angles count. Anatomy does: a foreleg folds backwards.
#[test]
fn a_ponys_knee_at_its_limit_puts_the_hoof_behind() {
    let Some(model) = load(MODELS[1]) else { return };
    let [hips, chest, shin, hoof] = [0, 1, 3, 8].map(|limb| model.limbs[limb].rest);
    let knee = model.hinges.iter().find(|it| it.child == 3).unwrap();
    let Link::Limb { min, .. } = knee.link else {
        panic!("{knee:?}");
    };
    let bend = Pose::new(Vec3::ZERO, Quat::from_rotation_z(min.z));
    let moved = shin * bend * shin.inverse() * hoof.position - hoof.position;
    let backward = (hips.position - chest.position).normalize();
    let length = shin.position.distance(hoof.position);
    assert!(moved.dot(backward) > length * 0.8, "{moved}, {backward}");
}
