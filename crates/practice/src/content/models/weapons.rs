//! The pistol, the physics gun and the tool gun, as others see them and as their holder does.
//!
//! A gun is drawn with the middle of its grip at the origin, pointing along +x.

use std::f32::consts::{PI, TAU};

use formats::mdl::AnimationFlags;
use glam::{Affine3A, Quat, Vec3, vec3};

use super::mesh::{Block, Mesh, blocks, spindle};
use super::rig::{Attachment, Rig};
use super::skeleton::*;
use super::{Model, box_hull};
use crate::content::materials::Swatch::{self, Bark, Charcoal, Glow, Lantern, Shell, Steel};
use crate::content::materials::{Skin, TOOL_SCREEN};
use crate::content::{PHYSGUN, PISTOL, TOOLGUN, WeaponModels};

pub struct Gun {
    paths: WeaponModels,
    shape: fn() -> Vec<(&'static str, Mesh)>,
    muzzle: Vec3,
    /// Where the left hand holds it from below, if not around the right.
    fore_grip: Option<Vec3>,
    /// Where its holder sees the grip, from the eye.
    in_view: Vec3,
    /// How far it jumps when it fires.
    recoil: f32,
}

pub const PISTOL_GUN: Gun = Gun {
    paths: PISTOL,
    shape: pistol,
    muzzle: vec3(6.6, 0.0, 2.9),
    fore_grip: None,
    in_view: vec3(22.0, -5.6, -7.0),
    recoil: 1.0,
};
pub const PHYSICS_GUN: Gun = Gun {
    paths: PHYSGUN,
    shape: physics_gun,
    muzzle: vec3(21.0, 0.0, 4.8),
    fore_grip: Some(vec3(9.0, 0.0, 1.4)),
    in_view: vec3(20.0, -9.0, -12.6),
    recoil: 0.25,
};
const TOOL_GUN: Gun = Gun {
    paths: TOOLGUN,
    shape: tool_gun,
    muzzle: vec3(10.0, 0.0, 3.0),
    in_view: vec3(23.0, -6.4, -7.8),
    recoil: 0.7,
    ..PISTOL_GUN
};
pub const GUNS: [Gun; 3] = [PISTOL_GUN, PHYSICS_GUN, TOOL_GUN];

const TRIGGER: [Block; 3] = [
    (Charcoal, [1.7, 0.0, 0.5], [2.4, 0.5, 0.25], 0.1, 0.0),
    (Charcoal, [2.9, 0.0, 1.3], [0.25, 0.5, 1.7], 0.1, 10.0),
    (Steel, [1.6, 0.0, 1.4], [0.3, 0.3, 1.1], 0.1, -15.0),
];

fn barrel(outline: &[(f32, f32)], swatch: Swatch, height: f32) -> Mesh {
    spindle(outline, swatch, Vec3::X, [0.0, 0.0, height])
}

fn handle(swatch: Swatch) -> Mesh {
    let grip = blocks(&[(swatch, [0.0, 0.0, 0.0], [1.9, 1.2, 4.8], 0.45, 12.0)]);
    Mesh::joined([grip, blocks(&TRIGGER)])
}

fn pistol() -> Vec<(&'static str, Mesh)> {
    let body = blocks(&[
        (Steel, [2.5, 0.0, 2.95], [7.8, 1.15, 1.2], 0.25, 0.0),
        (Charcoal, [2.3, 0.0, 2.1], [7.2, 1.2, 0.8], 0.2, 0.0),
        (Charcoal, [2.4, -0.3, 3.3], [1.5, 0.65, 0.6], 0.1, 0.0),
        (Charcoal, [-0.9, 0.3, 3.65], [0.5, 0.3, 0.4], 0.08, 0.0),
        (Charcoal, [-0.9, -0.3, 3.65], [0.5, 0.3, 0.4], 0.08, 0.0),
        (Glow, [5.9, 0.0, 3.65], [0.4, 0.2, 0.4], 0.06, 0.0),
    ]);
    let bore = barrel(&[(0.0, 6.6), (0.36, 6.6), (0.36, 6.0)], Charcoal, 2.9);
    vec![(
        Skin::Palette.name(),
        Mesh::joined([handle(Charcoal), body, bore]),
    )]
}

fn physics_gun() -> Vec<(&'static str, Mesh)> {
    let height = PHYSICS_GUN.muzzle.z;
    let breech = [
        (0.0, 6.0),
        (2.6, 6.0),
        (2.9, 5.0),
        (2.9, -0.5),
        (2.2, -2.6),
        (0.0, -3.2),
    ];
    let nozzle = [
        (0.0, 17.0),
        (1.3, 17.2),
        (2.5, 15.6),
        (2.5, 14.0),
        (0.0, 14.0),
    ];
    let mut parts = vec![
        handle(Charcoal),
        barrel(&breech, Charcoal, height),
        barrel(&nozzle, Steel, height),
    ];
    parts.extend([1.0, 8.2, 11.4].map(|at| {
        let radius = if at < 6.0 { 3.05 } else { 2.3 };
        barrel(
            &[(1.0, at + 0.6), (radius, at + 0.6), (radius, at), (1.0, at)],
            Steel,
            height,
        )
    }));
    parts.extend([0.0, 120.0, 240.0].map(|roll| {
        let claw = blocks(&[
            (Shell, [9.5, 0.0, 2.55], [11.0, 1.0, 0.5], 0.2, 0.0),
            (Charcoal, [16.6, 0.0, 3.3], [4.2, 0.7, 0.6], 0.2, -24.0),
            (Steel, [20.0, 0.0, 3.2], [3.8, 0.5, 0.45], 0.18, 32.0),
        ]);
        claw.placed(turn(0.0, 0.0, roll), Vec3::Z * height)
    }));
    let core = barrel(
        &[(0.0, 17.8), (0.9, 17.3), (1.7, 14.0), (1.7, 6.0)],
        Glow,
        height,
    );
    vec![
        (Skin::Palette.name(), Mesh::joined(parts)),
        (Skin::Energy.name(), core),
    ]
}

fn tool_gun() -> Vec<(&'static str, Mesh)> {
    let (lean, at) = (14.0, [-0.9, 0.0, 5.2]);
    let body = blocks(&[
        (Steel, [1.8, 0.0, 2.8], [6.0, 1.3, 1.9], 0.35, 0.0),
        (Charcoal, at, [0.9, 3.6, 3.6], 0.3, lean),
        (Lantern, [4.6, 0.9, 2.6], [3.0, 0.8, 0.8], 0.3, 0.0),
    ]);
    let drum = barrel(
        &[(0.0, 3.4), (1.15, 3.4), (1.15, 1.0), (0.0, 1.0)],
        Charcoal,
        2.8,
    );
    let nose = [
        (0.0, 10.0),
        (0.3, 10.0),
        (0.9, 9.0),
        (0.9, 8.2),
        (0.5, 8.2),
        (0.5, 4.0),
    ];
    let solid = Mesh::joined([handle(Bark), body, drum, barrel(&nose, Steel, 3.0)]);
    let screen = Mesh::panel(Vec3::Y * -1.5, Vec3::Z * 1.5).bent(|it| it - Vec3::X * 0.48);
    let screen = screen.placed(turn(lean, 0.0, 0.0), at.into());
    vec![(Skin::Palette.name(), solid), (TOOL_SCREEN, screen)]
}

/// From a hand's bone to the grip that it holds.
pub fn hand_on_grip(side: Side) -> Affine3A {
    frame(side.at(-3.3, 1.2, 0.0), Vec3::X, side.at(0.0, 1.0, 0.0))
}

impl Gun {
    /// From the left hand's bone to the gun.
    pub fn left_hand(&self) -> Affine3A {
        let around = frame(vec3(-2.2, 2.9, -1.6), vec3(1.0, -0.35, 0.2), Vec3::Y);
        let below = |at| frame(at + vec3(-2.4, 2.4, -0.9), vec3(1.0, -0.9, 0.2), -Vec3::Z);
        self.fore_grip.map_or(around, below)
    }

