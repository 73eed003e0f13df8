//! Animated entities: what each plays, and its pose for the renderer and for scripts.

mod activities;
mod events;
mod player;
mod posing;
mod stated;
mod track;

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use studio::{Animator, HitboxHit, Model, Rate, Viewer};

use crate::entities::{Entity, Kind, News, PerEntity};
use crate::{Cue, EntityHandle, Game, Scripts};
pub(crate) use activities::upper_half;
pub use events::AnimationEvent;

/// A moment at which scripts have a say in animation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AnimationCue<'a> {
    /// Once a frame for each player, with their velocity. Scripts may [`Game::move_body`].
    Player(EntityHandle, Vec3),
    /// A player attacks, reloads, jumps and so on. Scripts may [`Game::swallow_animation_event`].
    Action(EntityHandle, u32, i32),
    /// A sequence has passed an event, which scripts may swallow too.
    Event(&'a AnimationEvent),
    /// An entity that a script watches has a new pose.
    Bones(EntityHandle),
}

#[derive(Debug)]
struct State {
    animator: Animator,
    /// What the model was asked for by.
    model_name: String,
    stated: stated::Stated,
    body: Option<player::Body>,
    /// Goes up whenever the bones change, and what the parent's was at the last merge.
    version: u32,
    merged_with: Option<(EntityHandle, u32)>,
    /// As of the last frame in which it was awake.
    rate: Option<Rate>,
    is_awake: bool,
    is_stale: bool,
    is_unsent: bool,
    /// A script wants to hear of each pose, and has yet to hear of the last.
    is_watched: bool,
    is_unheard: bool,
    /// Scripts are bending the last pose, so no other is made.
    is_held: bool,
    /// Something has moved its bones, so even a static model needs them sent.
    is_touched: bool,
    /// When its bones were last asked for.
    read_at: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Animations {
    states: PerEntity<Box<State>>,
    /// No other entity is visited in a frame.
    awake: Vec<EntityHandle>,
    unsent: Vec<EntityHandle>,
    events: Vec<AnimationEvent>,
    /// Those that scripts' own advancing has passed since the last frame.
    late_events: Vec<AnimationEvent>,
    actions: Vec<(EntityHandle, u32, i32)>,
    is_swallowed: bool,
    /// Cameras besides the player's that have been drawn from since the last frame.
    viewers: Vec<Viewer>,
    /// Whether more than `r_animation_budget` were awake in the last frame, and then how large a model had to
    /// look to be among those posed in each.
    is_crowded: bool,
    least_size: f32,
    /// Whether the game realm shows the server's entities, so that here only scripts need their poses.
    pub is_guests: bool,
    room: posing::Room,
}

impl Animations {
    pub fn other_viewers(&self) -> impl Iterator<Item = Viewer> {
        self.viewers.iter().copied()
    }

    fn wake(&mut self, handle: EntityHandle) -> Option<&mut State> {
        let state = self.states.get_mut(handle)?;
        if !std::mem::replace(&mut state.is_awake, true) {
            self.awake.push(handle);
        }
        Some(state)
    }
}

impl Game {
    fn animations(&mut self) -> Option<&mut Animations> {
        Some(&mut self.level.as_mut()?.animations)
    }

    fn state(&self, handle: EntityHandle) -> Option<&State> {
        Some(self.level.as_ref()?.animations.states.get(handle)?)
    }

    /// The state of an entity with the model that it has now, even if that was set a moment ago.
    fn fresh_state(&mut self, handle: EntityHandle) -> Option<&mut State> {
        self.dress(handle);
        Some(self.animations()?.states.get_mut(handle)?)
    }

    pub(crate) fn follow_animations(&mut self, news: &[(EntityHandle, News)]) {
        for &(handle, news) in news {
            match news {
                News::Deleted => self.undress(handle),
                News::Changed if self.is_view_model(handle) => {}
                News::Created | News::Changed => self.follow_animation(handle),
                News::Left | News::Returned => {}
            }
        }
    }

    pub(crate) fn follow_animation(&mut self, handle: EntityHandle) {
        self.dress(handle);
        self.read_animation(handle);
    }

    /// Files have come, so models that were missing may be there.
    pub fn retry_models(&mut self) {
        self.models.forget_failures();
        let entities = self.entities().into_iter().flat_map(|it| it.iter());
        for handle in entities.map(|it| it.handle).collect::<Vec<_>>() {
            let known = self
                .state(handle)
                .map(|it| (&it.model_name, it.animator.model()));
            let is_current = |(name, model)| {
                (self.models.get(String::as_str(name))).is_some_and(|it| Arc::ptr_eq(&it, model))
            };
            if !known.is_some_and(is_current) {
                self.undress(handle);
                self.dress(handle);
            }
        }
    }

