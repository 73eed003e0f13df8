//! The events that sequences pass: scripts hear of them first, and sounds are played.

use studio::Event;

use super::AnimationCue;
use crate::{EntityHandle, Game, Scripts};

/// In one frame.
const EVENT_LIMIT: usize = 256;
/// The events that models know by a number below this are the server's, but for those of weapons.
const FIRST_CLIENT_EVENT: i32 = 5000;
const PLAY_SOUND: i32 = 5004;

#[derive(Debug, Clone, PartialEq)]
pub struct AnimationEvent {
    pub entity: EntityHandle,
    pub event: Event,
}

pub(super) fn collector(
    events: &mut Vec<AnimationEvent>,
    entity: EntityHandle,
) -> impl FnMut(&Event) {
    move |event| {
        let is_ours = !event.name.is_empty() || !(1000..FIRST_CLIENT_EVENT).contains(&event.number);
        if is_ours && events.len() < EVENT_LIMIT {
            events.push(AnimationEvent {
                entity,
                event: event.clone(),
            });
        }
    }
}

impl Game {
    /// Those of this frame that no script has swallowed.
    pub fn animation_events(&self) -> &[AnimationEvent] {
        self.level.as_ref().map_or(&[], |it| &it.animations.events)
    }

    /// Keeps the engine from acting on the event or action that scripts are being told of.
    pub fn swallow_animation_event(&mut self) {
        self.animations()
            .into_iter()
            .for_each(|it| it.is_swallowed = true);
    }

    /// Says whether the engine is still to act.
    pub(super) fn offer(&mut self, cue: AnimationCue, scripts: &mut impl Scripts) -> bool {
        self.animations()
            .into_iter()
            .for_each(|it| it.is_swallowed = false);
        self.cue_animation(cue, scripts);
        self.animations().is_some_and(|it| !it.is_swallowed)
    }

    /// Plays an entity's main sequence on, for a script that does so itself.
    pub fn advance_animation(&mut self, handle: EntityHandle, seconds: f32) -> Option<()> {
        self.animator_mut(handle)?;
        let animations = self.animations()?;
        let animator = &mut animations.states.get_mut(handle)?.animator;
        let model = animator.model().clone();
        let cycles = model.cycles_per_second(animator.base.sequence, animator.parameters());
        let mut on_event = collector(&mut animations.late_events, handle);
        animator
            .base
            .step(&model, cycles * animator.base.rate * seconds, &mut on_event);
        Some(())
    }

    pub(super) fn tell_events(&mut self, scripts: &mut impl Scripts) -> Option<()> {
        let mut events = std::mem::take(&mut self.animations()?.events);
        events.retain(|fired| {
            let is_kept = self.offer(AnimationCue::Event(fired), scripts);
            let Event {
                number,
                name,
                options,
                ..
            } = &fired.event;
            let is_sound = &**name == "AE_CL_PLAYSOUND" || name.is_empty() && *number == PLAY_SOUND;
            if let Some(entity) = self.entity(fired.entity).filter(|_| is_kept && is_sound) {
                self.emit_sound(options, Some(fired.entity), entity.origin);
            }
            is_kept
        });
        self.animations()?.events = events;
        Some(())
    }
}
