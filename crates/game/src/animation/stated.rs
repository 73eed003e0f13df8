//! What the server says that an entity plays, how its face looks and how its bones are bent.

use std::array::from_fn;

use glam::{FloatExt, Vec3};
use studio::{Animator, Event, Layer, Manipulation, Model};

use super::track::Track;
use crate::entities::{Entity, Kind, Prop, Values};
use crate::{EntityHandle, Game};

pub(super) const HITBOX_SET: Prop<u32> = Prop::named("m_nHitboxSet");
const SEQUENCE: Prop<u32> = Prop::named("m_nSequence");
const CYCLE: Prop<f32> = Prop::named("m_flCycle");
const RATE: Prop<f32> = Prop::named("m_flPlaybackRate");
/// Each changes when the sequence starts again.
const RESTARTS: [Prop<u32>; 3] = [
    Prop::named("m_nNewSequenceParity"),
    Prop::named("m_nAnimationParity"),
    Prop::named("m_bClientSideFrameReset"),
];
const IS_CLIENT_SIDE: Prop<bool> = Prop::named("m_bClientSideAnimation");
const PARAMETERS: Prop<f32> = Prop::named("m_flPoseParameter");
const CONTROLLERS: Prop<f32> = Prop::named("m_flEncodedController");
const OVERLAY_SEQUENCES: Prop<u32> = Prop::named("m_AnimOverlay.m_nSequence");
const OVERLAY_CYCLES: Prop<f32> = Prop::named("m_AnimOverlay.m_flCycle");
const OVERLAY_WEIGHTS: Prop<f32> = Prop::named("m_AnimOverlay.m_flWeight");
const OVERLAY_ORDERS: Prop<u32> = Prop::named("m_AnimOverlay.m_nOrder");
const FLEXES: Prop<f32> = Prop::named("m_flexWeight");
const BLINKS: Prop<u32> = Prop::named("m_blinktoggle");
const VIEW_TARGETS: [Prop<Vec3>; 2] = [
    Prop::named("OverrideViewTarget"),
    Prop::named("m_viewtarget"),
];
/// Entities of their own hold what tools have done to the bones and to the face.
const MANIPULATORS: [Prop<EntityHandle>; 2] = [
    Prop::named("BoneManipulator"),
    Prop::named("FlexManipulator"),
];

const OVERLAYS: usize = 15;
const PARAMETER_LIMIT: usize = 24;
const BLINK_SECONDS: f32 = 0.2;
/// The server has confirmed a predicted sequence by then, if it ever will.
const ECHO_SECONDS: f64 = 1.0;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Played {
    sequence: usize,
    cycle: f32,
    weight: f32,
}

impl Played {
    /// A looping sequence goes the short way round, and another never runs backwards to its start.
    fn towards(self, next: Self, part: f32, model: &Model) -> Self {
        let (way, sequence) = (next.cycle - self.cycle, model.sequences.get(self.sequence));
        let cycle = match sequence.map(|it| it.looping()) {
            _ if self.sequence != next.sequence => return self,
            Some(true) => (self.cycle + (way - way.round()) * part).rem_euclid(1.0),
            _ if way < -0.5 => self.cycle,
            _ => self.cycle + way * part,
        };
        let weight = self.weight.lerp(next.weight, part);
        Self {
            cycle,
            weight,
            ..self
        }
    }

    fn show(self, layer: &mut Layer, model: &Model, on_event: &mut dyn FnMut(&Event)) {
        if layer.sequence != self.sequence || layer.weight == 0.0 {
            *layer = Layer::new(self.sequence);
        }
        let way = (self.cycle - layer.cycle).rem_euclid(1.0);
        if self.weight > 0.0 && way < 0.5 {
            layer.step(model, way, on_event);
        }
        (layer.cycle, layer.weight) = (self.cycle, self.weight);
    }
}

