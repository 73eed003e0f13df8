//! Entities' props by name, their networked variables, and their models.

use game::entities::{Key, Prop, PropType, Text, props};
use game::{EntityHandle, Variables};
use glam::Vec3;
use shm_protocol::feed::{Scalar, Variable};

use super::Library;
use super::entity::{all, change, entity, handle, push_vector};
use crate::vm::{Call, Outcome};

/// Those with a prop take `(handle, name, element, values…)`.
#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.read_prop", |call| entity(call)?.find(key(call)?).map_or(Ok(()), |it| push_scalar(call, it))),
    ("engine.read_double", |call| call.push_number(entity(call)?.get(Prop::<f64>::of(key(call)?)))),
    ("engine.read_vector", read_vector),
    ("engine.read_text", read_text),
    ("engine.write_int", |call| write(call, Scalar::Int(call.number(4)? as i64))),
    ("engine.write_float", |call| write(call, Scalar::Float(call.number(4)? as f32))),
    ("engine.write_double", |call| write(call, call.number(4)?.into_scalar())),
    ("engine.write_vector", |call| write(call, Scalar::Vector(glam::dvec3(call.number(4)?, call.number(5)?, call.number(6)?).as_vec3()))),
    ("engine.write_text", |call| { let (key, text) = (key(call)?, call.bytes(4)?); change(call, |all, it| all.set_text(it, Prop::of(key), text)) }),
    ("engine.variable", variable),
    ("engine.variable_names", variable_names),
    ("engine.model_of", |call| all(call)?.model_of(entity(call)?).map_or(Ok(()), |it| call.push_text(it))),
    ("engine.set_model", |call| { let name = call.text(2)?; change(call, |all, it| all.set_model(it, &name)) }),
    ("engine.model_facts", model_facts),
    ("engine.included_models", included_models),
    ("engine.body_part", body_part),
    ("engine.select_submodel", select_submodel),
];

/// Of those that are listed for a script.
const LIST_LIMIT: usize = 4096;

fn key(call: &Call<'_>) -> Outcome<Key> {
    Ok(Key::named(&call.text(2)?).at(call.number_or(3, 0.0)? as usize))
}

fn write(call: &mut Call<'_>, value: Scalar) -> Outcome {
    let key = key(call)?;
    change(call, |all, it| all.write(it, key, value))
}

pub(super) fn push_scalar(call: &Call<'_>, value: &Scalar) -> Outcome {
    match value {
        Scalar::Int(number) => call.push_number(*number as f64),
        Scalar::Float(number) => call.push_number(*number),
        Scalar::Vector(vector) => push_vector(call, *vector),
        Scalar::VectorXY(_) => call.push_number(f64::from_scalar(value)),
        Scalar::Text(text) => call.push_bytes(text),
    }
}

fn read_vector(call: &mut Call<'_>) -> Outcome {
    let (entity, key) = (entity(call)?, key(call)?);
    match entity.find(key) {
        Some(Scalar::Vector(whole)) => push_vector(call, *whole),
        _ if key.element() > 0 => push_vector(call, Vec3::ZERO),
        _ => push_vector(call, entity.get(Prop::of(key))),
    }
}

fn read_text(call: &mut Call<'_>) -> Outcome {
    let (entity, prop) = (entity(call)?, Prop::<Text>::of(key(call)?));
    let pooled = all(call)?.name(entity, prop);
    call.push_bytes(pooled.map_or(entity.text(prop), str::as_bytes))
}

fn system(is_second: bool) -> Variables {
    [Variables::Nw, Variables::Nw2][usize::from(is_second)]
}

/// `(handle, is NW2, name)`.
fn variable(call: &mut Call<'_>) -> Outcome {
    let (system, name) = (system(call.is_true(2)), call.text(3)?);
    let held = call.game.networked().zip(entity(call).ok());
    let value = held.and_then(|(all, entity)| all.variable(system, entity.handle, &name));
    value.map_or(Ok(()), |it| push_variable(call, it))
}

/// `(handle, is NW2)`.
fn variable_names(call: &mut Call<'_>) -> Outcome {
    let (handle, system) = (handle(call)?, system(call.is_true(2)));
    let all = call.game.networked().map(|it| it.variables(system, handle));
    (all.iter().flatten().take(LIST_LIMIT)).try_for_each(|it| call.push_text(it.0))
}

/// A plain value, or a type's name and its parts.
pub(super) fn push_variable(call: &Call<'_>, value: &Variable) -> Outcome {
    match *value {
        Variable::Float(float) => call.push_number(float),
        Variable::Int(int) => call.push_number(int),
        Variable::Bool(flag) => call.push_bool(flag),
        Variable::Text(ref text) => call.push_bytes(text),
        Variable::Vector(axes) => call.push_text("Vector").and(push_vector(call, axes)),
        Variable::Angle(axes) => call.push_text("Angle").and(push_vector(call, axes)),
        Variable::Entity(wanted) => {
            let wanted = wanted.map(|(index, serial)| EntityHandle::new(index, serial));
            let handle = wanted.unwrap_or(EntityHandle::NONE);
            call.push_text("Entity").and(call.push_number(handle.0))
        }
    }
}

/// `(handle)`: returns the numbers of its model's skins and body parts, its contents, its hull and
/// the box that it is drawn within. Nothing without a model.
fn model_facts(call: &mut Call<'_>) -> Outcome {
    let Some(model) = call.game.studio_model(entity(call)?) else {
        return Ok(());
    };
    call.push_number(model.skins as u32)?;
    call.push_number(model.body_parts.len() as u32)?;
    call.push_number(model.mdl().header.contents)?;
    let is_stated = model.view_bounds != Default::default();
    let drawn = if is_stated {
        model.view_bounds
    } else {
        model.hull
    };
    let corners = [model.hull.0, model.hull.1, drawn.0, drawn.1];
    corners.into_iter().try_for_each(|it| push_vector(call, it))
}

/// `(handle)`.
fn included_models(call: &mut Call<'_>) -> Outcome {
    let model = call.game.studio_model(entity(call)?);
    let names = model.iter().flat_map(|it| &it.mdl().include_models);
    names.take(LIST_LIMIT).try_for_each(|it| call.push_text(it))
}

/// `(handle, number)`: returns its name, which submodel is shown, and the names of them all.
fn body_part(call: &mut Call<'_>) -> Outcome {
    let (entity, number) = (entity(call)?, call.number(2)?);
    let model = call.game.studio_model(entity).filter(|_| number >= 0.0);
    let Some(part) = (model.as_ref()).and_then(|it| it.body_parts.get(number as usize)) else {
        return Ok(());
    };
    call.push_text(&part.name)?;
    call.push_number(part.selected(entity.get(props::BODY)) as u32)?;
    (part.submodels.iter().take(LIST_LIMIT)).try_for_each(|it| call.push_text(it))
}

/// `(handle, part, submodel)`.
fn select_submodel(call: &mut Call<'_>) -> Outcome {
    let (entity, part, submodel) = (entity(call)?, call.number(2)?, call.number(3)?);
    let model = call.game.studio_model(entity);
    let model = model.filter(|_| part >= 0.0 && submodel >= 0.0);
    let Some(part) = (model.as_ref()).and_then(|it| it.body_parts.get(part as usize)) else {
        return Ok(());
    };
    let body = part.select(entity.get(props::BODY), submodel as usize);
    change(call, |all, it| all.set(it, props::BODY, body))
}
