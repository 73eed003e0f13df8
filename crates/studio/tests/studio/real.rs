//! The corpus's models.

use std::sync::Arc;

use fastrand::Rng;
use glam::{Affine3A, Vec2, Vec3};
use studio::{Animator, Layer, Model};

use crate::place;
use crate::reference::Reference;

const JGR: [&str; 2] = ["neotokyo", "models/player/jgr.mdl"];
const PONY: [&str; 2] = ["ppm2", "models/ppm/player_default_base_new.mdl"];

fn load([folder, name]: [&str; 2]) -> Option<Arc<Model>> {
    let root = corpus::path(&format!("mdl/{folder}"))?;
    let read = |path: &str| vfs::read_file(&root.join(path)).ok();
    let model = Model::from_files(name, read(name).unwrap(), read).unwrap();
    Some(Arc::new(model))
}

fn playing(model: &Arc<Model>, names: &[&str], parameters: &[(&str, f32)]) -> Animator {
    let mut animator = Animator::new(model.clone());
    let mut layers = names
        .iter()
        .map(|it| Layer::new(model.sequence(it).unwrap()));
    animator.base = layers.next().unwrap();
    (animator.layers.iter_mut().zip(layers)).for_each(|(slot, layer)| *slot = layer);
    for &(name, value) in parameters {
        animator.set_parameter(model.parameter(name).unwrap(), value);
    }
    animator
}

#[test]
fn poses_are_those_of_the_plain_evaluator() {
    let mut random = Rng::with_seed(7);
    for (path, names) in [
        (JGR, &["Run_lower", "Run_Upper_M4", "Reload_M4"][..]),
        (PONY, &["walk_all", "idle_all_01"]),
    ] {
        let Some(model) = load(path) else { return };
        let mut reference = Reference::new(&model, false);
        for _ in 0..50 {
            // Springs are at rest in a first pose.
            let mut animator = playing(&model, names, &[]);
            animator.uses_ik = false;
            for (at, parameter) in model.parameters.iter().enumerate() {
                animator.set_parameter(at, parameter.from_part(random.f32()));
            }
            let layers = std::iter::once(&mut animator.base).chain(&mut animator.layers);
            let layers = Vec::from_iter(layers.take(names.len()).map(|it| {
                (it.cycle, it.weight) = (random.f32(), (0.3 + random.f32()).min(1.0));
                (reference.own(it.sequence), it.cycle, it.weight)
            }));
            animator.pose(0.0);
            reference.pose(&layers, animator.parameters());
            let difference = reference.difference(&animator);
            assert!(difference < 0.01, "{path:?} is off by {difference}");
        }
    }
}

/// A foot on the ground moves against the way that its owner goes.
#[test]
fn jgr_walks_and_runs_in_nine_directions() {
    let Some(model) = load(JGR) else { return };
    let foot = model
        .bones
        .iter()
        .position(|it| it.name.ends_with("R_Foot"))
        .unwrap();
    for (name, cell) in ["walk_lower", "Run_lower"]
        .iter()
        .flat_map(|it| (0..9_u8).map(move |cell| (it, cell)))
    {
        let [x, y] = [cell % 3, cell / 3].map(|it| f32::from(it) - 1.0);
        let mut animator = playing(&model, &[name], &[("move_x", x), ("move_y", y)]);
        let path = Vec::from_iter((0..32_u8).map(|moment| {
            animator.base.cycle = f32::from(moment) / 32.0;
            place(&mut animator, foot)
        }));
        let lowest = path
            .windows(3)
            .min_by(|a, b| a[1].z.total_cmp(&b[1].z))
            .unwrap();
        let slide = (lowest[2] - lowest[0]).truncate();
        let speed = animator.ground_speed(animator.base.sequence);
        match Vec2::new(x, -y).try_normalize() {
            Some(way) => assert!(
                slide.normalize().dot(way) < -0.85 && speed > 20.0,
                "{name} {x} {y}: {slide} at {speed}"
            ),
            None => assert!(
                slide.length() < 3.0 && speed < 1.0,
                "{name}: {slide} at {speed}"
            ),
        }
    }
}