#[derive(Debug, Default)]
pub(super) struct Stated {
    /// The client advances the main sequence, and not the server.
    is_local: bool,
    /// A script has asked for that.
    is_kept_local: bool,
    /// The main sequence, with the count of its restarts.
    base: Track<(Played, [u32; 3])>,
    shown: Option<(usize, [u32; 3])>,
    overlays: Track<[Played; OVERLAYS]>,
    /// Bits for the layers that those have taken.
    taken: u16,
    parameters: Track<[Option<f32>; PARAMETER_LIMIT]>,
    /// The last values of what is not interpolated.
    rate: Option<f32>,
    controllers: [Option<f32>; 4],
    flexes: Vec<f32>,
    view_target: Option<Vec3>,
    blinks: u32,
    blink_left: f32,
    manipulators: [EntityHandle; 2],
    /// Sequences that were played ahead of the server, and when.
    expected: [Option<(usize, f64)>; 4],
}

/// Keeps `value`, and says whether it is a new one.
fn renew<T: PartialEq + Copy>(kept: &mut T, value: T) -> bool {
    std::mem::replace(kept, value) != value
}

fn present(entity: &Entity, prop: Prop<f32>) -> Option<f32> {
    entity.raw(prop).map(|_| entity.get(prop))
}

impl Stated {
    pub fn expect(&mut self, sequence: usize, time: f64) {
        self.expected.rotate_right(1);
        self.expected[0] = Some((sequence, time));
    }

    pub fn keep_local(&mut self) {
        (self.is_local, self.is_kept_local) = (true, true);
    }

    pub fn is_busy(&self, animator: &Animator) -> bool {
        let is_pending =
            self.base.is_pending() || self.overlays.is_pending() || self.parameters.is_pending();
        let has_own_layer =
            |(at, it): (usize, &Layer)| it.weight > 0.0 && self.taken >> at & 1 == 0;
        let may_play = self.is_local || animator.layers.iter().enumerate().any(has_own_layer);
        is_pending || self.blink_left > 0.0 || may_play && animator.is_playing()
    }

    /// Takes in an entity's props as of `time`, and says whether anything in them is new.
    fn read(&mut self, entity: &Entity, animator: &mut Animator, time: f64) -> bool {
        let mut is_new = self.read_face(entity, animator);
        for (at, kept) in self.controllers.iter_mut().enumerate() {
            let is_used =
                !animator.model().mdl().bone_controllers.is_empty() && entity.kind != Kind::Player;
            if is_used && renew(kept, present(entity, CONTROLLERS.at(at))) {
                (animator.controllers[at], is_new) = (*kept, true);
            }
        }
        self.is_local = matches!(entity.kind, Kind::Player | Kind::ViewModel)
            || entity.get(IS_CLIENT_SIDE)
            || self.is_kept_local;
        if entity.kind == Kind::Player {
            return true;
        }
        if renew(&mut self.rate, present(entity, RATE)) {
            (animator.base.rate, is_new) = (self.rate.unwrap_or(1.0), true);
        }
        let (sequence, restarts) = (
            entity.get(SEQUENCE) as usize,
            RESTARTS.map(|it| entity.get(it)),
        );
        if self.is_local {
            is_new |= self.restart(animator, (sequence, restarts), time);
        } else {
            let base = Played {
                sequence,
                cycle: entity.get(CYCLE),
                weight: 1.0,
            };
            is_new |= self.base.record(time, (base, restarts));
        }
        if !animator.parameters().is_empty() {
            is_new |=
                (self.parameters).record(time, from_fn(|at| present(entity, PARAMETERS.at(at))));
        }
        let mut overlays = [Played::default(); OVERLAYS];
        for (at, weight) in entity.elements(OVERLAY_WEIGHTS).filter(|it| it.1 > 0.0) {
            if let Some(overlay) = overlays.get_mut(entity.get(OVERLAY_ORDERS.at(at)) as usize) {
                let sequence = entity.get(OVERLAY_SEQUENCES.at(at)) as usize;
                *overlay = Played {
                    sequence,
                    cycle: entity.get(OVERLAY_CYCLES.at(at)),
                    weight,
                };
            }
        }
        let has_overlays = entity.raw(OVERLAY_WEIGHTS).is_some();
        is_new | (has_overlays && self.overlays.record(time, overlays))
    }

