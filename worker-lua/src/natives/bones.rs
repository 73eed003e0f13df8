//! Bones, and the attachments and hitboxes on them. An entity without a model returns nothing.

use game::entities::Pose;
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};
use studio::{Manipulation, Model};

use super::Library;
use super::entity::{handle, push_vector};
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.bone_count", |call| of_model(call, |call, it| call.push_number(it.bones.len() as u32))),
    ("engine.find_bone", |call| of_model(call, |call, it| push_place(call, it.bone(&call.text(2)?)))),
    ("engine.about_bone", |call| of_model(call, about_bone)),
    ("engine.bone_matrix", |call| bone(call)?.map_or(Ok(()), |it| push_rows(call, it))),
    ("engine.bone_place", |call| bone(call)?.map_or(Ok(()), |it| push_pose(call, it))),
    ("engine.set_bone_matrix", set_matrix),
    ("engine.manipulation", manipulation),
    ("engine.manipulate", manipulate),
    ("engine.is_manipulated", |call| { let it = call.game.playing(handle(call)?).is_some_and(|it| !it.manipulations.is_empty()); call.push_bool(it) }),
    ("engine.invalidate_bones", |call| { call.game.animator_mut(handle(call)?); Ok(()) }),
    ("engine.watch_bones", |call| { call.game.watch_bones(handle(call)?, call.is_true(2)); Ok(()) }),
    ("engine.hold_bones", |call| { call.game.hold_bones(handle(call)?, call.is_true(2)); Ok(()) }),
    ("engine.next_unheard", |call| call.game.next_unheard(handle(call)?).map_or(Ok(()), |it| call.push_number(it.0))),
    ("engine.hang", |call| { call.game.hang(handle(call)?); Ok(()) }),
    ("engine.attachment_names", |call| of_model(call, |call, it| it.attachments.iter().try_for_each(|it| call.push_text(&it.name)))),
    ("engine.find_attachment", |call| of_model(call, |call, it| call.push_number(it.attachment(&call.text(2)?).map_or(0, |it| it as u32 + 1)))),
    ("engine.attachment", attachment),
    ("engine.hitbox_set_count", |call| of_model(call, |call, it| call.push_number(it.hitbox_sets.len() as u32))),
    ("engine.about_hitbox_set", |call| of_model(call, about_hitbox_set)),
    ("engine.about_hitbox", |call| of_model(call, about_hitbox)),
];

