//! Poses of the corpus's models against a plain scalar evaluator, and a crowd with and without
//! animation's levels of detail.

#[path = "../../../crates/studio/tests/studio/reference.rs"]
mod reference;

use std::hint::black_box;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use bench::{Verdict, cpu_time, in_turns};
use glam::{Affine3A, Vec2, Vec3};
use reference::Reference;
use studio::{Animator, Layer, Model, Viewer};

const ROUNDS: usize = 15;
const POSES: u16 = 2000;
const PLAYERS: u8 = 64;
/// They stand evenly over a disc of this radius around the camera: a tenth of gm_flatgrass's side.
const SPREAD: f32 = 3000.0;
const FRAMES: u32 = 240;
const FRAME_SECONDS: f32 = 1.0 / 60.0;

/// Each with what it plays.
const MODELS: [(&str, &str, &[&str]); 2] = [
    (
        "neotokyo",
        "models/player/jgr.mdl",
        &["Run_lower", "Run_Upper_M4"],
    ),
    ("ppm2", "models/ppm/pony_anims_rev.mdl", &["walk_all"]),
];

fn load((folder, name, playing): (&str, &str, &[&str])) -> Option<Animator> {
    let root = corpus::path(&format!("mdl/{folder}"))?;
    let read = |path: &str| vfs::read_file(&root.join(path)).ok();
    let model = Arc::new(Model::from_files(name, read(name)?, read).ok()?);
    let mut animator = Animator::new(model.clone());
    let layers = std::iter::once(&mut animator.base).chain(&mut animator.layers);
    for (layer, name) in layers.zip(playing) {
        *layer = Layer::new(model.sequence(name)?);
    }
    for (at, parameter) in model.parameters.iter().enumerate() {
        animator.set_parameter(at, parameter.from_part([0.8, 0.65][at % 2]));
    }
    Some(animator)
}

fn cycles() -> impl Iterator<Item = f32> {
    (0..POSES).map(|it| f32::from(it) * 0.0137 % 1.0)
}

fn pose_at(animator: &mut Animator, cycle: f32) {
    (animator.base.cycle, animator.layers[0].cycle) = (cycle, cycle);
    animator.pose(0.0);
}

/// The times of one pose: ours, and the reference's.
fn against_reference(mut animator: Animator, keeps_frames: bool) -> (Duration, Duration) {
    animator.uses_ik = false;
    let (model, values) = (animator.model().clone(), animator.parameters().to_vec());
    let mut reference = Reference::new(&model, keeps_frames);
    let layers = std::iter::once(&animator.base).chain(&animator.layers);
    let layers = layers.filter(|it| it.weight > 0.0);
    let mut playing = Vec::from_iter(layers.map(|it| (reference.own(it.sequence), 0.0, 1.0)));
    let mut plain_at = |reference: &mut Reference, cycle| {
        playing.iter_mut().for_each(|it| it.1 = cycle);
        reference.pose(&playing, &values);
    };
    for cycle in cycles() {
        pose_at(&mut animator, cycle);
        plain_at(&mut reference, cycle);
        assert!(reference.difference(&animator) < 0.01, "the poses differ");
    }
    let (ours, plain) = in_turns(
        ROUNDS,
        || cpu_time(|| cycles().for_each(|it| pose_at(black_box(&mut animator), it))).0,
        || cpu_time(|| cycles().for_each(|it| plain_at(black_box(&mut reference), it))).0,
    );
    (ours / POSES.into(), plain / POSES.into())
}

/// The time of a frame, on one thread: all advance, and those that are due are posed and skinned.
fn crowd(player: &Animator, has_levels: bool) -> Duration {
    let mut players = Vec::from_iter((0..PLAYERS).map(|number| {
        let part = (f32::from(number) + 0.5) / f32::from(PLAYERS);
        let place = Vec2::from_angle(f32::from(number) * 2.399_963) * SPREAD * part.sqrt();
        let mut player = player.clone();
        (player.transform, player.base.cycle) =
            (Affine3A::from_translation(place.extend(0.0)), part);
        player
    }));
    let mut skinning = Vec::new();
    let mut frame = |frame: u32| {
        // The camera turns once.
        let forward = Vec2::from_angle(std::f32::consts::TAU * frame as f32 / FRAMES as f32);
        let viewer = Viewer::new(Vec3::Z * 64.0, forward.extend(0.0), 106.0, 16.0 / 9.0);
        let time = f64::from(frame) * f64::from(FRAME_SECONDS);
        for (number, player) in players.iter_mut().enumerate() {
            player.advance(FRAME_SECONDS, |_| {});
            let is_due = !has_levels || {
                let (center, radius) = player.sphere();
                player.is_due(viewer.rate(center, radius), time, number)
            };
            if is_due {
                player.pose(time);
                skinning.splice(.., player.skinning());
                black_box(&skinning);
            }
        }
    };
    cpu_time(|| (0..FRAMES).for_each(&mut frame)).0 / FRAMES
}

fn main() -> ExitCode {
    let mut verdict = Verdict::default();
    for model @ (_, name, _) in MODELS {
        let Some(animator) = load(model) else {
            eprintln!("{name} of the corpus is needed");
            return ExitCode::FAILURE;
        };
        verdict.faster(
            &format!("{name}, a pose"),
            against_reference(animator.clone(), false),
            3.0,
        );
        let (ours, plain) = against_reference(animator.clone(), true);
        let ratio = plain.div_duration_f64(ours);
        println!("       the same with its frames decoded beforehand: {plain:.2?}, {ratio:.1}x");
        let times = in_turns(
            ROUNDS,
            || crowd(&animator, true),
            || crowd(&animator, false),
        );
        verdict.faster(
            &format!("{name}, {PLAYERS} players with levels of detail"),
            times,
            4.0,
        );
    }
    verdict.exit_code()
}
