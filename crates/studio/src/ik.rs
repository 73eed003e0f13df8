//! Inverse kinematics: hands that stay on a weapon, locked limbs, and feet on the ground.

use formats::mdl::raw;
use glam::{Affine3A, Quat, Vec3, Vec3A};

use crate::Model;
use crate::clip::Clip;
use crate::joint::{Joint, cyclic_ramp, unit};
use crate::lanes::{self, Four, LANES};
use crate::mixer::listed;
use crate::model::Part;
use crate::sequence::finite;

/// A limb is never quite straight, so that it always knows which way it bends.
const REACH: f32 = 0.9998;
/// The cosine of the steepest slope that a sole lies flat on.
const STEEPEST: f32 = 0.832;
const GOAL_LIMIT: usize = 64;

/// What feet are put on.
pub trait Ground: Sync {
    /// Where a pad of this radius lands on its way between two points, and the normal there.
    fn land(&self, from: Vec3, to: Vec3, radius: f32) -> Option<(Vec3, Vec3)>;
}

/// An arm or a leg.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Chain {
    bones: [usize; 3],
    /// The way that the middle joint points, in the first bone's space.
    pub knee: Option<Vec3A>,
}

impl Chain {
    pub fn new(links: &[raw::IkLink]) -> Option<Self> {
        let links: &[_; 3] = links.first_chunk()?;
        Some(Self {
            bones: links.map(|link| link.bone as usize),
            knee: Vec3A::from(links[0].knee_direction).try_normalize(),
        })
    }

    /// Bends the limb so that its end is at `target`, or as near as it reaches.
    fn solve(&self, model: &Model, pose: &mut [Four], target: Joint) {
        let above = model.in_model(pose, model.bones[self.bones[0]].parent);
        let hip = above * lanes::get(pose, self.bones[0]);
        let knee = model.below(pose, (self.bones[0], hip), self.bones[1]);
        let foot = model.below(pose, (self.bones[1], knee), self.bones[2]);
        let (thigh, shin) = (knee.position - hip.position, foot.position - knee.position);
        let (upper, lower, leg) = (thigh.length(), shin.length(), thigh + shin);

        let wanted = target.position - hip.position;
        let nearest = ((upper - lower).abs() * 1.15).max(upper.min(lower) * 0.15);
        let way = if wanted.length() < nearest {
            leg
        } else {
            wanted
        }
        .normalize();
        let distance = wanted.length().max(nearest).min((upper + lower) * REACH);
        let pointing = match self.knee {
            Some(direction) => hip.rotation * direction,
            None if leg.length() > (upper + lower) * REACH => return,
            None => thigh.reject_from(leg).normalize(),
        };
        let bend = (thigh + pointing * 100.0 * (upper + lower)).reject_from_normalized(way);
        // The law of cosines gives how far along the way the knee is.
        let along = (distance + (upper * upper - lower * lower) / distance) / 2.0;
        let aside = (upper * upper - along * along).max(0.0).sqrt();
        let new_thigh = way * along + bend.normalize() * aside;
        let new_shin = way * distance - new_thigh;
        if !new_shin.is_finite() || upper.min(lower) < 1e-3 {
            return;
        }
        let turn = |from: Vec3A, to: Vec3A| {
            Quat::from_rotation_arc(from.normalize().into(), to.normalize().into())
        };
        let swing = turn(thigh, new_thigh);
        let rotations = [
            swing * hip.rotation,
            turn(swing * shin, new_shin) * swing * knee.rotation,
            target.rotation,
        ];
        let mut known = (model.bones[self.bones[0]].parent, above);
        for (bone, rotation) in self.bones.into_iter().zip(rotations) {
            let parent = match model.bones[bone].parent {
                parent if parent == known.0 => known.1,
                parent => model.in_model(pose, parent),
            };
            let rotation = (parent.rotation.conjugate() * rotation).normalize();
            let local = Joint {
                rotation,
                ..lanes::get(pose, bone)
            };
            lanes::set(pose, bone, local);
            known = (Some(bone), parent * local);
        }
    }
}

impl Model {
    /// Where a bone of a pose is in the model's space.
    pub(crate) fn in_model(&self, pose: &[Four], bone: Option<usize>) -> Joint {
        std::iter::successors(bone, |&bone| self.bones[bone].parent)
            .fold(Joint::IDENTITY, |below, bone| {
                lanes::get(pose, bone) * below
            })
    }

    /// The same, quicker if the bone's parent is the one that is `known`.
    fn below(&self, pose: &[Four], known: (usize, Joint), bone: usize) -> Joint {
        match self.bones[bone].parent == Some(known.0) {
            true => known.1 * lanes::get(pose, bone),
            false => self.in_model(pose, Some(bone)),
        }
    }

    fn chain(&self, index: i32) -> Option<Chain> {
        *self.chains.get(usize::try_from(index).ok()?)?
    }
}

/// Where the end of a chain was before a sequence moved it.
#[derive(Debug)]
pub(crate) struct Lock {
    chain: Chain,
    end: Joint,
    rule: raw::IkLock,
}

