//! The body's sequences, under Garry's Mod's names, activities and pose parameters.

use formats::mdl::AnimationFlags;
use glam::{Affine3A, Quat, Vec2, Vec3, vec2, vec3};

use super::postures::{self, CROUCH, Gait, Hold, RUN, WALK, stand};
use super::rig::{Animation, Rig};
use super::skeleton::*;

/// Pairs of places in the list of pose parameters.
const MOVE: [usize; 2] = [0, 1];
const AIM: [usize; 2] = [2, 3];
const LOOK: [usize; 2] = [4, 5];
const BREATH_SECONDS: f32 = 3.0;

/// The hold types that each of ours stands in for.
const HOLDS: [(Hold, &str); 3] = [
    (
        Hold::Nothing,
        "all melee melee2 knife fist grenade slam magic passive",
    ),
    (Hold::Pistol, "pistol revolver duel camera"),
    (Hold::Physgun, "physgun smg1 ar2 shotgun crossbow rpg"),
];

/// Three rows of three animations, each made for its two parameters' values.
fn grid(rig: &mut Rig, parameters: [usize; 2], cell: impl Fn(Vec2) -> Animation) -> Vec<usize> {
    let reach = Vec2::from(parameters.map(|it| *rig.parameters[it].1.end()));
    let places = (0..9u8).map(|it| vec2((it % 3).into(), (it / 3).into()) - 1.0);
    places
        .map(|it| rig.add_animation(cell(it * reach)))
        .collect()
}

/// A sequence that other sequences have as a layer.
fn add_layer(
    rig: &mut Rig,
    name: &str,
    parameters: [usize; 2],
    base: &Posture,
    change: impl Fn(&mut Posture, Vec2),
) -> usize {
    let cells = grid(rig, parameters, |at| {
        animate_from(base, 0.0, |body, _| change(body, at))
    });
    let layer = rig.add_sequence(name, "", cells);
    layer.parameters = Some(parameters);
    layer.flags |= AnimationFlags::HIDDEN;
    rig.sequences.len() - 1
}

fn nine_ways(rig: &mut Rig, gait: Gait, hold: Hold, is_crouched: bool) -> Vec<usize> {
    grid(rig, MOVE, |at| match vec2(at.y, -at.x).try_normalize() {
        Some(way) => Animation {
            travel: way.extend(0.0) * gait.speed * gait.seconds,
            ..animate(gait.seconds, |part| postures::walk(gait, hold, way, part))
        },
        None => animate(gait.seconds, |_| stand(hold, is_crouched, 0.0)),
    })
}

fn attack(body: &mut Posture, hold: Hold, part: f32) {
    let kick = swell(0.2, 0.2, part);
    if hold == Hold::Nothing {
        body.turn(CHEST, turn(0.0, 20.0 * kick, 0.0));
        let wrist = body.origin(RIGHT.arm[2]).lerp(vec3(21.0, -3.0, 57.0), kick);
        return body.reach(RIGHT.arm, wrist, RIGHT.at(-1.0, 0.35, -0.3));
    }
    body.turn(CHEST, turn(-3.0 * kick, 0.0, 0.0));
    (SIDES.iter()).for_each(|side| body.turn(side.clavicle, turn(-7.0 * kick, 0.0, 0.0)));
}

/// Takes a hand part of the way to a place.
fn gesture(body: &mut Posture, side: Side, place: Vec3, part: f32) {
    let [shoulder, elbow, wrist] = side.arm.map(|bone| body.origin(bone));
    let pole = (elbow - shoulder.midpoint(wrist)).normalize();
    body.reach(
        side.arm,
        wrist.lerp(place, part),
        pole.lerp(side.at(0.0, 0.7, -0.7), part),
    );
}

fn reload(body: &mut Posture, part: f32) {
    let lowered = Quat::from_rotation_y(0.35 * swell(0.2, 0.8, part));
    body.turn(RIGHT.clavicle, lowered);
    body.turn(HEAD, lowered);
    gesture(body, LEFT, vec3(4.0, 7.0, 41.0), swell(0.35, 0.5, part));
}

