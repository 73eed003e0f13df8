//! What the built-in HUD asks of the game, and the notices that it is given.

use game::{Fade, Game, Notice, Shake};
use shm_protocol::feed::ToNet;

use super::Library;
use crate::vm::{Call, Outcome, Vm};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.shake", shake),
    ("engine.fade", fade),
    ("engine.veil", |call| call.game.display.veil().into_iter().flatten().try_for_each(|it| call.push_number(it))),
    ("engine.net_sample", net_sample),
    ("engine.say", say),
    ("engine.set_typing", |call| { call.game.set_typing(call.is_true(1)); Ok(()) }),
];

#[rustfmt::skip]
pub(super) fn announce(vm: &Vm, notice: &Notice, game: &mut Game) -> anyhow::Result<()> {
    const EVENT: &str = "on_notice";
    match notice {
        Notice::Said { player, text, is_for_team, is_dead, line } => vm.fire(game, EVENT, ("said", player.0, &**text, *is_for_team, *is_dead, &**line)),
        Notice::Event(kind, text) => vm.fire(game, EVENT, ("event", &**text, *kind)),
        Notice::Centred(text) => vm.fire(game, EVENT, ("centred", &**text)),
        Notice::Corner(text) => vm.fire(game, EVENT, ("corner", &**text)),
        Notice::Title(it) => {
            let ([red, green, blue, _], [fade_in, fade_out, hold]) = (it.color, it.times);
            vm.fire(game, EVENT, ("title", &*it.text, it.channel, it.at.x, it.at.y, red, green, blue, fade_in, fade_out, hold))
        }
        Notice::Hurt { amount, from } => vm.fire(game, EVENT, ("hurt", *amount, from.x, from.y, from.z)),
        Notice::Killed { victim, attacker, weapon } => vm.fire(game, EVENT, ("killed", victim.0, attacker.map(|it| it.0), &**weapon)),
        Notice::ItemPickedUp(class) => vm.fire(game, EVENT, ("item", &**class)),
        Notice::WeaponPickedUp(weapon) => vm.fire(game, EVENT, ("weapon", weapon.0)),
        Notice::AmmoPickedUp { kind, amount } => vm.fire(game, EVENT, ("ammo", *kind, *amount)),
        Notice::AmmoChanged { kind, counts: [old, new] } => vm.fire(game, EVENT, ("ammo_changed", *kind, *old, *new)),
        Notice::Call(weapon, method, data) => vm.fire(game, EVENT, ("call", weapon.0, &**method, &**data)),
        Notice::Reset => vm.fire(game, EVENT, "reset"),
    }
}

fn shake(call: &mut Call<'_>) -> Outcome {
    let [amplitude, frequency, seconds] = call.floats(1)?;
    (call.game.display).shake(
        0,
        Shake {
            amplitude,
            frequency,
            seconds,
        },
    );
    Ok(())
}

/// `(flags, seconds, seconds held, colour…)`
fn fade(call: &mut Call<'_>) -> Outcome {
    let ([flags, seconds, hold], color) = (call.floats(1)?, call.color(4)?);
    (call.game.display).fade(Fade {
        flags: flags as u16,
        color,
        seconds,
        hold,
        age: 0.0,
    });
    Ok(())
}

/// `(number from 1)`: returns a snapshot's arrival, round trip, ticks and changed entities.
fn net_sample(call: &mut Call<'_>) -> Outcome {
    let sample =
        (call.game.display.net_graph.samples).get((call.number(1)? as usize).wrapping_sub(1));
    let numbers = sample.map(|it| {
        [
            it.arrival.as_secs_f64(),
            it.round_trip.as_secs_f64(),
            it.ticks.into(),
            it.changes.into(),
        ]
    });
    (numbers.into_iter().flatten()).try_for_each(|it| call.push_number(it))
}

/// `(text, is for the team)`. A quote would end the text, and let the rest be taken for commands.
fn say(call: &mut Call<'_>) -> Outcome {
    let text = call
        .text(1)?
        .replace('"', "'")
        .replace(char::is_control, " ");
    let command = if call.is_true(2) { "say_team" } else { "say" };
    (call.game.outbox.net).push(ToNet::Command(format!("{command} \"{text}\"")));
    Ok(())
}