    /// Gives an entity a new state if it has a new model.
    fn dress(&mut self, handle: EntityHandle) -> Option<()> {
        let level = self.level.as_mut()?;
        let entity = level.entities.get(handle)?;
        let name = level.entities.model_of(entity).unwrap_or_default();
        let old = level.animations.states.get(handle);
        if old.map_or("", |it| &it.model_name) == name {
            return None;
        }
        let Some(model) = self.models.get(name) else {
            self.undress(handle);
            return None;
        };
        let mut animator = Animator::new(model);
        let bent = old.into_iter().flat_map(|it| &it.animator.manipulations);
        (bent.enumerate()).for_each(|(bone, &change)| animator.manipulate(bone, change));
        let state = State {
            animator,
            model_name: name.to_owned(),
            stated: stated::Stated::default(),
            body: (entity.kind == Kind::Player).then(player::Body::default),
            version: old.map_or(0, |it| it.version.wrapping_add(1)),
            merged_with: None,
            rate: Some(Rate::Full),
            is_awake: old.is_some_and(|it| it.is_awake),
            is_stale: true,
            is_unsent: false,
            is_watched: old.is_some_and(|it| it.is_watched),
            is_unheard: false,
            is_held: false,
            is_touched: false,
            read_at: f64::NEG_INFINITY,
        };
        level.animations.states.insert(handle, Box::new(state));
        level.animations.wake(handle);
        self.scene.unpose(handle.index());
        self.read_animation(handle)
    }

    fn undress(&mut self, handle: EntityHandle) {
        if let Some(animations) = self.animations()
            && let Some(state) = animations.states.remove(handle)
        {
            if state.is_awake {
                animations.awake.retain(|&it| it != handle);
            }
            self.scene.unpose(handle.index());
        }
    }

    /// Advances all that plays, and poses what is worth it. Once a frame, when the camera is placed.
    pub(crate) fn animate(&mut self, scripts: &mut impl Scripts) {
        self.spread_news();
        self.take_actions(scripts);
        self.move_bodies(scripts);
        self.advance_animations();
        self.tell_events(scripts);
        self.pose_entities(scripts);
    }

    fn advance_animations(&mut self) -> Option<()> {
        let (level, seconds) = (self.level.as_mut()?, self.frame_time.as_secs_f32());
        let seconds = if level.networked.is_paused {
            0.0
        } else {
            seconds
        };
        let shown = level.timeline.time() - f64::from(self.convars.number("cl_interp"));
        let Animations {
            states,
            awake,
            events,
            late_events,
            ..
        } = &mut level.animations;
        events.clear();
        events.append(late_events);
        for &handle in awake.iter() {
            if let Some((state, entity)) = states.get_mut(handle).zip(level.entities.get(handle))
                && !entity.dormant
            {
                let mut on_event = events::collector(events, handle);
                state.is_held = false;
                state.is_stale |= state.is_watched || state.animator.is_restless();
                state.is_stale |=
                    state
                        .stated
                        .advance(&mut state.animator, shown, seconds, &mut on_event);
            }
        }
        Some(())
    }

    fn cue_animation(&mut self, cue: AnimationCue, scripts: &mut impl Scripts) {
        scripts.run(Cue::Animation(cue), self);
    }

    pub fn model_of(&self, handle: EntityHandle) -> Option<&Arc<Model>> {
        self.animator(handle).map(Animator::model)
    }

    /// As it was last posed.
    pub fn animator(&self, handle: EntityHandle) -> Option<&Animator> {
        Some(&self.state(handle)?.animator)
    }

    /// For what an entity plays, and not for its bones. It sees a model that was set a moment ago.
    pub fn playing(&mut self, handle: EntityHandle) -> Option<&Animator> {
        Some(&self.fresh_state(handle)?.animator)
    }

    /// What is set lasts until the server changes the same thing.
    pub fn animator_mut(&mut self, handle: EntityHandle) -> Option<&mut Animator> {
        self.dress(handle);
        let state = self.animations()?.wake(handle)?;
        state.is_stale = true;
        Some(&mut state.animator)
    }

    /// Plays a sequence from its start, ahead of the server saying so.
    pub fn play_sequence(&mut self, handle: EntityHandle, sequence: usize) {
        let time = self.level.as_ref().map_or(0.0, |it| it.timeline.time());
        if let Some(animator) = self.animator_mut(handle) {
            animator.play(sequence);
            animator.base.rate = 1.0;
        }
        if let Some(state) = self.fresh_state(handle) {
            state.stated.expect(sequence, time);
        }
    }

    /// Has the client advance an entity's main sequence from now on, whatever the server says.
    pub fn play_locally(&mut self, handle: EntityHandle) -> Option<()> {
        self.animator_mut(handle)?;
        self.fresh_state(handle)?.stated.keep_local();
        Some(())
    }

    /// From an attachment's space to the world. They are counted from 1.
    pub fn attachment(&mut self, handle: EntityHandle, number: usize) -> Option<Affine3A> {
        let index = number.checked_sub(1)?;
        self.playing(handle)?.model().attachments.get(index)?;
        self.posed(handle)?.attachment(index)
    }

    /// The first hitbox of an entity's present set that a ray meets.
    pub fn trace_hitboxes(
        &mut self,
        handle: EntityHandle,
        start: Vec3,
        end: Vec3,
    ) -> Option<HitboxHit> {
        let set = self.entities()?.get(handle)?.get(stated::HITBOX_SET);
        self.posed(handle)?.trace(set as usize, start, end)
    }
}

/// From an entity's model to the world.
fn transform(entity: &Entity) -> Affine3A {
    let (pose, scale) = (entity.drawn_pose(), entity.props.look.scale);
    let scale = Vec3::splat(if scale > 0.0 { scale } else { 1.0 });
    let plain = Affine3A::from_scale_rotation_translation(scale, pose.rotation, pose.origin);
    entity
        .matrix
        .as_deref()
        .map_or(plain, |&matrix| plain * matrix)
}