    /// Prediction writes the sequence and takes it back, which is no reason to play one.
    fn restart(&mut self, animator: &mut Animator, now: (usize, [u32; 3]), time: f64) -> bool {
        let before = self.shown.replace(now);
        let mut recent = (self.expected.iter().flatten()).filter(|it| time - it.1 < ECHO_SECONDS);
        let is_due = match before {
            Some(before) if before == now => false,
            Some(before) if before.1 == now.1 => {
                recent.next().is_none() && now.0 != animator.base.sequence
            }
            _ => !recent.any(|it| it.0 == now.0),
        };
        is_due.then(|| animator.play(now.0)).is_some()
    }

    fn read_face(&mut self, entity: &Entity, animator: &mut Animator) -> bool {
        let (model, mut is_new) = (animator.model().clone(), false);
        self.flexes.resize(animator.flexes.len(), 0.0);
        for (at, part) in entity.elements(FLEXES) {
            if let Some(range) = model.face.controllers.get(at)
                && renew(&mut self.flexes[at], part)
            {
                (animator.flexes[at], is_new) = (range.min.lerp(range.max, part), true);
            }
        }
        let target = (VIEW_TARGETS.iter().map(|&it| entity.get(it))).find(|&it| it != Vec3::ZERO);
        if renew(&mut self.view_target, target) {
            (animator.view_target, is_new) = (target, true);
        }
        if renew(&mut self.blinks, entity.get(BLINKS)) {
            self.blink_left = BLINK_SECONDS;
        }
        is_new || self.blink_left > 0.0 || animator.view_target.is_some()
    }

    /// Brings an animator to the server's time `shown`, and says whether it has changed.
    pub fn advance(
        &mut self,
        animator: &mut Animator,
        shown: f64,
        seconds: f32,
        on_event: &mut dyn FnMut(&Event),
    ) -> bool {
        if !self.is_busy(animator) && !animator.is_restless() {
            return false;
        }
        let model = animator.model().clone();
        if let Some((from, to, part)) = self.parameters.advance(shown) {
            for (at, (about, pair)) in model.parameters.iter().zip(from.iter().zip(to)).enumerate()
            {
                if let (&Some(from), &Some(to)) = pair {
                    let (from, to) = (about.from_part(from), about.from_part(to));
                    let turns = if about.wrap == 0.0 {
                        0.0
                    } else {
                        ((to - from) / about.wrap).round()
                    };
                    animator.set_parameter(at, from.lerp(to - turns * about.wrap, part));
                }
            }
        }
        if let Some((&(from, restarts), &(to, next), part)) = self.base.advance(shown) {
            if renew(&mut self.shown, Some((from.sequence, restarts))) {
                animator.play(from.sequence);
            }
            // A script's own choice of sequence lasts until the server chooses again.
            if animator.base.sequence == from.sequence {
                let played = if restarts == next {
                    from.towards(to, part, &model)
                } else {
                    from
                };
                played.show(&mut animator.base, &model, on_event);
            }
        }
        if let Some((from, to, part)) = self.overlays.advance(shown) {
            for (at, layer) in animator.layers.iter_mut().enumerate().take(OVERLAYS) {
                let played = from[at].towards(to[at], part, &model);
                if played.weight > 0.0 || self.taken >> at & 1 != 0 {
                    played.show(layer, &model, on_event);
                    self.taken = self.taken & !(1 << at) | u16::from(played.weight > 0.0) << at;
                }
            }
        }
        match self.is_local && self.taken == 0 {
            true => animator.advance(seconds, on_event),
            false => animator.advance_layers(!self.taken, seconds, on_event),
        }
        if self.blink_left > 0.0 {
            self.blink_left = (self.blink_left - seconds).max(0.0);
            let closed = 1.0 - (2.0 * self.blink_left / BLINK_SECONDS - 1.0).abs();
            (model.face.controller("blink").into_iter())
                .for_each(|it| animator.flexes[it] = closed);
        }
        true
    }
}

