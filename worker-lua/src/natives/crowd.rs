//! The few players that the engine's Lua has work for in a frame. Reading all of them is a crowd's largest cost.

use game::EntityHandle;
use game::entities::Prop;

use super::Library;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.eventful_players", eventful_players),
    ("engine.held_scripted_weapons", held_scripted_weapons),
    ("engine.physgun_holders", physgun_holders),
];

const CLASS: Prop<u32> = Prop::named("m_PlayerClass");
const DRIVING: Prop<EntityHandle> = Prop::named("m_Driving");
const BEAM: Prop<EntityHandle> = Prop::named("m_hPhysBeam");
const IS_ON: Prop<bool> = Prop::named("m_bIsOn");
/// Beyond where `physgun.lua` draws an idle gun's glow.
const GLOW_REACH: f32 = 768.0;

/// Those who drive something, and those whose class or driving has changed since the last call.
fn eventful_players(call: &mut Call<'_>) -> Outcome {
    for handle in call.game.players() {
        let Some(player) = call.game.entities().and_then(|all| all.get(handle)) else {
            continue;
        };
        let now = (player.get(CLASS), player.get(DRIVING));
        let before = call.host.entities.followed.entry(handle).replace(now);
        if before != Some(now) || now.1.names_a_thing() {
            call.push_number(handle.0)?;
        }
    }
    Ok(())
}

fn held_scripted_weapons(call: &mut Call<'_>) -> Outcome {
    let (game, all) = (&*call.game, call.game.entities());
    let held = game
        .players()
        .filter_map(|it| all?.get(game.active_weapon(it)?));
    let mut scripted = held.filter(|it| all.is_some_and(|all| all.script_name(it).is_some()));
    scripted.try_for_each(|it| call.push_number(it.handle.0))
}

/// `(whether a hook wants those in sight too)`. Otherwise those whose gun shows a beam or a glow.
fn physgun_holders(call: &mut Call<'_>) -> Outcome {
    let game = &*call.game;
    let Some(all) = game.entities() else {
        return Ok(());
    };
    let (eye, sight) = (
        game.lens().camera.origin,
        call.is_true(1).then(|| game.sight()),
    );
    for player in game.players().filter_map(|it| all.get(it)) {
        let gun = game.active_weapon(player.handle).and_then(|it| all.get(it));
        let Some(gun) = gun.filter(|it| all.class_name(it) == "weapon_physgun") else {
            continue;
        };
        if Some(player.handle) == game.local_player()
            || player.pose().origin.distance(eye) < GLOW_REACH
            || all.thing(gun.get(BEAM)).is_some_and(|it| it.get(IS_ON))
            || (sight.as_ref()).is_some_and(|it| it.sees(game.world_bounds_of(player)))
        {
            call.push_number(player.handle.0)?;
        }
    }
    Ok(())
}
