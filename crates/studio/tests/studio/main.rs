//! Poses of small written models against figures worked out by hand, and of real ones against a
//! plain evaluator.

mod blends;
mod faces;
mod limbs;
mod playing;
mod real;
mod reference;
mod written;

use glam::Vec3;
use studio::Animator;

/// Where a bone is in the model, freshly posed.
fn place(animator: &mut Animator, bone: usize) -> Vec3 {
    animator.pose(0.0);
    animator.bones()[bone].translation.into()
}

#[track_caller]
fn assert_near(found: Vec3, wanted: [f32; 3]) {
    assert!(
        found.abs_diff_eq(wanted.into(), 0.01),
        "{found} is not {wanted:?}"
    );
}