fn add_hold(rig: &mut Rig, (hold, names): (Hold, &str), look: usize) {
    let base = stand(hold, false, 0.0);
    let name = format!("aimlayer_{}", names.split(' ').next().unwrap_or_default());
    let aim = add_layer(rig, &name, AIM, &base, |it, at| {
        postures::aim(it, hold, at.y, at.x)
    });
    let mut one = |it| vec![rig.add_animation(it)];
    #[rustfmt::skip]
    let mut kinds = vec![
        ("idle", "IDLE", one(animate(BREATH_SECONDS, |part| stand(hold, false, part)))),
        ("cidle", "IDLE_CROUCH", one(animate(BREATH_SECONDS, |part| stand(hold, true, part)))),
        ("jump", "JUMP", one(animate(0.5, |part| postures::jump(hold, part)))),
        ("swim_idle", "SWIM_IDLE", one(animate(2.0, |part| postures::swim(hold, 12.0, part)))),
        ("swimming", "SWIM", one(animate(1.3, |part| postures::swim(hold, 62.0, part)))),
        ("sit", "SIT", one(animate(BREATH_SECONDS, |part| postures::sit(hold, false, part)))),
        ("range", "GESTURE_RANGE_ATTACK", one(animate_from(&base, 0.35, |it, part| attack(it, hold, part)))),
        ("reload", "GESTURE_RELOAD", one(animate_from(&base, 1.4, reload))),
    ];
    kinds.push(("walk", "WALK", nine_ways(rig, WALK, hold, false)));
    kinds.push(("run", "RUN", nine_ways(rig, RUN, hold, false)));
    kinds.push(("cwalk", "WALK_CROUCH", nine_ways(rig, CROUCH, hold, true)));
    for name in names.split(' ') {
        let suffix = format!("_{}", name.to_uppercase()).replace("_ALL", "");
        for (stem, activity, cells) in &kinds {
            let name = match (*stem, name) {
                ("idle" | "run", "all") => format!("{stem}_all_01"),
                ("sit", "all") => stem.to_string(),
                _ => format!("{stem}_{name}"),
            };
            let activity = format!("ACT_HL2MP_{activity}{suffix}");
            let sequence = rig.add_sequence(&name, &activity, cells.clone());
            sequence.parameters = (cells.len() > 1).then_some(MOVE);
            if !sequence.flags.contains(AnimationFlags::DELTA) {
                sequence.flags.set(AnimationFlags::LOOPING, *stem != "jump");
                sequence.layers = vec![aim, look];
            }
        }
    }
}

pub fn add(rig: &mut Rig) {
    rig.parameters = [
        ("move_y", 1.0),
        ("move_x", 1.0),
        ("aim_yaw", 63.0),
        ("aim_pitch", 89.0),
        ("head_yaw", 70.0),
        ("head_pitch", 40.0),
    ]
    .map(|(name, reach)| (name, -reach..=reach))
    .into();
    let base = stand(Hold::Nothing, false, 0.0);
    let mut add = |animation, sequences: &[(&str, &str)], flags| {
        let cells = vec![rig.add_animation(animation)];
        for (name, activity) in sequences {
            rig.add_sequence(name, activity, cells.clone()).flags |= flags;
        }
    };
    let (once, looping) = (AnimationFlags::empty(), AnimationFlags::LOOPING);
    let seated = |is_driving| {
        animate(BREATH_SECONDS, |part| {
            postures::sit(Hold::Nothing, is_driving, part)
        })
    };
    let wave = |body: &mut Posture, part: f32| {
        let hand = vec3(7.0, -15.0 + 4.0 * (part * 25.0).sin(), 68.0);
        gesture(body, RIGHT, hand, swell(0.2, 0.8, part));
    };
    let land = |body: &mut Posture, part| {
        let feet: [Affine3A; 2] = SIDES.map(|side| body.0[side.leg[2]]);
        body.shift(Vec3::Z * -5.0 * swell(0.25, 0.25, part));
        for (side, foot) in SIDES.into_iter().zip(feet) {
            body.grasp(side.leg, foot, side.at(1.0, 0.16, 0.4));
        }
    };
    let listen = |body: &mut Posture, _| gesture(body, LEFT, vec3(1.0, 7.0, 62.0), 1.0);
    #[rustfmt::skip]
    let others: [(_, &[_], _); 8] = [
        (animate(0.0, |_| base.clone()), &[("reference", "ACT_IDLE")], looping),
        (animate(0.0, |_| Posture::rest()), &[("ragdoll", "ACT_DIERAGDOLL")], once),
        (animate(0.0, |_| postures::jump(Hold::Nothing, 0.2)), &[("noclip_layer", "ACT_GMOD_NOCLIP_LAYER")], looping),
        (seated(false), &[("sit_rollercoaster", "ACT_GMOD_SIT_ROLLERCOASTER"), ("drive_pd", "ACT_DRIVE_POD")], looping),
        (seated(true), &[("drive_jeep", "ACT_DRIVE_JEEP"), ("drive_airboat", "ACT_DRIVE_AIRBOAT")], looping),
        (animate_from(&base, 0.4, land), &[("jump_land", "ACT_LAND")], once),
        (animate_from(&base, 2.0, wave), &[("gesture_wave", "ACT_GMOD_GESTURE_WAVE")], once),
        (animate_from(&base, 0.0, listen), &[("gesture_voicechat", "ACT_GMOD_IN_CHAT")], looping),
    ];
    for (animation, sequences, flags) in others {
        add(animation, sequences, flags);
    }
    let look = add_layer(rig, "head_rot", LOOK, &base, |body, at| {
        body.bend(&[NECK, HEAD], turn(at.y, at.x, 0.0));
    });
    HOLDS.into_iter().for_each(|it| add_hold(rig, it, look));
}
