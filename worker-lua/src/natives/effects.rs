//! Built-in effects, decals, single particles and particle systems.

use game::{ControlPoint, EffectData, EntityHandle, Mote, MoteId, System};
use glam::Vec3;
use shm_protocol::effects::{Beam, Decal, NAME_LIMIT};
use shm_protocol::scene::MaterialId;

use super::Library;
use super::arguments::said;
use super::entity::{handle, push_vector};
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.play_effect", play_effect),
    ("engine.miss_effect", |call| call.text(1).map(|name| call.game.miss_effect(&name))),
    ("engine.muzzle_light", |call| call.vector(1).map(|at| call.game.muzzle_light(at))),
    ("engine.ring", ring),
    ("engine.bubbles", bubbles),

    ("engine.add_decal_material", |call| call.text(1).and_then(|group| call.text(2).map(|it| call.game.add_decal_material(&group, &it)))),
    ("engine.decal_material", |call| call.game.decal_material(&call.text(1)?).map_or(Ok(()), |it| call.push_text(&it))),
    ("engine.add_decal", add_decal),
    ("engine.remove_decals", remove_decals),

    ("engine.add_mote", add_mote),
    ("engine.mote", mote),
    ("engine.set_mote", set_mote),
    ("engine.set_mote_material", set_mote_material),
    ("engine.count_motes", count_motes),
    ("engine.mote_collisions", mote_collisions),
    ("engine.hide_emitter", hide_emitter),
    ("engine.draw_motes", |call| said(call.game.draw_motes(call.is_true(1).then(|| call.number(1).ok()).flatten().map(|it| it as u32)))),

    ("engine.add_particle_file", |call| call.text(1).map(|path| call.game.scene.effects.add_particle_file(&path))),
    ("engine.burst", burst),
    ("engine.start_system", start_system),
    ("engine.system_state", system_state),
    ("engine.run_system", run_system),
    ("engine.hide_system", hide_system),
    ("engine.destroy_system", |call| call.number(1).map(|it| call.game.destroy_system(it as u32))),
    ("engine.stop_systems", |call| handle(call).map(|it| call.game.stop_systems(it, call.text(3).ok().as_deref(), call.is_true(2)))),
    ("engine.attach_point", attach_point),
    ("engine.place_point", |call| call.vector(3).and_then(|at| edit_point(call, |it| (it.origin, it.anchor) = (at, None)))),
    ("engine.turn_point", |call| call.vector(3).and_then(|to| edit_point(call, |it| it.rotation = collision::rotation(to)))),
    ("engine.parent_point", |call| call.number(3).and_then(|parent| edit_point(call, |it| it.parent = Some(parent as usize)))),
];

/// Of the collisions in a frame, as many as one call can return.
const COLLISION_LIMIT: usize = 1024;
const HIDDEN_LIMIT: usize = 4096;

fn optional_handle(call: &Call<'_>, index: i32) -> Option<EntityHandle> {
    call.number(index).ok().map(|it| EntityHandle(it as u32))
}

/// `(name, entity, origin…, start…, normal…, angles…, scale, magnitude, radius, attachment, flags,
/// colour, kind of damage, hit box)`: returns whether there is such an effect.
fn play_effect(call: &mut Call<'_>) -> Outcome {
    let [scale, magnitude, radius] = call.floats(15)?;
    let data = EffectData {
        entity: optional_handle(call, 2),
        origin: call.vector(3)?,
        start: call.vector(6)?,
        normal: call.vector(9)?,
        angles: call.vector(12)?,
        scale,
        magnitude,
        radius,
        attachment: call.byte(18)?,
        flags: call.number(19)? as i64 as u32,
        color: call.byte(20)?,
        damage_type: call.number(21)? as i64 as u32,
        hit_box: call.number(22)? as u16,
        ..EffectData::default()
    };
    let is_known = call.game.play_effect(&call.text(1)?, &data);
    call.push_bool(is_known)
}

/// `(material, centre…, life, two diameters, width, noise, colour…)`
fn ring(call: &mut Call<'_>) -> Outcome {
    let [life, first, last, width, noise] = call.floats(5)?;
    let beam = Beam {
        material: call.text(1)?.trim_end_matches(".vmt").into(),
        ends: [call.vector(2)?; 2],
        widths: [width; 2],
        colors: [call.color(10)?; 2],
        noise,
        scroll: 0.0,
    };
    call.game.ring(&beam, [first, last].into(), life);
    Ok(())
}

/// `(is a trail, count, the height that they reach, two points…)`
fn bubbles(call: &mut Call<'_>) -> Outcome {
    let ([count, top], ends) = (call.floats(2)?, [call.vector(4)?, call.vector(7)?]);
    call.game.bubbles(ends, call.is_true(1), count as u32, top);
    Ok(())
}

/// `(material, scale, origin…)`
fn add_decal(call: &mut Call<'_>) -> Outcome {
    let (material, [scale], origin) = (call.text(1)?.into(), call.floats(2)?, call.vector(3)?);
    (call.game.scene.effects).add_decal(Decal {
        material,
        origin,
        scale,
    });
    Ok(())
}

/// `(radius, most or 0, centre…)`: returns how many went.
fn remove_decals(call: &mut Call<'_>) -> Outcome {
    let ([radius, most], centre) = (call.floats(1)?, call.vector(3)?);
    let most = if most >= 1.0 {
        most as usize
    } else {
        usize::MAX
    };
    let count = call.game.scene.effects.remove_decals(centre, radius, most);
    call.push_number(count as u32)
}

