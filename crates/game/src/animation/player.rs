//! Players, whom the client animates: where the feet point, how the legs move, and gestures.

use collision::movement::{MoveType, PlayerState};
use glam::{Quat, Vec2, Vec3};
use studio::{Animator, LAYERS, Layer, Rate};

use super::AnimationCue;
use super::activities::{Activity, Stance, upper_half};
use crate::entities::{Entity, Prop, is_turn};
use crate::{EntityHandle, Game, Scripts};

const VEHICLE: Prop<EntityHandle> = Prop::named("m_hVehicle");
const WATER_LEVEL: Prop<u32> = Prop::named("m_nWaterLevel");
const FLAG_ANIMATION_DUCKING: u32 = 1 << 2;
const WAIST_DEEP: u32 = 2;

/// The eyes turn this many degrees before the feet of a standing player follow.
const TWIST_LIMIT: f32 = 45.0;
/// The feet turn at most this many degrees a second, and slower over the last so many.
const TURN_RATE: f32 = 720.0;
const TURN_EASING: f32 = 60.0;
/// A shorter fall, as down a step, is walked through.
const FALL_SECONDS: f32 = 0.25;
const TAKE_OFF_SPEED: f32 = 100.0;
const ACTION_LIMIT: usize = 256;
/// How often the body of a player is moved, whom nobody sees in a crowd.
const UNSEEN_HERTZ: f64 = 10.0;

/// The numbers of `PLAYERANIMEVENT_*`.
mod action {
    pub const ATTACK: u32 = 0;
    pub const RELOAD: u32 = 3;
    pub const JUMP: u32 = 6;
    pub const SPAWN: u32 = 17;
    pub const SNAP_YAW: u32 = 18;
    pub const CANCEL_RELOAD: u32 = 23;
}

/// The numbers of `GESTURE_SLOT_*`, which are layers.
const WEAPON_SLOT: usize = 0;
const JUMP_SLOT: usize = 2;

#[derive(Debug, Default)]
pub(super) struct Body {
    /// The yaws that the feet have and that they turn to. `None` snaps both to the eyes'.
    feet: Option<(f32, f32)>,
    origin: Option<Vec3>,
    /// Seconds since it was last moved.
    owed: f32,
    velocity: Vec3,
    eyes: Vec3,
    stance: Stance,
    /// Seconds off the ground, and whether that began with a jump.
    air_time: f32,
    has_jumped: bool,
    /// When the last jump was seen, which the server may then tell of as well.
    jumped_at: Option<f64>,
    /// Whether the sequence of this frame has been chosen.
    is_moved: bool,
    /// Whether a script chose it, which then sees to landings too.
    is_directed: bool,
}

fn signed(degrees: f32) -> f32 {
    (degrees + 180.0).rem_euclid(360.0) - 180.0
}

impl Body {
    fn turn_feet(&mut self, seconds: f32) -> f32 {
        let (yaw, mut goal) = self.feet.unwrap_or((self.eyes.y, self.eyes.y));
        let twist = signed(self.eyes.y - goal);
        if self.velocity.length() > 1.0 {
            goal = self.eyes.y;
        } else if twist.abs() > TWIST_LIMIT {
            goal = signed(goal + TWIST_LIMIT * (twist / TWIST_LIMIT).trunc());
        }
        let way = signed(goal - yaw);
        let step = TURN_RATE * seconds * (way.abs() / TURN_EASING).clamp(0.01, 1.0);
        self.feet
            .insert((signed(yaw + way.clamp(-step, step)), goal))
            .0
    }

    /// Sets the pose parameters, and gives the speed at which the legs then walk.
    fn steer(&self, animator: &mut Animator) -> f32 {
        let (feet, sequence) = (
            self.feet.map_or(self.eyes.y, |it| it.0),
            animator.base.sequence,
        );
        let set = |animator: &mut Animator, values: &[(&str, f32)]| {
            for &(name, value) in values {
                (animator.model().parameter(name).into_iter())
                    .for_each(|it| animator.set_parameter(it, value));
            }
        };
        let (yaw, pitch) = (signed(self.eyes.y - feet), signed(self.eyes.x));
        match animator.model().parameter("aim_yaw") {
            Some(_) => set(animator, &[("aim_yaw", yaw), ("aim_pitch", pitch)]),
            None => set(animator, &[("body_yaw", yaw), ("body_pitch", pitch)]),
        }
        // The head turns the rest of the way that the shoulders cannot.
        let left = |name, wanted: f32| {
            animator
                .model()
                .parameter(name)
                .map_or(0.0, |it| wanted - animator.parameters()[it])
        };
        let head = [
            ("head_yaw", left("aim_yaw", yaw)),
            ("head_pitch", left("aim_pitch", pitch)),
        ];
        set(animator, &head);

        let way = Vec2::from_angle(-feet.to_radians()).rotate(self.velocity.truncate());
        // The blend's animations lie on a square, with those for full speed along its edge.
        let edge = way / way.abs().max_element().max(1.0);
        let walk = |animator: &mut Animator, to: Vec2| {
            set(
                animator,
                &[
                    ("move_x", to.x),
                    ("move_y", -to.y),
                    ("move_yaw", way.to_angle().to_degrees()),
                ],
            );
            animator.ground_speed(sequence)
        };
        match walk(animator, edge) {
            full if full > self.stance.speed => walk(animator, edge * self.stance.speed / full),
            full => full,
        }
    }
}