    /// `place` is where the gun is at rest.
    fn model(&self, path: &'static str, mut rig: Rig, bone: usize, place: Affine3A) -> Model {
        rig.attachments.push(Attachment {
            name: "muzzle",
            bone,
            rest: place * Affine3A::from_translation(self.muzzle),
        });
        let meshes = (self.shape)().into_iter();
        Model {
            meshes: meshes
                .map(|(name, it)| (name, it.moved(place).tied(bone)))
                .collect(),
            rig,
            mass: 4.0,
            ..Model::painted(path, Mesh::default())
        }
    }

    pub fn world_model(&self) -> Model {
        let rig = Rig::rigid(&BONES[RIGHT.arm[2]].name, hand_on_grip(RIGHT));
        let model = self.model(self.paths.world, rig, 0, Affine3A::IDENTITY);
        Model {
            hulls: vec![box_hull(model.bounds())],
            ..model
        }
    }

    /// The body with its eye at the origin, and the gun moved and turned from its usual place.
    fn held(&self, by: Vec3, turned: Quat, left_hand: impl Fn(Vec3) -> Vec3) -> Posture {
        let mut body = Posture::rest();
        body.shift(vec3(7.0, -5.0, -6.0) - EYES);
        body.turn(PELVIS, turn(0.0, -30.0, 0.0));
        let turned = turn(0.0, 3.0, 0.0) * turned;
        body.wield(
            self,
            Affine3A::from_rotation_translation(turned, self.in_view + by),
        );
        let mut hand = body.0[LEFT.arm[2]];
        hand.translation = left_hand(hand.translation.into()).into();
        body.grasp(LEFT.arm, hand, LEFT.at(0.0, 0.5, -1.0));
        body
    }

