//! Entities and players, which Lua names by their handles: who they are, and their coming and going.

use std::collections::VecDeque;

use collision::movement::PlayerState;
use game::entities::{Entities, Entity, Kind, Notice, PerEntity, SLOT_LIMIT};
use game::{EntityHandle, Game, Variables};
use glam::Vec3;
use shm_protocol::feed::PlayerInfo;

use super::Library;
use super::entity_props::{push_scalar, push_variable};
use crate::vm::{Call, Outcome, OwnerId};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.copy_entity", copy),
    ("engine.identify", identify),
    ("engine.next_notice", next_notice),
    ("engine.entity_at", |call| push_entity(call, entity_at(call, call.number(1)?))),
    ("engine.local_player", |call| push_entity(call, call.game.local_player())),
    ("engine.players", |call| call.game.players().try_for_each(|player| call.push_number(player.0))),
    ("engine.class_of", |call| call.push_text(all(call)?.class_name(entity(call)?))),
    ("engine.script_of", |call| all(call)?.script_name(entity(call)?).map_or(Ok(()), |it| call.push_text(it))),
    ("engine.server_class", |call| call.push_text(entity(call)?.server_class())),
    ("engine.is_in_class", |call| call.push_bool(entity(call)?.is(&call.text(2)?))),
    ("engine.make_entity", make),
    ("engine.maker_of", |call| call.host.entities.makers.get(handle(call)?).map_or(Ok(()), |it| call.push_number(it.index() as u32))),
    ("engine.discard_entity", |call| change(call, Entities::discard)),
    ("engine.snapshot_tick", |call| call.push_number(call.game.snapshot_tick())),
    ("engine.is_predicting", |call| call.push_bool(all(call)?.is_predicting())),
    ("engine.nick", |call| call.push_text(info(call)?.map_or("unconnected", |info| &info.name))),
    ("engine.user_id", |call| call.push_number(info(call)?.map_or(-1, |info| info.user_id))),
    ("engine.is_bot", |call| call.push_bool(info(call)?.is_some_and(|info| info.is_bot))),
    ("engine.steam_id", steam_id),
];

const GONE: &str = "Tried to use a NULL entity!";

/// Lua keeps copies of what it has read of entities. This finds those that are no longer true.
#[derive(Default)]
pub(crate) struct Mirror {
    /// By index.
    is_copied: Vec<bool>,
    /// The index of this client's player, and their stance when they were copied.
    own: Option<(usize, (PlayerState, Vec3))>,
    /// The script that made each of the client's own. It may have been stopped before Lua noted it.
    makers: PerEntity<OwnerId>,
    /// Each player's class and what they drive, as Lua last heard of them.
    pub followed: PerEntity<Option<(u32, EntityHandle)>>,
    pub notices: VecDeque<(EntityHandle, Notice)>,
}

impl Mirror {
    /// After anything that may have changed the game.
    pub fn follow(&mut self, game: &mut Game, forget: impl Fn(usize)) {
        if let Some(entities) = game.entities_mut() {
            entities.take_touched(|index| self.drop_copy(index, &forget));
        }
        if let Some((index, _)) = self.own.take_if(|it| Some(it.1) != game.own_stance()) {
            self.drop_copy(index, &forget);
        }
    }

    /// A player's eyes also depend on their seat and on the level's settings.
    pub fn begin_cue(&mut self, game: &mut Game, forget: impl Fn(usize)) {
        self.follow(game, &forget);
        let players = game.level().map_or(0, |it| usize::from(it.max_players));
        (1..=players).for_each(|index| self.drop_copy(index, &forget));
    }

    fn drop_copy(&mut self, index: usize, forget: &impl Fn(usize)) {
        if self.is_copied.get_mut(index).is_some_and(std::mem::take) {
            forget(index);
        }
    }
}

fn entity_at(call: &Call<'_>, index: f64) -> Option<EntityHandle> {
    let is_networked = (0.0..game::entities::ENTITY_LIMIT as f64).contains(&index);
    call.game.entity_at(index as usize).filter(|_| is_networked)
}

pub(super) fn handle(call: &Call<'_>) -> Outcome<EntityHandle> {
    let number = call.number(1).map_err(|_| GONE)?;
    Ok(EntityHandle(number as u32))
}

pub(super) fn all<'a>(call: &'a Call<'_>) -> Outcome<&'a Entities> {
    Ok(call.game.entities().ok_or(GONE)?)
}

pub(super) fn all_mut<'a>(call: &'a mut Call<'_>) -> Outcome<&'a mut Entities> {
    Ok(call.game.entities_mut().ok_or(GONE)?)
}

