//! How the body stands, walks, swims and sits, and how it holds a weapon meanwhile.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, FloatExt, Quat, Vec2, Vec3, vec3};

use super::skeleton::*;
use super::weapons::{self, Gun};

#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    Nothing,
    Pistol,
    /// With both hands, at the hip.
    Physgun,
}

#[derive(Clone, Copy)]
pub struct Gait {
    /// In units a second.
    pub speed: f32,
    /// Of two steps.
    pub seconds: f32,
    /// The part of that time for which a foot is on the ground.
    duty: f32,
    /// How high a foot rises, how far the hips sink, and how much they bob.
    lift: f32,
    sink: f32,
    bob: f32,
    /// In degrees.
    lean: f32,
    /// How far the hands swing, and how far they are raised.
    swing: f32,
    elbows: f32,
}

#[rustfmt::skip]
pub const WALK: Gait = Gait { speed: 76.0, seconds: 0.8, duty: 0.54, lift: 4.0, sink: 2.4, bob: -0.9, lean: 3.0, swing: 6.0, elbows: 1.0 };
#[rustfmt::skip]
pub const RUN: Gait = Gait { speed: 210.0, seconds: 0.6, duty: 0.28, lift: 13.0, sink: 3.2, bob: 1.2, lean: 11.0, swing: 8.0, elbows: 10.0 };
#[rustfmt::skip]
pub const CROUCH: Gait = Gait { speed: 60.0, seconds: 0.7, duty: 0.56, lift: 3.0, sink: 20.0, bob: -0.4, lean: 38.0, swing: 2.0, elbows: 9.0 };

fn wave(part: f32) -> f32 {
    (part * TAU).sin()
}

/// How far a side's leg is ahead of the right one's, in cycles.
fn lead(side: Side) -> f32 {
    (side.sign + 1.0) / 4.0
}

impl Posture {
    /// Puts an ankle somewhere, with the foot turned so much from level.
    fn step(&mut self, side: Side, ankle: Vec3, foot: Quat, knee: Vec3) {
        self.reach(side.leg, ankle, knee);
        self.bend(&side.leg[2..], foot);
    }

    /// Turns the chest forward, leaning, and the head to look ahead.
    fn face_ahead(&mut self, lean: f32, twist: f32, hold: Hold) {
        let twist = match hold {
            Hold::Nothing => twist,
            Hold::Pistol => -8.0,
            Hold::Physgun => -32.0,
        };
        self.bend(&SPINE, turn(lean, 0.0, 0.0) * turn(0.0, twist, 0.0));
        self.bend(&[NECK, HEAD], Quat::IDENTITY);
    }

    /// Aims a weapon ahead. Empty hands go to `free`, which counts from each shoulder.
    fn use_arms(&mut self, hold: Hold, free: impl Fn(Side) -> Vec3) {
        let collar = self.origin(NECK);
        let mut wield =
            |gun: &Gun, grip| self.wield(gun, Affine3A::from_translation(collar + grip));
        match hold {
            Hold::Pistol => wield(&weapons::PISTOL_GUN, vec3(21.0, -1.5, -2.5)),
            Hold::Physgun => wield(&weapons::PHYSICS_GUN, vec3(6.0, -6.5, -14.5)),
            Hold::Nothing => SIDES.into_iter().for_each(|side| {
                let wrist = self.origin(side.arm[0]) + free(side);
                self.reach(side.arm, wrist, side.at(-1.0, 0.35, -0.3));
            }),
        }
    }

    /// Takes a gun in both hands, with its grip at a place.
    pub fn wield(&mut self, gun: &Gun, grip: Affine3A) {
        self.grasp(
            RIGHT.arm,
            grip * weapons::hand_on_grip(RIGHT),
            RIGHT.at(-0.5, 0.6, -1.0),
        );
        self.grasp(LEFT.arm, grip * gun.left_hand(), LEFT.at(0.0, 0.5, -1.0));
    }
}

