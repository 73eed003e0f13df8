//! Weapons, their view models and their bullets, and the cues of all that weapons bring.

use formats::keyvalues::KeyValues;
use game::entities::Kind;
use game::{EntityHandle, Game, WeaponCue};
use glam::{Vec2, Vec3};
use mlua::Variadic;
use weapons::Random;

use super::Library;
use super::entity::{entity, handle, push_entity, push_vector};
use crate::vm::{Call, Outcome, Vm};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.carried_weapons", |call| call.game.carried_weapons(handle(call)?).try_for_each(|it| call.push_number(it.0))),
    ("engine.hold_type", |call| call.push_text(call.game.hold_type(Some(handle(call)?)))),
    ("engine.is_view_model", |call| call.push_bool(call.game.is_view_model(handle(call)?))),
    ("engine.is_creature", |call| call.push_bool(matches!(entity(call)?.kind, Kind::Player | Kind::Npc | Kind::NextBot))),
    ("engine.weapon_script", weapon_script),
    ("engine.precached_model", precached_model),
    ("engine.select_weapon", |call| handle(call).map(|it| call.game.select_weapon(it.index() as u16))),
    ("engine.highlight", |call| { call.game.weapons.highlighted = call.is_true(1).then(|| handle(call).ok()).flatten(); Ok(()) }),
    ("engine.highlighted", |call| push_entity(call, call.game.weapons.highlighted)),
    ("engine.set_deploy_speed", |call| call.optional(1).map(|it| call.game.weapons.deploy_speed = it.map(|[speed]| speed))),
    ("engine.reload", reload),
    ("engine.play_weapon_activity", play_weapon_activity),
    ("engine.play_in_view", |call| { call.game.play_in_view(handle(call)?, call.number(2)? as usize); Ok(()) }),
    ("engine.first_person", |call| push_entity(call, call.game.first_person())),
    ("engine.view_zoom", |call| call.push_number(call.game.view_zoom())),
    ("engine.sway_view_model", sway_view_model),
    ("engine.place_view_model", place_view_model),
    ("engine.muzzle", muzzle),
    ("engine.prediction_seed", |call| call.game.predicted().map_or(Ok(()), |it| call.push_number(it.seed))),
    ("engine.shared_random", shared_random),
    ("engine.scatter", scatter),
];

pub(crate) fn cue(vm: &Vm, cue: WeaponCue<'_>, game: &mut Game) -> anyhow::Result<()> {
    let number = |it: Option<EntityHandle>| it.map(|it| it.0);
    match cue {
        WeaponCue::Frame => vm.fire(game, "on_weapon_frame", ()),
        WeaponCue::Holster { old, new } => vm.fire(game, "on_holster", (number(old), new.0)),
        WeaponCue::Deploy(weapon) => vm.fire(game, "on_deploy", weapon.0),
        WeaponCue::Step(weapon, [held, pressed]) => {
            vm.fire(game, "on_weapon_step", (weapon.0, held, pressed))
        }
        WeaponCue::Command(name) => vm.fire(game, "on_hud_command", name),
        WeaponCue::Notice(notice) => super::hud::announce(vm, notice, game),
        WeaponCue::Bullets(it) => {
            let rest = it
                .spread
                .to_array()
                .into_iter()
                .chain(axes([it.origin, it.direction]));
            let arguments = (
                number(it.shooter),
                it.seed,
                it.tracer,
                it.has_impacts,
                it.count,
                it.ammo,
                Variadic::from_iter(rest),
            );
            vm.fire(game, "on_bullets", arguments)
        }
        WeaponCue::Effect(name, it) => {
            let floats = axes([it.origin, it.start, it.normal, it.angles]).chain([
                it.scale,
                it.magnitude,
                it.radius,
            ]);
            let wholes = [
                it.attachment.into(),
                it.flags as i32,
                it.color.into(),
                it.damage_type as i32,
                it.hit_box.into(),
                it.material.into(),
                it.surface.into(),
            ];
            let numbers = floats.map(f64::from).chain(wholes.map(f64::from));
            vm.fire(
                game,
                "on_effect",
                (name, number(it.entity), Variadic::from_iter(numbers)),
            )
        }
    }
}

fn axes<const N: usize>(vectors: [Vec3; N]) -> impl Iterator<Item = f32> {
    vectors.into_iter().flat_map(|it| it.to_array())
}

/// `(class)`: returns each key and value of its script.
fn weapon_script(call: &mut Call<'_>) -> Outcome {
    const KEY_LIMIT: usize = 64;
    let bytes = (call.game.models.vfs()).read(&format!("scripts/weapons/{}.txt", call.text(1)?));
    let file = bytes.ok().and_then(|it| KeyValues::parse(&it).ok());
    let pairs = file
        .iter()
        .filter_map(|it| it.block("WeaponData"))
        .flat_map(KeyValues::pairs);
    (pairs.take(KEY_LIMIT))
        .try_for_each(|(key, value)| call.push_text(key).and(call.push_text(value)))
}

/// `(index)`: returns its name, which is empty if there is none.
fn precached_model(call: &mut Call<'_>) -> Outcome {
    let index = call.number(1)? as i64 as u16;
    let name = call.game.entities().and_then(|it| it.model_name(index));
    call.push_text(name.unwrap_or_default())
}

/// `(weapon, two sizes of clips, activity)`: returns whether it has begun.
fn reload(call: &mut Call<'_>) -> Outcome {
    let sizes = call.floats(2)?.map(|it| it as i32);
    let has_begun = call.game.reload(handle(call)?, sizes, &call.text(4)?);
    call.push_bool(has_begun)
}

fn play_weapon_activity(call: &mut Call<'_>) -> Outcome {
    call.game
        .play_weapon_activity(handle(call)?, &call.text(2)?);
    Ok(())
}

/// `(scale of bob, scale of sway)`: returns the eyes' place and angles, and the view model's.
fn sway_view_model(call: &mut Call<'_>) -> Outcome {
    let places = call.game.sway_view_model(call.floats(1)?.into());
    (places.into_iter().flatten()).try_for_each(|it| push_vector(call, it))
}

/// `(view model, origin…, angles…, field of view)`
fn place_view_model(call: &mut Call<'_>) -> Outcome {
    let (origin, angles, [fov]) = (call.vector(2)?, call.vector(5)?, call.floats(8)?);
    call.game
        .place_view_model(handle(call)?, origin, angles, fov);
    Ok(())
}

/// `(weapon, attachment or nil)`
fn muzzle(call: &mut Call<'_>) -> Outcome {
    let place = call
        .game
        .muzzle(handle(call)?, call.number_or(2, 1.0)? as u8);
    push_vector(call, place.unwrap_or_default())
}

/// `(name, low, high, extra seed)`. Outside prediction the command's seed is -1.
fn shared_random(call: &mut Call<'_>) -> Outcome {
    let seed = call.game.predicted().map_or(u32::MAX, |it| it.seed);
    let mut random = Random::shared(seed, call.bytes(1)?, call.number(4)? as i32);
    call.push_number(random.between(call.number(2)? as f32, call.number(3)? as f32))
}

/// `(direction…, spread across and up, seed, pellet)`
fn scatter(call: &mut Call<'_>) -> Outcome {
    let (direction, spread) = (
        call.vector(1)?.normalize_or_zero(),
        Vec2::from(call.floats(4)?),
    );
    let (seed, pellet) = (call.number(6)? as u32, call.byte(7)?);
    push_vector(call, weapons::scatter(direction, spread, seed, pellet))
}
