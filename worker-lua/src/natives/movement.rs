//! User commands, the move in progress and the player's view.

use anyhow::Result;
use collision::Bounds;
use collision::movement::WaterLevel;
use game::entities::{Entity, Prop, PropType, props};
use game::{EntityHandle, Exchange, Game, MovementCue};
use glam::Vec3;

use super::Library;
use super::entity::handle;
use crate::vm::{Call, Outcome, Vm};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("IsFirstTimePredicted", |call| call.push_bool(call.game.predicted().is_none_or(|it| it.is_first_time))),
    ("UnPredictedCurTime", |call| call.push_number(call.game.unpredicted_time())),
    ("engine.exchanged", |call| { let (get, _) = field(call)?; call.push_number(get(&call.game.exchange)) }),
    ("engine.exchange", exchange),
    ("engine.handle_cue", |call| { call.game.exchange.is_handled = true; Ok(()) }),
    ("engine.command_number", |call| call.push_number(call.game.wire_number(&call.game.exchange.command))),
    ("engine.command_buttons", buttons),
    ("engine.command_keys", keys),
    ("engine.neighbours", |call| call.game.neighbours().into_iter().try_for_each(|it| call.push_number(it.0))),
    ("engine.pass_through", |call| { let entity = handle(call)?; call.game.pass_through(entity); Ok(()) }),
    ("engine.own_vehicle", |call| push_own(call, Prop::named("m_hVehicle"))),
    ("engine.own_weapon", |call| push_own(call, props::ACTIVE_WEAPON)),
    ("engine.vehicle_ammo", |call| entity(call)?.raw(AMMO).map(i32::from_scalar).map_or(Ok(()), |it| call.push_number(it))),
    ("engine.jump_power", |call| call.push_number(call.game.movement_settings().jump_power)),
    ("engine.is_wet", |call| call.push_bool(call.game.own_state().is_some_and(|it| it.water_level > WaterLevel::Dry))),
    ("engine.soften_landing", |call| { call.game.exchange.is_landing_soft = true; Ok(()) }),
    ("engine.look", |call| { let angles = call.vector(1)?; call.game.look(angles); Ok(()) }),
    ("engine.aim_of", |call| call.push_floats(call.game.aim_of(entity(call)?).into())),
    ("engine.is_world_clicking", |call| call.push_bool(call.game.world_click().is_some())),
    ("engine.fov_of", |call| call.push_number(call.game.fov_of(entity(call)?))),
    ("engine.glide_fov", |call| { let (player, [fov, seconds]) = (handle(call)?, call.floats(2)?); call.game.set_fov(player, fov, seconds); Ok(()) }),
    ("engine.player_hull", hull),
    ("engine.set_player_hull", set_hull),
    ("engine.punch", punch),
    ("engine.set_punch", set_punch),
    ("engine.punch_view", |call| { let angles = call.vector(1)?; call.game.view_punch(angles); Ok(()) }),
    ("engine.view_entity", |call| call.game.view_entity().map_or(Ok(()), |it| call.push_number(it.0))),
    ("engine.sees_self", |call| call.push_bool(call.game.camera().is_some() && !call.game.is_first_person())),
    ("engine.show_viewer", |call| { call.game.exchange.view.inside = None; Ok(()) }),
    ("engine.seat_eyes", |call| call.push_floats(call.game.seat_eyes(entity(call)?).into())),
];

const AMMO: Prop<i32> = Prop::named("m_nAmmoCount");

type Field = (fn(&Exchange) -> f64, fn(&mut Exchange, f64));

/// Whole numbers wrap, so that a set of bits may come with either sign.
macro_rules! fields {
    ($($($part:ident).+ $([$at:literal])? $(as $whole:ty)?),* $(,)?) => {
        &[$((
            |it| it.$($part).+$([$at])?.into(),
            |it, number| it.$($part).+$([$at])? = number $(as i64 as $whole)? as _,
        )),*]
    };
}

/// In the order of `FIELDS` in user_command.lua.
#[rustfmt::skip]
#[allow(clippy::unnecessary_cast)]
const FIELDS: &[Field] = fields![
    command.angles.x, command.angles.y, command.angles.z,
    command.movement.x, command.movement.y, command.movement.z,
    command.buttons as u32, command.impulse as u8, command.weapon as u16, command.tick as u32,
    command.mouse[0], command.mouse[1], command.wheel,
    data.origin.x, data.origin.y, data.origin.z,
    data.velocity.x, data.velocity.y, data.velocity.z,
    data.angles.x, data.angles.y, data.angles.z,
    data.movement.x, data.movement.y, data.movement.z,
    data.buttons as u32, data.old_buttons as u32, data.max_speed,
    view.origin.x, view.origin.y, view.origin.z,
    view.angles.x, view.angles.y, view.angles.z, view.fov,
    sensitivity, step_seconds,
];