pub fn stand(hold: Hold, is_crouched: bool, part: f32) -> Posture {
    let (mut body, low, breath) = (Posture::rest(), f32::from(is_crouched), wave(part));
    let hips = [0.0, -12.0, -26.0][hold as usize];
    body.shift(vec3(-5.0 * low, 0.0, -0.9 - 22.0 * low + 0.12 * breath));
    body.turn(PELVIS, turn(22.0 * low, hips, 0.0));
    for side in SIDES {
        let outward = turn(0.0, hips + side.sign * (9.0 + 8.0 * low), 0.0);
        let ankle = turn(0.0, hips, 0.0) * side.at(side.sign * (0.6 + 3.0 * low), 5.4, 3.6);
        body.step(side, ankle, outward, outward * vec3(1.0, 0.0, 0.4));
    }
    body.face_ahead(40.0 * low + 0.8 * breath, 0.0, hold);
    body.use_arms(hold, |side| {
        side.at(1.5 + 5.0 * low, 2.6 - 3.0 * low, 8.0 * low - 21.6)
    });
    body
}

/// `way` is a unit vector in the model's space.
pub fn walk(gait: Gait, hold: Hold, way: Vec2, part: f32) -> Posture {
    let mut body = Posture::rest();
    // The hips turn to the way or away from it, so that the legs pass each other.
    let onward = if way.x < -0.1 { -way } else { way };
    let hips = onward.to_angle().to_degrees() * 0.68;
    let (facing, way) = (turn(0.0, hips, 0.0), way.extend(0.0));
    let ahead = (facing * Vec3::X).dot(way);
    let stride = |side| (part + lead(side)).fract();
    let swing = |side: Side| -wave(stride(side) + 0.25) * ahead;
    let bounce = ((2.0 * part - gait.duty) * TAU).cos();
    let crouched = gait.sink / CROUCH.sink;
    body.shift(vec3(-4.0 * crouched, 0.0, -gait.sink - gait.bob * bounce));
    let sway = facing * turn(gait.lean * 0.55, -7.0 * swing(RIGHT), 0.0);
    body.turn(PELVIS, sway);
    let reach = gait.speed * gait.seconds * gait.duty / 2.0;
    for side in SIDES {
        let (grounded, aloft) = (
            stride(side) / gait.duty,
            (stride(side) - gait.duty) / (1.0 - gait.duty),
        );
        // In the air a foot goes on backwards at first, and comes down moving backwards too.
        let (along, height, toe) = match aloft > 0.0 {
            true => {
                let kick = (PI * aloft.powf(0.7)).sin();
                let along = 2.0 * ease(0.0, 1.0, aloft) - 1.0 - 0.22 * wave(aloft);
                let toe = 36.0.lerp(-12.0, ease(0.3, 0.9, aloft))
                    + 2.5 * gait.lift * kick * (1.0 - aloft);
                (along, 3.2 * (1.0 - aloft) + gait.lift * kick, toe)
            }
            false => {
                let heel = ease(0.55, 1.0, grounded);
                (
                    1.0 - 2.0 * grounded,
                    3.2 * heel,
                    36.0 * heel - 12.0 * ease(0.2, 0.0, grounded),
                )
            }
        };
        let ankle =
            facing * side.at(0.0, 3.4 + 1.6 * crouched, 3.6 + height) + way * (along * reach - 2.0);
        let foot = facing * turn(toe * ahead.max(0.3), side.sign * 5.0, 0.0);
        body.step(
            side,
            ankle,
            foot,
            facing * side.at(1.0, 0.08, 0.4 * crouched),
        );
    }
    let lean = gait.lean * way.x.lerp(1.0, crouched.max(0.5));
    body.face_ahead(lean, hips * 0.3 + 9.0 * swing(RIGHT), hold);
    body.use_arms(hold, |side| {
        let forward = swing(side) * gait.swing + 1.0 + gait.elbows * 0.35;
        side.at(
            forward,
            2.4 - 0.25 * gait.elbows,
            gait.elbows * (0.8 + 0.3 * swing(side)) - 21.4,
        )
    });
    body
}