/// `(material, emitter, is flat, position…)`: returns its id, if there is room.
fn add_mote(call: &mut Call<'_>) -> Outcome {
    let mote = Mote {
        emitter: call.number(2)? as u32,
        is_flat: call.is_true(3),
        ..Mote::new(MaterialId(call.number(1)? as u32), call.vector(4)?)
    };
    (call.game.fleeting.motes.add(mote)).map_or(Ok(()), |id| call.push_number(id.0 as f64))
}

fn found_mote<'a>(call: &'a mut Call<'_>) -> Outcome<Option<&'a mut Mote>> {
    Ok(call.game.fleeting.motes.get(MoteId(call.number(1)? as u64)))
}

/// `(id, field)`. All of a dead one's are zero.
fn mote(call: &mut Call<'_>) -> Outcome {
    let (name, mut numbers) = (call.bytes(2)?, Vec3::ZERO);
    if let Some(field) = found_mote(call)?.and_then(|it| it.field(name)) {
        numbers.as_mut()[..field.len()].copy_from_slice(field);
    }
    push_vector(call, numbers)
}

/// `(id, field, numbers…)`
fn set_mote(call: &mut Call<'_>) -> Outcome {
    let name = call.bytes(2)?;
    let numbers = [3, 4, 5].map(|index| call.floats(index).map_or(0.0, |[it]| it));
    if let Some(field) = found_mote(call)?.and_then(|it| it.field(name)) {
        field.copy_from_slice(&numbers[..field.len()]);
    }
    Ok(())
}

fn set_mote_material(call: &mut Call<'_>) -> Outcome {
    let material = MaterialId(call.number(2)? as u32);
    found_mote(call).map(|found| found.into_iter().for_each(|it| it.material = material))
}

fn count_motes(call: &mut Call<'_>) -> Outcome {
    let emitter = call.number(1)? as u32;
    call.push_number(
        call.game
            .fleeting
            .motes
            .iter()
            .filter(|it| it.emitter == emitter)
            .count() as u32,
    )
}

/// Returns the id of each, and the normal of what it hit.
fn mote_collisions(call: &mut Call<'_>) -> Outcome {
    let mut collisions = call
        .game
        .fleeting
        .motes
        .collisions
        .iter()
        .take(COLLISION_LIMIT);
    collisions.try_for_each(|(id, normal)| {
        call.push_number(id.0 as f64)
            .and(push_vector(call, *normal))
    })
}

fn hide_emitter(call: &mut Call<'_>) -> Outcome {
    let (emitter, is_hidden) = (call.number(1)? as u32, call.is_true(2));
    let hidden = &mut call.game.fleeting.motes.hidden;
    match is_hidden && hidden.len() < HIDDEN_LIMIT {
        true => hidden.insert(emitter),
        false => hidden.remove(&emitter),
    };
    Ok(())
}

/// `(name, two control points…, angles…)`
fn burst(call: &mut Call<'_>) -> Outcome {
    let (points, rotation) = (
        [call.vector(2)?, call.vector(5)?],
        collision::rotation(call.vector(8)?),
    );
    call.game.burst(&call.text(1)?, points, rotation);
    Ok(())
}

/// `(name, owner or nil)`: returns its number.
fn start_system(call: &mut Call<'_>) -> Outcome {
    let (name, owner) = (call.text(1)?, optional_handle(call, 2));
    let name = &name[..name.floor_char_boundary(NAME_LIMIT)];
    let number = call.game.start_system(name, owner, ControlPoint::default());
    call.push_number(number)
}

fn system<'a>(call: &'a mut Call<'_>) -> Outcome<Option<&'a mut System>> {
    let number = call.number(1)? as u32;
    Ok(call.game.fleeting.systems.all.get_mut(&number))
}

/// Returns whether it emits, and its highest control point. Nothing once it is gone.
fn system_state(call: &mut Call<'_>) -> Outcome {
    let state = system(call)?.map(|it| (it.is_emitting, it.highest_point() as u32));
    state.map_or(Ok(()), |(emits, highest)| {
        call.push_bool(emits).and(call.push_number(highest))
    })
}

/// `(system, emits, loses its particles)`
fn run_system(call: &mut Call<'_>) -> Outcome {
    let emits = call.is_true(2);
    system(call)?
        .into_iter()
        .for_each(|it| it.is_emitting = emits);
    if call.is_true(3) {
        call.game.clear_system(call.number(1)? as u32);
    }
    Ok(())
}

fn hide_system(call: &mut Call<'_>) -> Outcome {
    let is_hidden = call.is_true(2);
    system(call).map(|found| found.into_iter().for_each(|it| it.is_hidden = is_hidden))
}

/// The first two arguments are the system and the point's number.
fn edit_point(call: &mut Call<'_>, edit: impl FnOnce(&mut ControlPoint)) -> Outcome {
    let number = call.number(2)? as usize;
    system(call).map(|found| found.and_then(|it| it.point(number)).map_or((), edit))
}

/// `(system, point, entity, how it is attached, attachment, offset…)`
fn attach_point(call: &mut Call<'_>) -> Outcome {
    let (entity, how) = (EntityHandle(call.number(3)? as u32), call.number(4)? as u32);
    let point = call
        .game
        .control_point(entity, how, call.byte(5)?, call.vector(6)?);
    edit_point(call, |it| *it = point)
}