impl Game {
    /// A player attacks, reloads, jumps or the like: one of `PLAYERANIMEVENT_*`.
    pub fn player_animation_event(&mut self, player: EntityHandle, event: u32, data: i32) {
        let is_replay = self.predicted().is_some_and(|it| !it.is_first_time);
        if let Some(actions) = self.animations().map(|it| &mut it.actions)
            && actions.len() < ACTION_LIMIT
            && !is_replay
        {
            actions.push((player, event, data));
        }
    }

    fn body(&mut self, player: EntityHandle) -> Option<&mut Body> {
        self.fresh_state(player)?.body.as_mut()
    }

    pub(super) fn take_actions(&mut self, scripts: &mut impl Scripts) -> Option<()> {
        // Those that scripts add meanwhile wait for the next frame.
        let count = self.animations()?.actions.len();
        for at in 0..count {
            let action = *self.animations()?.actions.get(at)?;
            self.act(action, scripts);
        }
        self.animations()?.actions.drain(..count);
        Some(())
    }

    fn act(
        &mut self,
        (player, event, data): (EntityHandle, u32, i32),
        scripts: &mut impl Scripts,
    ) -> Option<()> {
        let time = self.time();
        let body = self.body(player)?;
        match event {
            action::JUMP
                if body
                    .jumped_at
                    .is_some_and(|it| (0.0..0.3).contains(&(time - it))) =>
            {
                return None;
            }
            action::JUMP => (body.has_jumped, body.jumped_at) = (true, Some(time)),
            action::SNAP_YAW | action::SPAWN => body.feet = None,
            _ => {}
        }
        self.offer(AnimationCue::Action(player, event, data), scripts)
            .then_some(())?;
        match event {
            action::ATTACK => self.gesture(player, WEAPON_SLOT, Activity::Attack)?,
            action::RELOAD => self.gesture(player, WEAPON_SLOT, Activity::Reload)?,
            action::CANCEL_RELOAD => self.animator_mut(player)?.layers[WEAPON_SLOT] = Layer::OFF,
            action::SPAWN => self.animator_mut(player)?.layers.fill(Layer::OFF),
            _ => {}
        }
        Some(())
    }

    fn held_sequence(&self, player: EntityHandle, activity: Activity) -> Option<usize> {
        let hold_type = self.hold_type(self.active_weapon(player));
        activity.sequence(self.model_of(player)?, hold_type)
    }

    fn gesture(&mut self, player: EntityHandle, slot: usize, activity: Activity) -> Option<()> {
        let sequence = self.held_sequence(player, activity)?;
        self.animator_mut(player)?.layers[slot] = Layer {
            is_once: true,
            ..Layer::new(sequence)
        };
        Some(())
    }

    pub(super) fn move_bodies(&mut self, scripts: &mut impl Scripts) -> Option<()> {
        for at in 0..self.animations()?.awake.len() {
            let player = *self.animations()?.awake.get(at)?;
            if let Some(seconds) = self.take_turn(player)
                && let Some((velocity, has_jumped, has_landed)) = self.sense_body(player, seconds)
            {
                if has_jumped {
                    self.act((player, action::JUMP, 0), scripts);
                }
                self.cue_animation(AnimationCue::Player(player, velocity), scripts);
                if self.body(player).is_some_and(|it| !it.is_moved) {
                    self.move_body(player, None);
                }
                if has_landed && self.body(player).is_some_and(|it| !it.is_directed) {
                    self.gesture(player, JUMP_SLOT, Activity::Land);
                }
            }
        }
        Some(())
    }

    /// In a crowd, a body is moved only when it is to be posed. Gives the seconds since it last was.
    fn take_turn(&mut self, player: EntityHandle) -> Option<f32> {
        let (level, seconds) = (self.level.as_mut()?, self.frame_time.as_secs_f32());
        let (time, is_crowded) = (level.timeline.time(), level.animations.is_crowded);
        let state = level.animations.states.get_mut(player)?;
        let body = state.body.as_mut()?;
        body.owed += seconds;
        let is_due = match state.rate.filter(|_| is_crowded) {
            Some(Rate::Never) => is_turn(
                player.index(),
                [time - f64::from(seconds), time],
                UNSEEN_HERTZ,
            ),
            Some(Rate::Reduced) => state.animator.is_due(Rate::Reduced, time, player.index()),
            Some(Rate::Full) | None => true,
        };
        is_due.then(|| std::mem::take(&mut body.owed))
    }

