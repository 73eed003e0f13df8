//! Traces, and the surfaces that they meet.

use collision::{Bounds, Contents};
use game::{EntityHandle, Sweep};

use super::Library;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.trace", trace),
    ("engine.point_contents", |call| call.push_number(call.game.space().point_contents(call.vector(1)?).bits())),
    ("engine.surface_data", surface_data),
    ("util.GetSurfaceIndex", |call| { let name = call.text(1)?; call.push_number(call.game.catalog().and_then(|it| it.surface_index(&name)).map_or(-1, i32::from)) }),
];

/// The first of `engine.trace`'s arguments that name entities to pass through.
const FIRST_PASSED: i32 = 17;

/// `(start…, end…, mins…, maxs…, mask, group, ignores the world, ignored entity, entities…)`.
fn trace(call: &mut Call<'_>) -> Outcome {
    let handle = |index| call.number(index).map(|it| EntityHandle(it as u32));
    let passes = (FIRST_PASSED..=call.argument_count()).map(handle);
    let passes = passes.collect::<Outcome<Vec<_>>>()?;
    let (a, b) = (call.vector(7)?, call.vector(10)?);
    let sweep = Sweep {
        start: call.vector(1)?,
        end: call.vector(4)?,
        hull: Bounds::new(a.min(b), a.max(b)),
        mask: Contents::from_bits_retain(call.number(13)? as i64 as u32),
        group: call.byte(14)?,
        meets_world: !call.is_true(15),
        ignore: call.is_true(16).then(|| handle(16)).transpose()?,
        passes: &passes,
    };
    let mut material = String::new();
    let hit = call.game.sweep(&sweep, Some(&mut material));
    match hit.entity {
        Some(entity) => call.push_number(entity.0)?,
        None => call.push_bool(false)?,
    }
    call.push_bool(hit.entity.is_some_and(|it| it.names_a_thing()))?;
    call.push_floats([hit.fraction, hit.fraction_left_solid])?;
    call.push_floats(hit.end.into())?;
    call.push_floats(hit.normal.into())?;
    call.push_bool(hit.start_solid)?;
    call.push_bool(hit.all_solid)?;
    call.push_number(hit.contents.bits())?;
    call.push_number(hit.surface)?;
    call.push_number(hit.surface_flags.bits())?;
    let surface = call.game.surface_property(&hit);
    call.push_number(surface.map_or(0, |it| it.game_material))?;
    call.push_text(&material)?;
    let Some((hitbox, bone)) = hit.hitbox else {
        return Ok(());
    };
    let model = hit.entity.and_then(|it| call.game.model_of(it));
    let solid = model.and_then(|it| it.bones.get(bone)?.solid);
    call.push_number(hit.hit_group)?;
    call.push_floats([hitbox, bone, solid.unwrap_or(0)].map(|it| it as f32))
}

/// `(index)`: returns the values of `SURFACE_FIELDS` in trace.lua, or nothing.
fn surface_data(call: &mut Call<'_>) -> Outcome {
    let index = Some(call.number(1)?).filter(|&it| it >= 0.0);
    let catalog = call.game.catalog().zip(index);
    let Some(it) = catalog.and_then(|(all, at)| all.surfaces.all().get(at as usize)) else {
        return Ok(());
    };
    let (heard, sounds) = (it.acoustics, &it.sounds);
    call.push_text(&it.name)?;
    #[rustfmt::skip]
    call.push_floats([
        it.density, it.thickness, it.elasticity, it.friction, it.dampening, it.jump_factor, it.max_speed_factor,
        it.climbable.into(), it.game_material.into(), heard.reflectivity, heard.hardness, heard.roughness,
        heard.hard_threshold, heard.rough_threshold, heard.hard_min_velocity,
    ])?;
    #[rustfmt::skip]
    let names = [
        &sounds.step_left, &sounds.step_right, &sounds.impact_soft, &sounds.impact_hard, &sounds.scrape_smooth,
        &sounds.scrape_rough, &sounds.bullet_impact, &sounds.roll, &sounds.breaking, &sounds.strain,
    ];
    names.into_iter().try_for_each(|name| call.push_text(name))
}