#[test]
fn jgr_aims_in_nine_directions() {
    let Some(model) = load(JGR) else { return };
    let hand = model
        .bones
        .iter()
        .position(|it| it.name.ends_with("R_Hand"))
        .unwrap();
    let turn = |yaw, pitch| {
        let mut animator = playing(
            &model,
            &["Idle_lower", "Idle_Upper_M4"],
            &[("body_yaw", yaw), ("body_pitch", pitch)],
        );
        animator.pose(0.0);
        animator.bones()[hand].matrix3
    };
    for cell in 0..9_u8 {
        let [yaw, pitch] = [cell % 3, cell / 3].map(|it| (f32::from(it) - 1.0) * 40.0);
        let barrel = turn(yaw, pitch) * turn(0.0, 0.0).transpose() * Vec3::X;
        let found = Vec2::new(barrel.y.atan2(barrel.x), -barrel.z.asin()).map(f32::to_degrees);
        // The model's own extremes fall short: at 90 its hand has turned by 55.
        assert!(
            found.abs_diff_eq(Vec2::new(yaw, pitch) * 55.0 / 90.0, 8.0),
            "{yaw} {pitch}: {found}"
        );
    }
}

#[test]
fn the_pony_flexes_and_its_tail_swings_and_settles() {
    let Some(model) = load(PONY) else { return };
    let mut pony = playing(&model, &["idle_all_01"], &[]);
    pony.flexes[model.face.controller("JawOpen").unwrap()] = 0.5;
    let tail = model.bone("Tail03").unwrap();
    let path = Vec::from_iter((0..600_u16).map(|frame| {
        pony.transform = Affine3A::from_translation(
            Vec3::new(1.0, 0.0, 1.0) * 3.0 * f32::from(frame.clamp(200, 220)),
        );
        pony.pose(f64::from(frame) / 60.0);
        pony.bones()[tail].translation
    }));
    assert!(
        path[205].distance(path[199]) > 1.0,
        "{} to {}",
        path[199],
        path[205]
    );
    assert!(
        path[599].distance(path[199]) < 0.3,
        "{} to {}",
        path[199],
        path[599]
    );
    let weights = pony.flex_weights().iter().zip(&model.mdl().face.flexes);
    let jaw = weights.filter(|it| it.1.eq_ignore_ascii_case("JawOpen"));
    assert_eq!(Vec::from_iter(jaw.map(|it| *it.0)), [0.5]);
}

#[test]
fn posing_allocates_nothing() {
    let Some(model) = load(JGR) else { return };
    let mut animator = playing(
        &model,
        &["Run_lower", "Run_Upper_M4"],
        &[("move_x", 0.7), ("move_y", 0.2)],
    );
    let mut play = || {
        (0..200).for_each(|frame| {
            animator.advance(0.02, |_| {});
            animator.pose(f64::from(frame) * 0.02);
        })
    };
    play();
    assert_eq!(allocation_counter::measure(play).count_total, 0);
}

#[test]
fn a_damaged_model_is_refused_or_posed() {
    let Some(path) = corpus::path("mdl/neotokyo/models/player/jgr_anims.mdl") else {
        return;
    };
    let (sound, mut random, mut posed) = (std::fs::read(path).unwrap(), Rng::with_seed(1), 0);
    for _ in 0..300 {
        let mut bytes = sound.clone();
        for _ in 0..40 {
            let value = [
                f32::NAN.to_bits(),
                f32::MAX.to_bits(),
                u32::MAX,
                0,
                random.u32(..64),
            ][random.usize(..5)];
            bytes[random.usize(..sound.len() / 4) * 4..][..4].copy_from_slice(&value.to_le_bytes());
        }
        let Ok(model) = Model::from_files("models/damaged.mdl", bytes.into(), |_| None) else {
            continue;
        };
        let mut animator = Animator::new(Arc::new(model));
        for sequence in 0..animator.model().sequences.len() {
            animator.switch(sequence);
            animator.advance(0.07, |_| {});
            animator.pose(sequence as f64 * 0.07);
            assert!(animator.bones().iter().all(Affine3A::is_finite));
            posed += 1;
        }
    }
    assert!(posed > 100, "only {posed} poses were tried");
}