pub(crate) fn cue(vm: &Vm, cue: MovementCue<'_>, game: &mut Game) -> Result<()> {
    match cue {
        MovementCue::Bind(key, bind, down) => vm.fire(game, "on_bind", (bind, down, key.code())),
        MovementCue::Sensitivity(usual) => vm.fire(game, "on_sensitivity", usual),
        MovementCue::Look([x, y]) => vm.fire(game, "on_look", (x, y)),
        MovementCue::Create => vm.fire(game, "on_create_command", ()),
        MovementCue::Begin => vm.fire(game, "on_begin_move", ()),
        MovementCue::Finish(it) => vm.fire(game, "on_finish_move", (it.jumped, it.landed)),
        MovementCue::Moved => vm.fire(game, "on_moved", ()),
        MovementCue::Noclip(is_wanted) => vm.fire(game, "on_noclip", is_wanted),
        MovementCue::Footstep(player, step, sound) => {
            let gait = (step.footing as u8, step.is_walking, step.left_foot);
            let arguments = (player.0, sound, step.volume, gait.0, gait.1, gait.2);
            vm.fire(game, "on_footstep", arguments)
        }
        MovementCue::View => vm.fire(game, "on_view", ()),
    }
}

fn field(call: &Call<'_>) -> Outcome<Field> {
    call.choice(1, 1, FIELDS)
}

/// `(field, number)`. What is no number of a sane size becomes one, but for 32 bits of buttons.
fn exchange(call: &mut Call<'_>) -> Outcome {
    let ((_, set), number) = (field(call)?, call.number(2)?);
    let limit = f64::from(u32::MAX);
    let number = if number.is_nan() { 0.0 } else { number };
    set(&mut call.game.exchange, number.clamp(-limit, limit));
    Ok(())
}

fn entity<'a>(call: &'a Call<'_>) -> Outcome<&'a Entity> {
    let handle = handle(call)?;
    let entity = call.game.entities().and_then(|it| it.get(handle));
    Ok(entity.ok_or("Tried to use a NULL entity!")?)
}

/// The entity that a prop of the player's own names, or nothing.
fn push_own(call: &Call<'_>, prop: Prop<EntityHandle>) -> Outcome {
    let entities = call.game.entities();
    let named = entities.and_then(|it| it.thing(it.own()?.get(prop)));
    named.map_or(Ok(()), |it| call.push_number(it.handle.0))
}

/// Returns those of the running command, or else the last, and of the one before it.
fn buttons(call: &mut Call<'_>) -> Outcome {
    let latest = call.game.latest_command();
    let both = latest.map_or([0; 2], |it| [it.command.buttons, it.old_buttons]);
    both.into_iter().try_for_each(|it| call.push_number(it))
}

/// Returns the keys that went down with the running command, and negated those that went up.
fn keys(call: &mut Call<'_>) -> Outcome {
    let Some(it) = call.game.predicted() else {
        return Ok(());
    };
    let (now, before) = (it.command.keys, it.old_keys);
    for (keys, others, sign) in [(before, now, -1), (now, before, 1)] {
        for key in keys
            .into_iter()
            .filter(|it| *it != 0 && !others.contains(it))
        {
            call.push_number(i32::from(key) * sign)?;
        }
    }
    Ok(())
}

/// `(player, is ducked)`.
fn hull(call: &mut Call<'_>) -> Outcome {
    let hull = game::hulls(entity(call)?)[usize::from(call.is_true(2))];
    call.push_floats(hull.min.into())?;
    call.push_floats(hull.max.into())
}

/// `(player, is ducked, mins…, maxs…)`.
fn set_hull(call: &mut Call<'_>) -> Outcome {
    let (player, is_ducked) = (handle(call)?, call.is_true(2));
    let hull = Bounds::new(call.vector(3)?, call.vector(6)?);
    call.game.set_hull(player, is_ducked, hull);
    Ok(())
}

/// `(is the velocity)`.
fn punch(call: &mut Call<'_>) -> Outcome {
    let both = call
        .game
        .own_state()
        .map(|it| [it.punch, it.punch_velocity]);
    call.push_floats(
        both.map_or(Vec3::ZERO, |it| it[usize::from(call.is_true(1))])
            .into(),
    )
}

/// `(is the velocity, angles…)`.
fn set_punch(call: &mut Call<'_>) -> Outcome {
    let (is_velocity, angles) = (call.is_true(1), call.vector(2)?);
    match call.game.own_state_mut() {
        Some(player) if is_velocity => player.punch_velocity = angles,
        Some(player) => player.punch = angles,
        None => {}
    }
    Ok(())
}
