//! What an entity plays: sequences, layers and pose parameters. Also the cues of animation.

use game::{AnimationCue, AnimationEvent, Game};
use glam::Vec3;
use studio::{Animator, Event, Layer, Model};

use super::Library;
use super::bones::{of_model, place, push_place};
use super::entity::{handle, push_vector};
use crate::vm::{Call, Outcome, Vm};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.sequence_count", |call| of_model(call, |call, it| call.push_number(it.sequences.len() as u32))),
    ("engine.find_sequence", |call| of_model(call, |call, it| push_place(call, it.sequence(&call.text(2)?)))),
    ("engine.select_sequence", |call| of_model(call, |call, it| push_place(call, it.select(&call.text(2)?, call.number(3)? as i64 as u32)))),
    ("engine.sequence_names", |call| of_model(call, |call, it| it.sequences.get(place(call, 2)?).map_or(Ok(()), |it| call.push_text(&it.name).and(call.push_text(&it.activity))))),
    ("engine.about_sequence", |call| of_model(call, about_sequence)),
    ("engine.sequence_duration", |call| of_animator(call, |call, it| call.push_number(it.duration(place(call, 2)?)))),
    ("engine.ground_speed", |call| of_animator(call, |call, it| call.push_number(it.ground_speed(place(call, 2)?)))),
    ("engine.sequence_travel", |call| of_animator(call, travel)),
    ("engine.animation_count", |call| of_model(call, |call, it| call.push_number(it.files().map(|it| it.animations.len()).sum::<usize>() as u32))),
    ("engine.about_animation", |call| of_model(call, about_animation)),
    ("engine.is_activity_in_use", |call| call.push_bool(call.game.models.has_activity(&call.text(1)?))),
    ("engine.set_sequence", |call| { let to = place(call, 2)?; change(call, |it| if to < it.model().sequences.len() && to != it.base.sequence { it.switch(to) }) }),
    ("engine.reset_sequence", reset_sequence),
    ("engine.is_sequence_finished", |call| of_animator(call, |call, it| call.push_bool(it.is_finished()))),
    ("engine.advance_animation", |call| { let [seconds] = call.floats(2)?; call.game.advance_animation(handle(call)?, seconds); Ok(()) }),
    ("engine.play_locally", |call| { call.game.play_locally(handle(call)?); Ok(()) }),
    ("engine.layer", |call| of_animator(call, layer)),
    ("engine.set_layer", set_layer),
    ("engine.start_layer", start_layer),
    ("engine.parameter_count", |call| of_model(call, |call, it| call.push_number(it.parameters.len() as u32))),
    ("engine.find_parameter", |call| of_model(call, |call, it| push_place(call, it.parameter(&call.text(2)?)))),
    ("engine.about_parameter", |call| of_animator(call, about_parameter)),
    ("engine.set_pose_parameter", |call| { let (at, [value]) = (place(call, 2)?, call.floats(3)?); change(call, |it| it.set_parameter(at, value)) }),
    ("engine.clear_parameters", |call| change(call, Animator::clear_parameters)),
    ("engine.controller", |call| of_animator(call, controller)),
    ("engine.set_controller", set_controller),
    ("engine.set_ik", |call| { let is_on = call.is_true(2); change(call, |it| it.uses_ik = is_on) }),
    ("engine.animate_body", move_body),
    ("engine.player_action", |call| { call.game.player_animation_event(handle(call)?, call.number(2)? as u32, call.number(3)? as i32); Ok(()) }),
    ("engine.swallow_animation_event", |call| { call.game.swallow_animation_event(); Ok(()) }),
];

/// The cells of a sequence's grid that scripts are told of.
const MOST_BLENDS: usize = 256;