fn bend_bones(tool: &Values, animator: &mut Animator) {
    animator.manipulations.clear();
    for bone in 0..animator.bones().len() {
        let vector = |name| Prop::<Vec3>::named(name).at(bone);
        let stated = |name| tool.raw(vector(name)).map(crate::entities::vector);
        let change = Manipulation {
            position: stated("BonePos").unwrap_or_default(),
            angles: stated("BoneAng").unwrap_or_default(),
            scale: stated("BoneScale").unwrap_or(Vec3::ONE),
            jiggles: match tool.get(Prop::<u32>::named("BoneJiggle").at(bone)) {
                0 => None,
                kind => Some(kind == 1),
            },
        };
        animator.manipulate(bone, change);
    }
}

fn pull_face(tool: &Values, animator: &mut Animator) {
    animator.flexes.fill(0.0);
    for (at, weight) in tool.elements(Prop::<f32>::named("m_iFlexWeights")) {
        animator
            .flexes
            .get_mut(at)
            .into_iter()
            .for_each(|it| *it = weight);
    }
    let scale = Prop::named("m_flexScale");
    animator.flex_scale = tool.raw(scale).map_or(1.0, |_| tool.get(scale));
    let target: Vec3 = tool.get(Prop::named("m_EyesLocalTarget"));
    animator.local_view_target = (target != Vec3::ZERO).then_some(target);
}

impl Game {
    /// Takes in the props of an entity that has changed, which may be another's manipulator.
    pub(super) fn read_animation(&mut self, handle: EntityHandle) -> Option<()> {
        let level = self.level.as_mut()?;
        let (entities, animations) = (&level.entities, &mut level.animations);
        let entity = entities.get(handle)?;
        let Some(state) = animations.states.get_mut(handle) else {
            let tool = ["CBoneManipulate", "CFlexManipulate"]
                .into_iter()
                .position(|it| entity.server_class() == it)?;
            let mut states = animations.states.iter();
            let (owner, _) = states.find(|it| it.1.stated.manipulators[tool] == handle)?;
            drop(states);
            let state = animations.wake(owner)?;
            [bend_bones, pull_face][tool](entity, &mut state.animator);
            state.is_stale = true;
            return Some(());
        };
        let (stated, animator) = (&mut state.stated, &mut state.animator);
        let time = match level.online && !handle.is_client() {
            true => f64::from(level.snapshot_tick) * f64::from(level.about.tick_interval),
            false => level.timeline.time(),
        };
        let mut is_new = !animator.model().is_static
            && !handle.is_client()
            && stated.read(entity, animator, time);
        for (tool, apply) in [bend_bones, pull_face].into_iter().enumerate() {
            let (before, now) = (stated.manipulators[tool], entity.get(MANIPULATORS[tool]));
            stated.manipulators[tool] = now;
            if before != now && (before.names_a_thing() || now.names_a_thing()) {
                // One that is gone has done nothing.
                apply(
                    entities.thing(now).map_or(&Values::default(), |it| it),
                    animator,
                );
                is_new = true;
            }
        }
        let merge = Some(entity.props.parent).filter(|_| super::posing::is_merged(entity));
        state.is_stale |= is_new || merge != state.merged_with.map(|it| it.0);
        if state.is_stale || state.is_watched || animator.is_restless() || stated.is_busy(animator)
        {
            animations.wake(handle);
        }
        Some(())
    }
}
