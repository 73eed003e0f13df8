//! Materials from files and from scripts, and changes to their parameters.
//!
//! Settings cross as triples: 0 for a parameter or else a proxy's number, a key and a value. A
//! proxy's first has no key, and its name for a value.

use draw_list::{built_in, limit};
use formats::vmt;
use shm_protocol::scene::{MaterialId, Recipe};

use super::Library;
use super::arguments::said;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.name_material", name),
    ("engine.read_material", read),
    ("engine.create_material", create),
    ("engine.set_parameter", |call| { let (id, name, value) = (material(call)?, call.text(2)?, call.text(3)?); said(call.game.scene.set_parameter(id, &name, &value)) }),
    ("engine.read_transform", read_transform),
    ("engine.map_material", map_material),
];

/// The first argument.
pub(super) fn material(call: &Call<'_>) -> Outcome<MaterialId> {
    Ok(MaterialId(call.number(1)? as u32))
}

/// `(name)`: returns its id.
fn name(call: &mut Call<'_>) -> Outcome {
    let id = call.game.scene.material(&call.text(1)?);
    call.push_number(
        id.ok_or("the name is too long, or there are too many materials")?
            .0,
    )
}

/// `(name)`: returns its shader and its settings, or nothing if it is missing or broken.
fn read(call: &mut Call<'_>) -> Outcome {
    let name = call.text(1)?;
    let Ok(material) = built_in::choose(&name, call.host.files.vfs.material(&name)) else {
        return Ok(());
    };
    let push = |number: u8, key: &str, value: &str| {
        (call.push_number(number).and(call.push_text(key))).and(call.push_text(value))
    };
    call.push_text(&material.shader)?;
    for (key, value) in material.params.iter().take(limit::PARAMETERS) {
        push(0, key, value)?;
    }
    for (number, (name, settings)) in (1..).zip(material.proxies.iter().take(limit::PROXIES)) {
        push(number, "", name)?;
        for (key, value) in settings.pairs().take(limit::PROXIES) {
            push(number, &key.to_ascii_lowercase(), value)?;
        }
    }
    Ok(())
}

/// `(name, shader, settings…)`: returns its id.
fn create(call: &mut Call<'_>) -> Outcome {
    let mut recipe = Recipe {
        shader: call.text(2)?.into(),
        ..Recipe::default()
    };
    for first in (3..call.argument_count()).step_by(3) {
        let (key, value) = (
            call.text(first + 1)?.into_owned(),
            call.text(first + 2)?.into(),
        );
        match recipe.proxies.last_mut() {
            _ if call.number(first)? == 0.0 => drop(recipe.parameters.insert(key, value)),
            Some((_, settings)) if !key.is_empty() => drop(settings.insert(key, value)),
            _ => recipe.proxies.push((value, Default::default())),
        }
    }
    let MaterialId(id) = said(call.game.scene.create_material(&call.text(1)?, recipe))?;
    call.push_number(id)
}

/// `(text)`: returns the columns of the 2D transform that it describes, if it does.
fn read_transform(call: &mut Call<'_>) -> Outcome {
    let material = vmt::Material {
        params: [(String::new(), call.text(1)?.into())].into(),
        ..Default::default()
    };
    let numbers = material.transform("").map(|it| it.to_cols_array());
    (numbers.into_iter().flatten()).try_for_each(|it| call.push_number(it))
}

/// `(number from 0)`: returns the name of one of the map's materials, or nothing past the last.
fn map_material(call: &mut Call<'_>) -> Outcome {
    let number = call.number(1)? as usize;
    let name = (call.game.surroundings()).and_then(|it| it.bsp().texture_names().get(number));
    name.map_or(Ok(()), |name| call.push_text(name))
}