/// Answers from the model of the entity that is the first argument.
pub(super) fn of_model(
    call: &mut Call<'_>,
    answer: impl FnOnce(&Call<'_>, &Model) -> Outcome,
) -> Outcome {
    let handle = handle(call)?;
    call.game.playing(handle);
    (call.game.model_of(handle)).map_or(Ok(()), |model| answer(call, model))
}

/// An argument that is a place in a list. A negative one is in none.
pub(super) fn place(call: &Call<'_>, index: i32) -> Outcome<usize> {
    let number = call.number(index)?;
    Ok(if number >= 0.0 {
        number as usize
    } else {
        usize::MAX
    })
}

pub(super) fn push_place(call: &Call<'_>, place: Option<usize>) -> Outcome {
    place.map_or(Ok(()), |it| call.push_number(it as u32))
}

/// Three rows of four.
pub(super) fn push_rows(call: &Call<'_>, matrix: Affine3A) -> Outcome {
    let columns = matrix.to_cols_array_2d();
    (0..3).try_for_each(|row| call.push_floats(columns.map(|it| it[row])))
}

/// A position and angles, whatever the scale.
fn push_pose(call: &Call<'_>, matrix: Affine3A) -> Outcome {
    let forward = matrix.x_axis.normalize_or(Vec3A::X);
    let left = matrix.y_axis.reject_from_normalized(forward);
    let left = left.normalize_or(forward.any_orthonormal_vector());
    let pose = Pose {
        origin: matrix.translation.into(),
        rotation: Quat::from_mat3a(&Mat3A::from_cols(forward, left, forward.cross(left))),
    };
    push_vector(call, pose.origin).and(push_vector(call, pose.angles()))
}

/// `(handle, bone)`: returns its name, parent, flags, contents, surface and length.
fn about_bone(call: &Call<'_>, model: &Model) -> Outcome {
    let number = place(call, 2)?;
    let Some(bone) = model.bones.get(number) else {
        return Ok(());
    };
    call.push_text(&bone.name)?;
    call.push_number(bone.parent.map_or(-1, |it| it as i32))?;
    call.push_number(bone.flags)?;
    call.push_number(bone.contents)?;
    call.push_text(&bone.surface_property)?;
    call.push_number(model.mdl().bones[number].rest_pose().position.length())
}

fn bone(call: &mut Call<'_>) -> Outcome<Option<Affine3A>> {
    let (handle, bone) = (handle(call)?, place(call, 2)?);
    Ok((call.game.bones_of(handle)).and_then(|it| it.bone_to_world(bone)))
}

/// `(handle, bone, three rows of four)`.
fn set_matrix(call: &mut Call<'_>) -> Outcome {
    let rows: [f32; 12] = call.floats(3)?;
    let columns = std::array::from_fn(|at| rows[at % 3 * 4 + at / 3]);
    (call.game).set_bone(
        handle(call)?,
        place(call, 2)?,
        Affine3A::from_cols_array(&columns),
    );
    Ok(())
}

fn present_manipulation(call: &mut Call<'_>) -> Outcome<Manipulation> {
    let (handle, bone) = (handle(call)?, place(call, 2)?);
    Ok((call.game.playing(handle)).map_or(Manipulation::NONE, |it| it.manipulation(bone)))
}

/// `(handle, bone, part)`, where parts 0 to 3 are the position, the angles, the scale and the jiggle.
fn manipulation(call: &mut Call<'_>) -> Outcome {
    let it = present_manipulation(call)?;
    let jiggle = Vec3::X * it.jiggles.map_or(0.0, |it| if it { 1.0 } else { 2.0 });
    push_vector(
        call,
        call.choice(3, 0, &[it.position, it.angles, it.scale, jiggle])?,
    )
}

/// `(handle, bone, part, x, y, z)`. Outfits reset every bone in every frame, which costs no pose.
fn manipulate(call: &mut Call<'_>) -> Outcome {
    let (before, value, bone) = (
        present_manipulation(call)?,
        call.vector(4)?,
        place(call, 2)?,
    );
    let mut change = before;
    match call.byte(3)? {
        0 => change.position = value,
        1 => change.angles = value,
        2 => change.scale = value,
        _ => change.jiggles = (value.x != 0.0).then_some(value.x == 1.0),
    }
    if change != before
        && let Some(animator) = call.game.animator_mut(handle(call)?)
    {
        animator.manipulate(bone, change);
    }
    Ok(())
}

/// `(handle, number)`: returns its position, its angles and its bone.
fn attachment(call: &mut Call<'_>) -> Outcome {
    let (handle, index) = (handle(call)?, place(call, 2)?.wrapping_sub(1));
    let found = (call.game.bones_of(handle))
        .and_then(|it| Some((it.attachment(index)?, it.model().attachments[index].bone)));
    found.map_or(Ok(()), |(matrix, bone)| {
        push_pose(call, matrix).and(call.push_number(bone as u32))
    })
}

/// `(handle, set)`: returns its name and its number of hitboxes.
fn about_hitbox_set(call: &Call<'_>, model: &Model) -> Outcome {
    (model.hitbox_sets.get(place(call, 2)?)).map_or(Ok(()), |it| {
        (call.push_text(&it.name)).and(call.push_number(it.hitboxes.len() as u32))
    })
}

/// `(handle, hitbox, set)`: returns its bone, its group and its corners.
fn about_hitbox(call: &Call<'_>, model: &Model) -> Outcome {
    let (hitbox, set) = (place(call, 2)?, model.hitbox_sets.get(place(call, 3)?));
    let Some(hitbox) = set.and_then(|it| it.hitboxes.get(hitbox)) else {
        return Ok(());
    };
    call.push_number(hitbox.bone as u32)?;
    call.push_number(hitbox.group)?;
    push_vector(call, hitbox.mins).and(push_vector(call, hitbox.maxs))
}
