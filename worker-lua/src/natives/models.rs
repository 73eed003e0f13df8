//! Entities as scripts draw them.

use formats::mdl::Mdl;
use glam::Vec4;

use super::Library;
use super::arguments::said;
use super::entity::handle;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.draw_entity", draw),
    ("engine.tint_as_entity", tint),
    ("engine.push_entity_matrix", push_matrix),
    ("engine.leave_to_scripts", |call| { let it = handle(call)?; call.game.entities_mut().into_iter().for_each(|all| all.set_scripted(it, true)); Ok(()) }),
    ("engine.script_players", |call| { call.game.script_players(); Ok(()) }),
    ("engine.list_in_sight", |call| { call.game.scripted_in_sight(&mut call.host.in_sight); call.push_number(call.host.in_sight.len() as u32) }),
    ("engine.in_sight", |call| call.host.in_sight.get(call.number(1)? as usize).map_or(Ok(()), |it| call.push_number(it.1.0))),
    ("engine.is_faded", |call| { let it = tint_of(call)?; call.push_bool(it.is_some_and(|(color, is_additive)| color[3] < u8::MAX || is_additive)) }),
    ("engine.next_entity", next_entity),
    ("engine.drawn_names", drawn_names),
    ("engine.set_lod", set_lod),
    ("engine.load_model", |call| call.push_bool(call.game.models.get(&call.text(1)?).is_some())),
    ("engine.model_materials", model_materials),
];

/// Of a model, and folders for each.
const MOST_MATERIALS: usize = 256;

/// `(handle, has its own colour, player's colour… or nil)`.
fn draw(call: &mut Call<'_>) -> Outcome {
    let entity = handle(call)?;
    let Some(mut instance) = call.game.instance_of(entity) else {
        return Ok(());
    };
    if !call.is_true(2) {
        instance.color = [u8::MAX; 4];
    }
    instance.player_color = call.optional(3)?.map(Into::into).or(instance.player_color);
    (call.host.switches).dress(&mut instance, call.game.scene.state());
    said(call.game.draw_model(entity, instance))
}

fn tint_of(call: &mut Call<'_>) -> Result<Option<([u8; 4], bool)>, String> {
    let entity = handle(call)?;
    Ok(call.game.entities().and_then(|all| all.tint(entity)))
}

/// `(handle)`: sets the modulation to its colour, which its script can then change.
fn tint(call: &mut Call<'_>) -> Outcome {
    if let Some((color, _)) = tint_of(call)? {
        call.game.scene.state().modulation = Vec4::from(color.map(f32::from)) / 255.0;
    }
    Ok(())
}

/// `(handle)`.
fn push_matrix(call: &mut Call<'_>) -> Outcome {
    let own = call
        .game
        .instance_of(handle(call)?)
        .map(|it| it.transform());
    let outer = call.game.scene.state().transform.unwrap_or_default();
    let own = own.filter(|it| it.is_finite()).unwrap_or_default();
    said(call.game.scene.push_matrix(outer * own))
}

/// `(index)`: returns the handle and the index of the next entity after it, if there is one.
fn next_entity(call: &mut Call<'_>) -> Outcome {
    let (after, entities) = (call.number(1)? as usize, call.game.entities());
    let mut later = after.saturating_add(1)..game::entities::SLOT_LIMIT;
    let next = later.find_map(|index| Some(entities?.at(index)?.handle));
    next.map_or(Ok(()), |it| {
        call.push_number(it.0)
            .and(call.push_number(it.index() as u32))
    })
}

/// `(handle)`: returns the name of its model, and those of the materials that override the model's.
fn drawn_names(call: &mut Call<'_>) -> Outcome {
    let (handle, entities) = (handle(call)?, call.game.entities());
    let Some((all, entity)) = entities.and_then(|all| Some((all, all.get(handle)?))) else {
        return Ok(());
    };
    let overrides = all.submaterials(entity).map(|it| it.1);
    let mut names = (all.model_of(entity).or(Some("")).into_iter())
        .chain(all.material_override(entity))
        .chain(overrides);
    names.try_for_each(|name| call.push_text(name))
}

/// `(handle, level)`. A negative one leaves the choice to the renderer.
fn set_lod(call: &mut Call<'_>) -> Outcome {
    let (handle, level) = (handle(call)?, call.number_or(2, -1.0)?);
    if let Some(entities) = call.game.entities_mut() {
        entities.set_lod(handle, (level >= 0.0).then_some(level as u8));
    }
    Ok(())
}

/// `(model)`: returns the names of its materials, without `materials/` and `.vmt`.
fn model_materials(call: &mut Call<'_>) -> Outcome {
    let vfs = &call.host.files.vfs;
    let file = vfs.file(&call.text(1)?);
    let read = file.and_then(|file| runtime::read_in_hand(&file).ok());
    let Some(mdl) = read.as_ref().and_then(|it| Mdl::parse(&it.0).ok()) else {
        return Ok(());
    };
    (0..mdl.materials.len().min(MOST_MATERIALS)).try_for_each(|number| {
        let paths = || mdl.material_paths(number).take(MOST_MATERIALS);
        let path = paths().find(|it| vfs.exists(it)).or_else(|| paths().next());
        let path = path.unwrap_or_default();
        call.push_text(
            path.trim_start_matches("materials/")
                .trim_end_matches(".vmt"),
        )
    })
}