    pub fn view_model(&self) -> Model {
        let moved = |by, turned| self.held(by, turned, |at| at);
        let lowered = |low: f32| moved(vec3(-5.0, -1.0, -8.0) * low, turn(50.0 * low, 0.0, 0.0));
        let sway = |part: f32| {
            vec3(
                0.0,
                0.05 * (part * TAU).cos() - 0.05,
                0.1 * (part * TAU).sin(),
            )
        };
        let fire = |part| {
            let kick = swell(0.14, 0.14, part) * self.recoil;
            moved(vec3(-2.0, 0.0, 0.6) * kick, turn(-11.0 * kick, 0.0, 0.0))
        };
        let reload = |part| {
            let (raised, away) = (swell(0.2, 0.8, part), (PI * ease(0.15, 0.8, part)).sin());
            let turned = turn(-24.0 * raised, 14.0 * raised, 28.0 * raised);
            self.held(vec3(-1.5, 1.0, 1.5) * raised, turned, |at| {
                at + vec3(-4.0, 1.0, -11.0) * away
            })
        };
        let mut rig = Rig {
            bones: BONES.clone(),
            ..Rig::default()
        };
        #[rustfmt::skip]
        let sequences = [
            ("idle01", "IDLE", animate(3.0, |part| moved(sway(part), Quat::IDENTITY))),
            ("draw", "DRAW", animate(0.5, |part| lowered(ease(1.0, 0.0, part)))),
            ("holster", "HOLSTER", animate(0.3, |part| lowered(ease(0.0, 1.0, part)))),
            ("fire01", "PRIMARYATTACK", animate(0.35, fire)),
            ("fire02", "SECONDARYATTACK", animate(0.35, fire)),
            ("reload", "RELOAD", animate(1.4, reload)),
        ];
        for (name, activity, animation) in sequences {
            let cells = vec![rig.add_animation(animation)];
            let sequence = rig.add_sequence(name, &format!("ACT_VM_{activity}"), cells);
            (sequence.flags).set(AnimationFlags::LOOPING, activity == "IDLE");
        }
        let hand = RIGHT.arm[2];
        self.model(
            self.paths.view,
            rig,
            hand,
            BONES[hand].rest * hand_on_grip(RIGHT).inverse(),
        )
    }
}
