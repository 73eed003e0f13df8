//! Faces: flex controllers and eyes.

use glam::Vec3;
use studio::Model;

use super::Library;
use super::bones::{of_model, place, push_place};
use super::entity::handle;
use super::sequences::{change, of_animator};
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.flex_count", |call| of_model(call, |call, it| call.push_number(it.face.controllers.len() as u32))),
    ("engine.find_flex", |call| of_model(call, find)),
    ("engine.about_flex", |call| of_model(call, about)),
    ("engine.flex_weight", |call| of_animator(call, |call, it| it.flexes.get(place(call, 2)?).map_or(Ok(()), |&it| call.push_number(it)))),
    ("engine.set_flex_weight", set_weight),
    ("engine.flex_scale", |call| of_animator(call, |call, it| call.push_number(it.flex_scale))),
    ("engine.set_flex_scale", |call| { let [scale] = call.floats(2)?; change(call, |it| it.flex_scale = scale) }),
    ("engine.set_eye_target", set_eye_target),
];

/// `(handle, name)`: the controller of that name, or else the first whose name starts so.
fn find(call: &Call<'_>, model: &Model) -> Outcome {
    let (name, all) = (call.text(2)?, &model.face.controllers);
    let by_start = || all.iter().position(|it| it.name.starts_with(&*name));
    push_place(
        call,
        all.iter().position(|it| it.name == name).or_else(by_start),
    )
}

/// `(handle, flex)`: returns its name, its group and its range.
fn about(call: &Call<'_>, model: &Model) -> Outcome {
    (model.face.controllers.get(place(call, 2)?)).map_or(Ok(()), |it| {
        call.push_text(&it.name)?;
        call.push_text(&it.group)?;
        call.push_floats([it.min, it.max])
    })
}

/// `(handle, flex, weight)`.
fn set_weight(call: &mut Call<'_>) -> Outcome {
    let (flex, [weight]) = (place(call, 2)?, call.floats(3)?);
    let before = (call.game.playing(handle(call)?)).and_then(|it| it.flexes.get(flex).copied());
    match before.is_some_and(|it| it != weight) {
        true => change(call, |it| it.flexes[flex] = weight),
        false => Ok(()),
    }
}

/// `(handle, is relative to the eyes, x, y, z)`. All zeros look straight ahead.
fn set_eye_target(call: &mut Call<'_>) -> Outcome {
    let target = Some(call.vector(3)?).filter(|&it| it != Vec3::ZERO);
    let targets = if call.is_true(2) {
        (target, None)
    } else {
        (None, target)
    };
    change(call, |it| (it.local_view_target, it.view_target) = targets)
}
