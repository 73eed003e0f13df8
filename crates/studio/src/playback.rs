//! Playing: cycles that advance, the events that they pass, and one sequence fading into the next.

use formats::mdl::AnimationFlags;

use crate::joint::{ease, unit};
use crate::sequence::finite;
use crate::{Animator, Event, Model};

/// How many sequences can play over the main one.
pub const LAYERS: usize = 16;
pub(crate) const FADE_LIMIT: usize = 4;

/// A sequence being played.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layer {
    pub sequence: usize,
    /// From 0 to 1.
    pub cycle: f32,
    pub rate: f32,
    /// 0 turns the layer off.
    pub weight: f32,
    /// Whether it loops, if not as its sequence does.
    pub looping: Option<bool>,
    /// It turns itself off at its end, as a gesture does.
    pub is_once: bool,
}

impl Layer {
    pub const OFF: Self = Self {
        weight: 0.0,
        ..Self::new(0)
    };

    pub const fn new(sequence: usize) -> Self {
        Self {
            sequence,
            cycle: 0.0,
            rate: 1.0,
            weight: 1.0,
            looping: None,
            is_once: false,
        }
    }

    fn loops(&self, model: &Model) -> bool {
        let by_sequence = || {
            model
                .sequences
                .get(self.sequence)
                .is_some_and(|it| it.looping())
        };
        self.looping.unwrap_or_else(by_sequence)
    }

    /// Moves by some cycles, and tells of each event that is passed on the way forwards.
    pub fn step(&mut self, model: &Model, cycles: f32, on_event: &mut dyn FnMut(&Event)) {
        let (from, loops) = (unit(self.cycle), self.loops(model));
        let to = from + finite(cycles);
        let events = model.sequences.get(self.sequence).map(|it| &it.events[..]);
        for event in events.unwrap_or_default() {
            let is_at_end = !loops && from < 1.0 && to >= 1.0 && event.cycle >= 1.0;
            let is_next_time = loops && event.cycle + 1.0 < to;
            if from < 1.0 && (from..to).contains(&event.cycle) || is_at_end || is_next_time {
                on_event(event);
            }
        }
        self.cycle = unit(if loops { to - to.floor() } else { to });
        if self.is_once && to >= 1.0 {
            self.weight = 0.0;
        }
    }

    fn advance(
        &mut self,
        model: &Model,
        parameters: &[f32],
        seconds: f32,
        on_event: &mut dyn FnMut(&Event),
    ) {
        let cycles = match model.cycles_per_second(self.sequence, parameters) {
            // A single frame has no length. As a gesture it is held for a moment.
            0.0 if self.is_once => 10.0,
            cycles => cycles,
        };
        self.step(model, cycles * self.rate * seconds, on_event);
    }

    fn moves(&self, model: &Model, parameters: &[f32]) -> bool {
        let has_way = self.loops(model)
            || if self.rate > 0.0 {
                self.cycle < 1.0
            } else {
                self.cycle > 0.0
            };
        let has_length = self.is_once || model.cycles_per_second(self.sequence, parameters) > 0.0;
        self.weight > 0.0 && self.rate != 0.0 && has_way && has_length
    }
}

/// A sequence that another has replaced.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fade {
    pub layer: Layer,
    /// From 1 down to 0.
    left: f32,
    seconds: f32,
}

impl Animator {
    /// Plays a sequence from its start.
    pub fn play(&mut self, sequence: usize) {
        self.switch(sequence);
        self.base.cycle = 0.0;
    }

    /// Carries on with another sequence at the same cycle, fading from the present one.
    pub fn switch(&mut self, sequence: usize) {
        // A script may overrule the engine's choice in every frame. What was never shown is not
        // faded from.
        if let Some(&Fade {
            layer, left: 1.0, ..
        }) = self.fades.first()
        {
            if layer.sequence == sequence && self.base.sequence != sequence {
                self.base.cycle = layer.cycle;
                self.fades.remove(0);
            }
            self.base.sequence = sequence;
            return;
        }
        let pair = [self.base.sequence, sequence].map(|it| self.model.sequences.get(it));
        match pair {
            [Some(old), Some(new)]
                if self.has_pose() && !new.flags.contains(AnimationFlags::SNAP) =>
            {
                let (layer, seconds) = (self.base, old.fade_out.min(new.fade_in));
                if seconds > 0.0 {
                    self.fades.truncate(FADE_LIMIT - 1);
                    self.fades.insert(
                        0,
                        Fade {
                            layer,
                            left: 1.0,
                            seconds,
                        },
                    );
                }
            }
            _ => self.fades.clear(),
        }
        self.base.sequence = sequence;
    }

    /// Moves all that plays on by `seconds`.
    pub fn advance(&mut self, seconds: f32, mut on_event: impl FnMut(&Event)) {
        self.base
            .advance(&self.model, &self.parameters, seconds, &mut on_event);
        self.advance_layers(u16::MAX, seconds, &mut on_event);
    }

    /// The same for fades, and for the layers whose bits are set, where a server plays the rest.
    pub fn advance_layers(&mut self, which: u16, seconds: f32, on_event: &mut dyn FnMut(&Event)) {
        let (model, parameters) = (&self.model, &self.parameters);
        for (index, layer) in self.layers.iter_mut().enumerate() {
            if layer.weight > 0.0 && which >> index & 1 != 0 {
                layer.advance(model, parameters, seconds, on_event);
            }
        }
        self.fades.retain_mut(|fade| {
            fade.layer.advance(model, parameters, seconds, &mut |_| {});
            fade.left -= seconds.max(0.0) / fade.seconds;
            fade.layer.weight = ease(fade.left);
            fade.left > 0.0
        });
    }

    /// In seconds, at the present pose parameters.
    pub fn duration(&self, sequence: usize) -> f32 {
        finite(
            self.model
                .cycles_per_second(sequence, &self.parameters)
                .recip(),
        )
    }

    /// How fast a sequence walks, at the present pose parameters.
    pub fn ground_speed(&self, sequence: usize) -> f32 {
        let travel = self.model.travel(sequence, &self.parameters, 1.0);
        let distance = travel.map_or(0.0, |it| it.0.length());
        finite(distance * self.model.cycles_per_second(sequence, &self.parameters))
    }

    /// Whether the main sequence has come to an end.
    pub fn is_finished(&self) -> bool {
        self.base.cycle >= 1.0 && !self.base.loops(&self.model)
    }

    /// Whether [`Self::advance`] would change anything.
    pub fn is_playing(&self) -> bool {
        let mut layers = std::iter::once(&self.base).chain(&self.layers);
        !self.fades.is_empty() || layers.any(|it| it.moves(&self.model, &self.parameters))
    }

    /// Whether time changes the pose even while nothing plays.
    pub fn is_restless(&self) -> bool {
        let base = self.model.sequences.get(self.base.sequence);
        let is_clocked = base.is_some_and(|it| it.flags.contains(AnimationFlags::REAL_TIME));
        is_clocked || !self.fades.is_empty() || !self.model.autoplay.is_empty() || self.is_jiggling
    }
}