/// The one that the first argument names.
pub(super) fn entity<'a>(call: &'a Call<'_>) -> Outcome<&'a Entity> {
    Ok(all(call)?.get(handle(call)?).ok_or(GONE)?)
}

/// Does something to the same.
pub(super) fn change(
    call: &mut Call<'_>,
    act: impl FnOnce(&mut Entities, EntityHandle),
) -> Outcome {
    let handle = handle(call)?;
    all_mut(call).map(|all| act(all, handle))
}

fn info<'a>(call: &'a Call<'_>) -> Outcome<Option<&'a PlayerInfo>> {
    Ok(call.game.player_info(entity(call)?.handle))
}

pub(super) fn push_entity(call: &Call<'_>, entity: Option<EntityHandle>) -> Outcome {
    entity.map_or(Ok(()), |entity| call.push_number(entity.0))
}

pub(super) fn push_vector(call: &Call<'_>, vector: Vec3) -> Outcome {
    (vector.to_array().into_iter()).try_for_each(|component| call.push_number(component))
}

/// `(class, model)`: returns a handle, or nothing if there are too many.
fn make(call: &mut Call<'_>) -> Outcome {
    let (class, model) = (call.text(1)?, call.text(2)?);
    let made = all_mut(call)?.create(&class, &model);
    if let Some(handle) = made {
        (call.host.entities.makers).insert(handle, call.owners.current());
    }
    push_entity(call, made)
}

/// `(handle)`: returns its index and the name of its metatable, or nothing if it is gone.
fn identify(call: &mut Call<'_>) -> Outcome {
    let Ok(entity) = entity(call) else {
        return Ok(());
    };
    call.push_number(entity.handle.index() as u32)?;
    call.push_text(match entity.kind {
        Kind::Player => "Player",
        Kind::Weapon => "Weapon",
        Kind::Vehicle => "Vehicle",
        Kind::Npc => "NPC",
        Kind::NextBot => "NextBot",
        _ => "Entity",
    })
}

/// `(handle)`: returns what `copy` in entity.lua takes, or nothing if it is gone.
fn copy(call: &mut Call<'_>) -> Outcome {
    let handle = handle(call)?;
    (call.game.entities_mut().into_iter()).for_each(|all| all.attend_to(handle));
    let (Some(state), Ok(entity)) = (call.game.entity(handle), entity(call)) else {
        return Ok(());
    };
    let (mut flags, mut move_type) = (entity.props.player.flags, entity.props.player.move_type);
    let is_dormant = entity.dormant;
    let is_own = Some(handle) == call.game.local_player();
    if let Some(stance @ (own, _)) = call.game.own_stance().filter(|_| is_own) {
        flags = flags & !PlayerState::FLAGS | own.flags();
        move_type = own.move_type as u32;
        call.host.entities.own = Some((handle.index(), stance));
    }
    call.host.entities.is_copied.resize(SLOT_LIMIT, false);
    call.host.entities.is_copied[handle.index()] = true;
    call.push_number(state.health)?;
    call.push_number(state.max_health)?;
    call.push_number(flags)?;
    call.push_number(move_type)?;
    call.push_bool(is_dormant)?;
    let (origin, angles, velocity) = (state.origin, state.angles, state.velocity);
    let vectors = [origin, angles, velocity, state.eyes, state.eye_angles];
    vectors.into_iter().try_for_each(|it| push_vector(call, it))
}

/// Returns a handle, what is to be told of it, and the particulars.
fn next_notice(call: &mut Call<'_>) -> Outcome {
    let Some((handle, notice)) = call.host.entities.notices.pop_front() else {
        return Ok(());
    };
    call.push_number(handle.0)?;
    match notice {
        Notice::Leaving => call.push_text("leaving"),
        Notice::Gone => call.push_text("gone"),
        Notice::Arrived => call.push_text("arrived"),
        Notice::Created => call.push_text("created"),
        Notice::Transmitted(is_on) => call.push_text("transmitted").and(call.push_bool(is_on)),
        Notice::Slot(kind, number, value) => {
            call.push_text("slot")?;
            call.push_text(kind)?;
            call.push_number(number as u32)?;
            push_scalar(call, &value)
        }
        Notice::Variable {
            system,
            name,
            value,
            is_first,
        } => {
            call.push_text("variable")?;
            call.push_bool(system == Variables::Nw2)?;
            call.push_text(&name)?;
            call.push_bool(is_first)?;
            value.map_or(Ok(()), |it| push_variable(call, &it))
        }
    }
}

/// `(handle)`: returns nothing offline.
fn steam_id(call: &mut Call<'_>) -> Outcome {
    let known = call.game.steam_id(entity(call)?.handle);
    known.map_or(Ok(()), |text| call.push_text(&text))
}