pub fn jump(hold: Hold, part: f32) -> Posture {
    let (mut body, tuck) = (Posture::rest(), ease(0.0, 0.6, part));
    for side in SIDES {
        let ankle = side.at(
            tuck * (5.5 * side.sign - 3.0),
            4.8,
            3.8 + tuck * (10.0 + 2.0 * side.sign),
        );
        body.step(side, ankle, turn(30.0, 0.0, 0.0), Vec3::X);
    }
    body.face_ahead(8.0 * tuck, 0.0, hold);
    body.use_arms(hold, |side| {
        side.at(
            3.0 - 4.0 * side.sign * tuck,
            3.0 + 6.0 * tuck,
            7.0 * tuck - 21.0,
        )
    });
    body
}

/// `lean` is in degrees: a swimmer lies forward, and one who treads water hardly does.
pub fn swim(hold: Hold, lean: f32, part: f32) -> Posture {
    let mut body = Posture::rest();
    body.shift(vec3(-lean / 6.0, 0.0, lean / 8.0 + 0.6 * wave(part)));
    body.turn(PELVIS, turn(lean, 0.0, 0.0));
    let hips = body.motion(PELVIS);
    for side in SIDES {
        let kick = 2.0 * part + lead(side);
        let ankle = side.at(6.0 * wave(kick) - 3.0, 4.6, 7.5 + 2.5 * wave(kick + 0.25));
        let foot = turn(lean + 50.0, 0.0, 0.0);
        body.step(
            side,
            hips.transform_point3(ankle),
            foot,
            hips.transform_vector3(Vec3::X),
        );
    }
    body.face_ahead(lean * 0.7, 0.0, hold);
    body.use_arms(hold, |side| {
        side.at(12.0 + 7.0 * wave(part + 0.25), 4.0 + 8.0 * wave(part), -7.0)
    });
    body
}

/// With the model's origin on the cushion. A driver's hands are raised.
pub fn sit(hold: Hold, is_driving: bool, part: f32) -> Posture {
    let mut body = Posture::rest();
    body.shift(vec3(-2.0, 0.0, -33.4));
    body.turn(PELVIS, turn(-14.0, 0.0, 0.0));
    let (feet, wrist) = match is_driving {
        true => ([26.0, -4.0], [16.0, -3.0, -8.0]),
        false => ([17.0, -12.4], [11.0, -2.0, -15.0]),
    };
    for side in SIDES {
        let foot = turn(-35.0 * f32::from(is_driving), 6.0 * side.sign, 0.0);
        body.step(
            side,
            side.at(feet[0], 5.0, feet[1]),
            foot,
            side.at(1.0, 0.15, 1.0),
        );
    }
    body.face_ahead(0.8 * wave(part), 0.0, hold);
    body.use_arms(hold, |side| side.at(wrist[0], wrist[1], wrist[2]));
    body
}

/// Turns the upper body by degrees. Arms that hold something turn all the way.
pub fn aim(body: &mut Posture, hold: Hold, pitch: f32, yaw: f32) {
    let [chest_pitch, chest_yaw, head] = match hold {
        Hold::Nothing => [0.2, 0.55, 0.7],
        _ => [0.45, 1.0, 0.9],
    };
    let chest = Quat::from_affine3a(&body.motion(CHEST));
    body.bend(
        &SPINE,
        turn(pitch * chest_pitch, yaw * chest_yaw, 0.0) * chest,
    );
    body.bend(&[NECK, HEAD], turn(pitch * head, yaw, 0.0));
    if hold != Hold::Nothing {
        let rest = turn(pitch, yaw, 0.0) * turn(pitch * chest_pitch, yaw, 0.0).inverse();
        let pivot = body.origin(LEFT.arm[0]).midpoint(body.origin(RIGHT.arm[0]));
        let by = Affine3A::from_rotation_translation(rest, pivot - rest * pivot);
        SIDES.iter().for_each(|side| body.carry(side.clavicle, by));
    }
}