    fn stance(&self, player: &Entity) -> Option<Stance> {
        let (level, stated) = (self.level.as_ref()?, &player.props.player);
        let mut stance = Stance {
            speed: 0.0,
            is_on_ground: stated.flags & PlayerState::FLAG_ON_GROUND != 0,
            is_crouched: stated.flags & (PlayerState::FLAG_DUCKING | FLAG_ANIMATION_DUCKING) != 0,
            is_in_water: player.get(WATER_LEVEL) >= WAIST_DEEP,
            is_flying: MoveType::from_network(stated.move_type) == MoveType::Noclip,
            is_seated: level.entities.thing(player.get(VEHICLE)).is_some(),
        };
        if self.replay.is_none() && self.local_player() == Some(player.handle) {
            let own = &level.prediction.player;
            stance.is_on_ground = own.on_ground;
            stance.is_crouched = own.ducked != own.ducking;
            stance.is_in_water = own.water_level as u32 >= WAIST_DEEP;
            stance.is_flying = own.move_type == MoveType::Noclip;
        }
        Some(stance)
    }

    /// Turns a player's feet. Gives their velocity, and whether they have just jumped or landed.
    fn sense_body(&mut self, player: EntityHandle, seconds: f32) -> Option<(Vec3, bool, bool)> {
        self.entities_mut()?.catch_up(player);
        let shown = self.entity(player)?;
        let entity = self.entities()?.get(player).filter(|it| !it.dormant)?;
        let (stance, facing) = (self.stance(entity)?, entity.pose().angles().y);
        let is_own = self.replay.is_none() && self.local_player() == Some(player);
        let body = self.body(player)?;
        // Some servers send no velocity, and a player who has stopped is still shown arriving.
        let seen = body
            .origin
            .replace(shown.origin)
            .map(|last| (shown.origin - last) / seconds);
        let seen =
            seen.filter(|it| it.length() < 4000.0 && shown.velocity == Vec3::ZERO && !is_own);
        body.velocity = if stance.is_seated {
            Vec3::ZERO
        } else {
            seen.unwrap_or(shown.velocity)
        };

        let is_in_air =
            !(stance.is_on_ground || stance.is_in_water || stance.is_flying || stance.is_seated);
        let has_jumped = is_in_air && body.stance.is_on_ground && body.velocity.z > TAKE_OFF_SPEED;
        let has_landed = stance.is_on_ground && body.air_time > FALL_SECONDS;
        body.air_time = if is_in_air {
            body.air_time + seconds
        } else {
            0.0
        };
        body.has_jumped &= is_in_air;
        body.stance = Stance {
            speed: body.velocity.truncate().length(),
            ..stance
        };
        (body.eyes, body.is_moved) = (shown.eye_angles, false);
        let turn = match stance.is_seated {
            true => body.feet.replace((facing, facing)).and(None),
            false => Some(Quat::from_rotation_z(body.turn_feet(seconds).to_radians())),
        };
        let velocity = body.velocity;
        self.entities_mut()?.turn(player, turn);
        Some((velocity, has_jumped, has_landed))
    }

    /// Has a player play a sequence, or the one that the engine would choose, with the legs and the
    /// aim to match. Gives the speed at which the legs walk at a playback rate of 1.
    pub fn move_body(&mut self, player: EntityHandle, sequence: Option<usize>) -> Option<f32> {
        let body = self.body(player)?;
        body.is_directed = sequence.is_some();
        let activity = Activity::of(body.stance, body.has_jumped || body.air_time > FALL_SECONDS);
        let own = |activity| self.held_sequence(player, activity);
        let sequence = sequence
            .or_else(|| own(activity))
            .or_else(|| own(Activity::Idle))
            .unwrap_or(0);
        let state = self.fresh_state(player)?;
        let (body, animator) = (state.body.as_mut()?, &mut state.animator);
        if animator.base.sequence != sequence || !animator.has_pose() {
            let model = animator.model().clone();
            // Legs keep their place in the stride from one gait to the next.
            let loops = |it: usize| model.sequences.get(it).is_some_and(|it| it.looping());
            match loops(sequence) && loops(animator.base.sequence) {
                true => animator.switch(sequence),
                false => animator.play(sequence),
            }
            animator.layers[LAYERS - 1] =
                upper_half(&model, sequence).map_or(Layer::OFF, Layer::new);
        }
        let legs = body.steer(animator);
        animator.base.rate = if legs > 1.0 {
            (body.stance.speed / legs).clamp(0.1, 2.0)
        } else {
            1.0
        };
        (body.is_moved, state.is_stale) = (true, true);
        Some(legs)
    }
}