pub(crate) fn cue(vm: &Vm, cue: AnimationCue<'_>, game: &mut Game) -> anyhow::Result<()> {
    match cue {
        AnimationCue::Player(it, Vec3 { x, y, z }) => {
            vm.fire(game, "on_player_body", (it.0, x, y, z))
        }
        AnimationCue::Action(it, event, data) => {
            vm.fire(game, "on_player_action", (it.0, event, data))
        }
        AnimationCue::Event(AnimationEvent { entity, event }) => {
            let Event {
                number,
                name,
                options,
                ..
            } = event;
            vm.fire(
                game,
                "on_animation_event",
                (entity.0, *number, &**name, &**options),
            )
        }
        AnimationCue::Bones(it) => vm.fire(game, "on_bones", it.0),
    }
}

/// Answers from what the entity that is the first argument plays.
pub(super) fn of_animator(
    call: &mut Call<'_>,
    answer: impl FnOnce(&Call<'_>, &Animator) -> Outcome,
) -> Outcome {
    let handle = handle(call)?;
    call.game.playing(handle);
    (call.game.animator(handle)).map_or(Ok(()), |animator| answer(call, animator))
}

pub(super) fn change(call: &mut Call<'_>, change: impl FnOnce(&mut Animator)) -> Outcome {
    call.game.animator_mut(handle(call)?).map(change);
    Ok(())
}

/// `(handle, sequence)`: returns the numbers that `sequences.lua` names, then its animations.
fn about_sequence(call: &Call<'_>, model: &Model) -> Outcome {
    let Some(sequence) = model.sequences.get(place(call, 2)?) else {
        return Ok(());
    };
    let stored = model.stored_sequence(sequence);
    let (raw, [columns, rows]) = (stored.raw, stored.grid);
    push_vector(call, sequence.bounds.0).and(push_vector(call, sequence.bounds.1))?;
    let numbers: [f64; 13] = [
        raw.activity_weight.into(),
        raw.flags.into(),
        sequence.events.len() as f64,
        raw.blends.count.into(),
        raw.fade_in.into(),
        raw.fade_out.into(),
        raw.entry_node.into(),
        raw.exit_node.into(),
        raw.node_flags.into(),
        raw.last_frame.into(),
        raw.next_sequence.into(),
        raw.pose.into(),
        raw.cycle_pose_parameter.into(),
    ];
    numbers
        .into_iter()
        .try_for_each(|it| call.push_number(it))?;
    let cells = 0..columns.saturating_mul(rows).min(MOST_BLENDS);
    (cells.filter_map(|cell| stored.animation(cell % columns, cell / columns)))
        .try_for_each(|it| call.push_number((model.first_animation(sequence) + it) as u32))
}

/// `(handle, animation)`, counted through all its files: returns its name, rate, flags and frames.
fn about_animation(call: &Call<'_>, model: &Model) -> Outcome {
    let mut all = model.files().flat_map(|it| &it.animations);
    all.nth(place(call, 2)?).map_or(Ok(()), |it| {
        call.push_text(&it.name)?;
        call.push_number(it.raw.fps)?;
        call.push_number(it.raw.flags)
            .and(call.push_number(it.frames))
    })
}

/// `(handle, sequence, cycle)`: returns how far it has gone by then, and its turn.
fn travel(call: &Call<'_>, animator: &Animator) -> Outcome {
    let (sequence, [cycle]) = (place(call, 2)?, call.floats(3)?);
    let found = (animator.model()).travel(sequence, animator.parameters(), cycle);
    found.map_or(Ok(()), |(way, yaw)| {
        push_vector(call, way).and(call.push_number(yaw))
    })
}

/// `(handle, sequence)`. One that loops and already plays goes on, since scripts ask in each frame.
fn reset_sequence(call: &mut Call<'_>) -> Outcome {
    let (handle, sequence) = (handle(call)?, place(call, 2)?);
    let Some(animator) = call.game.animator_mut(handle) else {
        return Ok(());
    };
    match animator.model().sequences.get(sequence) {
        Some(it) if it.looping() && animator.base.sequence == sequence => animator.base.rate = 1.0,
        Some(_) => call.game.play_sequence(handle, sequence),
        None => {}
    }
    Ok(())
}

/// The second argument: a layer, or false for the main sequence.
fn which_layer(call: &Call<'_>) -> Outcome<Option<usize>> {
    call.is_true(2).then(|| place(call, 2)).transpose()
}

/// `(handle, layer)`: returns its sequence, cycle, rate and weight.
fn layer(call: &Call<'_>, animator: &Animator) -> Outcome {
    let layer = which_layer(call)?.map_or(Some(&animator.base), |it| animator.layers.get(it));
    layer.map_or(Ok(()), |it| {
        call.push_floats([it.sequence as f32, it.cycle, it.rate, it.weight])
    })
}

/// `(handle, layer, place among those four from 1, value)`.
fn set_layer(call: &mut Call<'_>) -> Outcome {
    let (which, field, [value]) = (which_layer(call)?, call.byte(3)?, call.floats(4)?);
    change(call, |animator| {
        let model = animator.model().clone();
        let layer = which.map_or(Some(&mut animator.base), |it| animator.layers.get_mut(it));
        let Some(layer) = layer else { return };
        let loops = (model.sequences.get(layer.sequence)).is_some_and(|it| it.looping());
        match field {
            1 => layer.sequence = value as usize,
            2 if loops && !(0.0..=1.0).contains(&value) => layer.cycle = value.rem_euclid(1.0),
            2 => layer.cycle = value.clamp(0.0, 1.0),
            3 => layer.rate = value,
            _ => layer.weight = value.clamp(0.0, 1.0),
        }
    })
}

/// `(handle, layer, sequence, cycle, ends by itself)`.
fn start_layer(call: &mut Call<'_>) -> Outcome {
    let (at, sequence, [cycle]) = (place(call, 2)?, place(call, 3)?, call.floats(4)?);
    let (cycle, is_once) = (cycle.clamp(0.0, 1.0), call.is_true(5));
    change(call, |it| {
        if at < it.layers.len() && sequence < it.model().sequences.len() {
            it.layers[at] = Layer {
                cycle,
                is_once,
                ..Layer::new(sequence)
            };
        }
    })
}

/// `(handle, parameter)`: returns its value from 0 to 1, its range and its name.
fn about_parameter(call: &Call<'_>, animator: &Animator) -> Outcome {
    let at = place(call, 2)?;
    (animator.model().parameters.get(at)).map_or(Ok(()), |it| {
        call.push_floats([it.to_part(animator.parameters()[at]), it.start, it.end])?;
        call.push_text(&it.name)
    })
}

fn controller_range(animator: &Animator, input: usize) -> Option<(f32, f32)> {
    let mut rules = animator.model().mdl().bone_controllers.iter();
    let rule = rules.find(|it| it.input as usize == input && input < animator.controllers.len())?;
    Some((rule.start, rule.end))
}

/// `(handle, input)`.
fn controller(call: &Call<'_>, animator: &Animator) -> Outcome {
    let input = place(call, 2)?;
    let value = controller_range(animator, input)
        .and_then(|(start, end)| Some(start + (end - start) * animator.controllers[input]?));
    call.push_number(value.unwrap_or(0.0))
}

/// `(handle, input, value)`.
fn set_controller(call: &mut Call<'_>) -> Outcome {
    let (input, [value]) = (place(call, 2)?, call.floats(3)?);
    change(call, |it| {
        if let Some((start, end)) = controller_range(it, input).filter(|it| it.0 != it.1) {
            it.controllers[input] = Some(((value - start) / (end - start)).clamp(0.0, 1.0));
        }
    })
}

/// `(handle, sequence or nil)`: returns the speed at which the legs walk.
fn move_body(call: &mut Call<'_>) -> Outcome {
    let (handle, wanted) = (handle(call)?, which_layer(call)?);
    let count = (call.game.playing(handle)).map_or(0, |it| it.model().sequences.len());
    let speed = call.game.move_body(handle, wanted.filter(|&it| it < count));
    call.push_number(speed.unwrap_or(0.0))
}