impl Lock {
    pub fn new(model: &Model, pose: &[Four], &rule: &raw::IkLock) -> Option<Self> {
        let chain = model.chain(rule.chain)?;
        let end = model.in_model(pose, Some(chain.bones[2]));
        Some(Self { chain, end, rule })
    }

    pub fn restore(&self, model: &Model, pose: &mut [Four]) {
        let bone = self.chain.bones[2];
        let (animated, now) = (lanes::get(pose, bone), model.in_model(pose, Some(bone)));
        let position = (now.position).lerp(self.end.position, unit(self.rule.position_weight));
        self.chain.solve(
            model,
            pose,
            Joint {
                position,
                ..self.end
            },
        );
        let end = lanes::get(pose, bone).towards(animated, unit(self.rule.rotation_weight));
        lanes::set(pose, bone, end);
    }
}

/// What an animation asks of the end of a chain.
#[derive(Debug)]
pub(crate) struct Goal {
    chain: i32,
    weight: f32,
    anchor: Anchor,
    /// The end, relative to the anchor.
    offset: Joint,
}

#[derive(Debug, Clone, Copy)]
enum Anchor {
    /// Or the model itself.
    Bone(Option<usize>),
    Ground {
        floor: f32,
        height: f32,
        radius: f32,
    },
    /// Back to where it is animated.
    Release,
}

/// Adds the rules of a clip that are on at `cycle`. `targets` are its lanes after the bones.
#[inline]
pub(crate) fn collect(
    goals: &mut Vec<Goal>,
    clip: &Clip,
    part: &Part,
    targets: &[Four],
    cycle: f32,
    weight: f32,
) {
    for (index, rule) in clip.rules.iter().enumerate() {
        let has_target = index / LANES < targets.len();
        let anchor = match rule.kind {
            1 if has_target && rule.bone == -1 => Anchor::Bone(None),
            1 if has_target => match listed(&part.bones, rule.bone) {
                None => continue,
                bone => Anchor::Bone(bone),
            },
            3 if has_target => Anchor::Ground {
                floor: rule.floor,
                height: rule.height,
                radius: rule.radius,
            },
            4 if !goals.is_empty() => Anchor::Release,
            _ => continue,
        };
        let (chain, weight) = (rule.chain, weight * cyclic_ramp(rule.ramp, cycle));
        if weight > 0.999 {
            goals.retain(|goal| goal.chain != chain);
        }
        let has_effect =
            !matches!(anchor, Anchor::Release) || goals.iter().any(|it| it.chain == chain);
        if has_effect && weight > 0.001 && goals.len() < GOAL_LIMIT {
            let offset = if has_target {
                lanes::get(targets, index)
            } else {
                Joint::IDENTITY
            };
            goals.push(Goal {
                chain,
                weight,
                anchor,
                offset,
            });
        }
    }
}

/// Moves the end of each chain to its goals, the later ones over the earlier.
pub(crate) fn reach(
    model: &Model,
    pose: &mut [Four],
    goals: &[Goal],
    ground: Option<&dyn Ground>,
    to_world: &Affine3A,
) {
    for (index, first) in goals.iter().enumerate() {
        let is_own = |goal: &&Goal| goal.chain == first.chain;
        let is_new = !goals[..index].iter().any(|goal| is_own(&goal));
        let Some(chain) = model.chain(first.chain).filter(|_| is_new) else {
            continue;
        };
        let animated = model.in_model(pose, Some(chain.bones[2]));
        let target = goals.iter().filter(is_own).fold(animated, |so_far, goal| {
            let wanted = match goal.anchor {
                Anchor::Bone(bone) => Some(model.in_model(pose, bone) * goal.offset),
                Anchor::Ground {
                    floor,
                    height,
                    radius,
                } => ground.and_then(|ground| {
                    let pad = animated * goal.offset.inverse();
                    Some(plant(pad, [floor, height, radius], ground, to_world)? * goal.offset)
                }),
                Anchor::Release => None,
            };
            so_far.towards(wanted.unwrap_or(animated), goal.weight)
        });
        if target != animated {
            chain.solve(model, pose, target);
        }
    }
}

/// Puts the pad under a foot on the ground, if that is within `height` of the animation's floor.
fn plant(
    pad: Joint,
    [floor, height, radius]: [f32; 3],
    ground: &dyn Ground,
    to_world: &Affine3A,
) -> Option<Joint> {
    let at = |z: f32| to_world.transform_point3(Vec3::from(pad.position).with_z(z));
    let (from, to) = (at(floor + height), at(floor - height));
    let is_sane = from.is_finite() && from.distance(to) < 1024.0;
    let (point, normal) =
        is_sane.then(|| ground.land(from, to, finite(radius).clamp(1.0, 16.0)))??;
    let to_model = to_world.inverse();
    let normal = to_model.transform_vector3(normal).try_normalize()?;
    let lean = normal.z.clamp(STEEPEST, 1.0).acos();
    let axis = Vec3::Z.cross(normal).normalize_or(Vec3::X);
    Some(Joint {
        rotation: Quat::from_axis_angle(axis, lean) * pad.rotation,
        position: to_model.transform_point3a(point.into()),
    })
}
