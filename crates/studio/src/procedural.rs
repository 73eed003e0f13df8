//! Bones that other bones pose: helpers that follow a joint, and pistons that aim at something.

use formats::mdl::{Procedure, raw};
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A, Vec4};

use crate::Model;
use crate::joint::Joint;

const TRIGGER_LIMIT: usize = 32;

/// Where a rule puts its bone in the model's space. `bones` are posed up to that one.
pub(crate) fn pose(
    model: &Model,
    bones: &[Affine3A],
    bone: usize,
    rule: &Procedure,
) -> Option<Affine3A> {
    let parent_of = |bone: usize| {
        model.bones[bone]
            .parent
            .map_or(Affine3A::IDENTITY, |it| bones[it])
    };
    let bend_of = |control: usize| parent_of(control).matrix3.inverse() * bones[control].matrix3;
    let aimed = |rule, at| {
        aim(
            rule,
            bones,
            model.mdl().bones[bone].rest_pose().rotation,
            at,
        )
    };
    Some(match *rule {
        Procedure::AxisBlend(rule) => {
            let axis = bend_of(rule.control as usize).col(rule.axis as usize);
            parent_of(bone) * by_axis(rule, axis).matrix()
        }
        Procedure::RotationBlend { control, triggers } => {
            parent_of(bone) * by_rotation(triggers, rotation_of(bend_of(control)))?.matrix()
        }
        Procedure::AimAtBone(rule) => aimed(rule, bones[rule.target as usize].translation)?,
        Procedure::AimAtAttachment(rule) => {
            let target = model.attachments.get(rule.target as usize)?;
            aimed(rule, (bones[target.bone] * target.to_bone).translation)?
        }
        Procedure::Jiggle(..) => return None,
    })
}

fn rotation_of(matrix: Mat3A) -> Quat {
    let [x, y, z] = [0, 1, 2].map(|axis| matrix.col(axis).normalize());
    Quat::from_mat3a(&Mat3A::from_cols(x, y, z))
}

/// Blends the poses of the three directions that `axis` leans towards.
fn by_axis(rule: &raw::AxisBlend, axis: Vec3A) -> Joint {
    let pose = |i: usize| {
        let side = 2 * i + usize::from(axis[i] < 0.0);
        Joint::stored({ rule.positions }[side], { rule.rotations }[side])
    };
    let [x, y, z] = axis.abs().to_array();
    let level = pose(1).towards(pose(0), x / (x + y).max(f32::MIN_POSITIVE));
    level.towards(pose(2), z / (x + y + z))
}

/// Blends the poses of the triggers that `control` is near, or takes the first.
fn by_rotation(triggers: &[raw::Trigger], control: Quat) -> Option<Joint> {
    let pose = |trigger: &raw::Trigger| Joint::stored(trigger.position, trigger.rotation);
    let (mut total, mut rotation, mut position) = (0.0, Vec4::ZERO, Vec3A::ZERO);
    for trigger in triggers.iter().take(TRIGGER_LIMIT) {
        let nearness = control
            .dot(Quat::from_array(trigger.trigger))
            .abs()
            .min(1.0);
        let weight = (1.0 - 2.0 * nearness.acos() * trigger.inverse_tolerance).max(0.0);
        let (joint, turn) = (pose(trigger), Vec4::from(trigger.rotation));
        rotation += turn
            * if rotation.dot(turn) < 0.0 {
                -weight
            } else {
                weight
            };
        position += joint.position * weight;
        total += weight;
    }
    match total > 0.001 {
        true => Some(Joint::stored((position / total).into(), rotation.into())),
        false => triggers.first().map(pose),
    }
}

/// Points the rule's axis at `target`, rolled to keep its up as near as can be to that at rest.
fn aim(rule: &raw::AimAt, bones: &[Affine3A], rest: Quat, target: Vec3A) -> Option<Affine3A> {
    let parent = bones[rule.parent as usize];
    let position = parent.transform_point3(rule.position.into());
    let way = (Vec3::from(target) - position).try_normalize()?;
    let (axis, up) = (Vec3::from(rule.aim).try_normalize()?, Vec3::from(rule.up));
    let swing = Quat::from_rotation_arc(axis, way);
    let ups = [swing * up, parent.transform_vector3(rest * up)];
    let [is, should] = ups.map(|up| up.reject_from_normalized(way));
    let roll = Quat::from_axis_angle(way, is.cross(should).dot(way).atan2(is.dot(should)));
    Some(Affine3A::from_rotation_translation(roll * swing, position))
}
