//! Hitboxes, and rays against them.

use formats::mdl;
use glam::{Vec3, Vec3A};

use crate::Animator;
use crate::sequence::finite;

#[derive(Debug, Clone)]
pub struct HitboxSet {
    pub name: String,
    pub hitboxes: Vec<Hitbox>,
}

#[derive(Debug, Clone, Copy)]
pub struct Hitbox {
    pub bone: usize,
    /// 1 is the head, 2 the chest, and so on.
    pub group: i32,
    /// In the bone's space.
    pub mins: Vec3,
    pub maxs: Vec3,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct HitboxHit {
    /// 0 for a ray that starts inside.
    pub fraction: f32,
    pub normal: Vec3,
    pub hitbox: usize,
    pub group: i32,
    pub bone: usize,
}

impl HitboxSet {
    pub(crate) fn new(set: &mdl::HitboxSet) -> Self {
        let hitbox = |it: &mdl::Hitbox| Hitbox {
            bone: it.bone,
            group: it.raw.group,
            mins: it.raw.mins.map(finite).into(),
            maxs: it.raw.maxs.map(finite).into(),
        };
        Self {
            name: set.name.to_string(),
            hitboxes: set.hitboxes.iter().map(hitbox).collect(),
        }
    }
}

impl Hitbox {
    /// How far along `way` a ray from `start` enters, and the normal there; all in the bone's space.
    fn enter(&self, start: Vec3, way: Vec3) -> Option<(f32, Vec3)> {
        let (mut entry, mut exit, mut normal) = (0.0, 1.0_f32, -way);
        for axis in 0..3 {
            let [a, b] = [self.mins, self.maxs].map(|side| (side[axis] - start[axis]) / way[axis]);
            if a.min(b) > entry {
                (entry, normal) = (a.min(b), Vec3::AXES[axis] * -way[axis].signum());
            }
            exit = exit.min(a.max(b));
        }
        (entry <= exit && start.is_finite() && way.is_finite()).then_some((entry, normal))
    }
}

impl Animator {
    /// The first hitbox of a set that a ray through the world meets, as last posed.
    pub fn trace(&self, set: usize, start: Vec3, end: Vec3) -> Option<HitboxHit> {
        let hitboxes = self.model.hitbox_sets.get(set)?.hitboxes.iter();
        let hits = hitboxes.enumerate().filter_map(|(hitbox, about)| {
            let to_bone = self.bone_to_world(about.bone)?.inverse();
            let (from, way) = (
                to_bone.transform_point3(start),
                to_bone.transform_vector3(end - start),
            );
            let (fraction, normal) = about.enter(from, way)?;
            let normal = to_bone.matrix3.transpose() * Vec3A::from(normal);
            Some(HitboxHit {
                fraction,
                normal: normal.normalize_or_zero().into(),
                hitbox,
                group: about.group,
                bone: about.bone,
            })
        });
        hits.min_by(|a, b| a.fraction.total_cmp(&b.fraction))
    }
}
