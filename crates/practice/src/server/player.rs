//! A player in the level, whether a person or a bot, and the entity that shows them.

use anyhow::Result;
use collision::catalog::SOLID_BOX;
use collision::movement::{
    self, Buttons, Command, Footstep, Footsteps, MoveType, PlayerState, Settings,
};
use collision::{Bounds, Space, SpawnPoint, group};
use glam::Vec3;
use protocol::Tick;
use protocol::entity::{Entity, Value};
use protocol::user_command::UserCommand;

use super::classes::{self, Blueprints, FULL_HEALTH, wire_angle, wire_time};
use super::spectating::{DEATH_CAMERA, Watching};
use super::vehicles::Seating;
use super::{DIALECT, TICK_SECONDS};

/// Counted in commands, so that a player's course depends on nothing but what they send.
const COMMANDS_DEAD: u32 = 100;
/// How far a player's own clock, which counts their commands, may stray from the server's.
const TICK_BASE_SLACK: Tick = 16;
const FLASHLIGHT_IMPULSE: u8 = 100;
const ZOOM_FOV: f32 = 25.0;
const ZOOM_SECONDS: f32 = 0.4;
const SEATED_EYE_HEIGHT: f32 = 33.0;
const JUMP_VOLUME: f32 = 0.7;
const LIFE_DEAD: i64 = 2;
const EFFECT_FLASHLIGHT: i64 = 1 << 2;
const EFFECT_NO_DRAW: i64 = 1 << 5;

pub(super) struct Player {
    pub state: PlayerState,
    /// Where they look.
    pub angles: Vec3,
    /// What their view was last turned to.
    pub spawn_angles: Vec3,
    /// Counts wrap: only their changes matter.
    pub spawns: u8,
    teleports: u8,
    pub seating: Option<Seating>,
    pub watching: Option<Watching>,
    /// Whether they hold the zoom key, and their tick when that last changed.
    zoom: (bool, Option<Tick>),
    pub has_flashlight: bool,
    pub health: u32,
    pub commands_run: u32,
    /// The last that a person sent, and the buttons of the one before it.
    pub command: UserCommand,
    pub old_buttons: u32,
    /// Commands until they respawn.
    dead_for: Option<u32>,
    pub tick_base: Tick,
    footsteps: Footsteps,
    /// As everyone else is shown them.
    pub public: Entity,
    /// As a person is shown themselves, with all that prediction needs.
    pub own: Option<Entity>,
}

impl Player {
    pub fn new(entity: Entity, is_bot: bool, spawn: SpawnPoint) -> Self {
        Self {
            state: PlayerState::at(spawn.origin),
            angles: spawn.angles,
            spawn_angles: spawn.angles,
            spawns: 0,
            teleports: 0,
            seating: None,
            watching: None,
            zoom: (false, None),
            has_flashlight: false,
            health: FULL_HEALTH as u32,
            commands_run: 0,
            command: UserCommand::default(),
            old_buttons: 0,
            dead_for: None,
            tick_base: 0,
            footsteps: Footsteps::default(),
            own: (!is_bot).then(|| entity.clone()),
            public: entity,
        }
    }

    pub fn is_alive(&self) -> bool {
        self.dead_for.is_none()
    }

    /// Whether they are in the game on their own feet.
    pub fn can_act(&self) -> bool {
        self.is_alive() && self.seating.is_none() && self.watching.is_none()
    }

    pub fn is_solid(&self) -> bool {
        self.can_act() && self.state.move_type != MoveType::Noclip
    }

    pub fn hull(&self) -> Bounds {
        self.state.hull(&Settings::SANDBOX)
    }

    pub fn eyes(&self) -> Vec3 {
        match self.seating {
            Some(_) => self.state.origin + Vec3::Z * SEATED_EYE_HEIGHT,
            None => self.state.eye_position(&Settings::SANDBOX),
        }
    }

    /// The buttons that went down with their last command.
    pub fn pressed(&self) -> Buttons {
        Buttons::from_bits_retain(self.command.buttons & !self.old_buttons)
    }

    pub fn turn_view(&mut self, angles: Vec3) {
        (self.spawn_angles, self.spawns) = (angles, self.spawns.wrapping_add(1));
    }

    /// Returns the part of a person's command that moves them.
    pub fn take(&mut self, user: &UserCommand) -> Command {
        self.old_buttons = std::mem::replace(&mut self.command, *user).buttons;
        self.has_flashlight ^= user.impulse == FLASHLIGHT_IMPULSE && self.is_alive();
        let is_zooming = user.buttons & Buttons::ZOOM.bits() != 0 && self.can_act();
        if is_zooming != self.zoom.0 {
            self.zoom = (is_zooming, Some(self.tick_base));
        }
        Command {
            view_angles: user.angles,
            forward_move: user.movement.x,
            side_move: user.movement.y,
            up_move: user.movement.z,
            buttons: Buttons::from_bits_retain(user.buttons),
        }
    }

    /// Returns the sound of a jump or a landing. Clients make those of walking themselves.
    pub fn run(&mut self, space: Space, command: &Command) -> Option<Footstep> {
        if command.view_angles.is_finite() && self.seating.is_none() {
            self.angles = command.view_angles;
        }
        self.tick_base += 1;
        self.commands_run = self.commands_run.wrapping_add(1);
        self.dead_for = self.dead_for.map(|left| left.saturating_sub(1));
        let events = movement::simulate_in(
            space,
            &Settings::SANDBOX,
            &mut self.state,
            command,
            TICK_SECONDS,
        );
        let is_heard = events.jumped || events.landed.is_some();
        is_heard.then(|| self.footsteps.stamp(&self.state, JUMP_VOLUME))
    }

    pub fn toggle_noclip(&mut self) {
        self.state.move_type = match self.state.move_type {
            MoveType::Walk | MoveType::Ladder => MoveType::Noclip,
            MoveType::Noclip => MoveType::Walk,
            other => other,
        };
    }

    pub fn teleport(&mut self, origin: Vec3) {
        (self.state.origin, self.state.velocity) = (origin, Vec3::ZERO);
        self.teleports = self.teleports.wrapping_add(1);
    }

    pub fn hurt(&mut self, amount: u32) {
        match self.health.saturating_sub(amount) {
            0 => self.kill(),
            left => self.health = left,
        }
    }

    pub fn kill(&mut self) {
        (self.health, self.has_flashlight) = (0, false);
        self.dead_for.get_or_insert(COMMANDS_DEAD);
        (self.state.move_type, self.state.velocity) = (MoveType::Frozen, Vec3::ZERO);
        self.teleports = self.teleports.wrapping_add(1);
    }

    pub fn is_due_to_respawn(&self) -> bool {
        self.dead_for == Some(0)
    }

    pub fn respawn(&mut self, spawn: SpawnPoint) {
        (self.state, self.dead_for) = (PlayerState::default(), None);
        (self.angles, self.watching) = (spawn.angles, None);
        self.turn_view(spawn.angles);
        self.health = FULL_HEALTH as u32;
        self.teleport(spawn.origin);
    }

    /// Sets the props about collision, vehicles and the view. `ground` is a handle.
    pub fn network_movement(&mut self, ground: Value, blueprints: &Blueprints) -> Result<()> {
        let (nothing, hull) = (Value::Int(DIALECT.no_handle().into()), self.hull());
        let vehicle = self.seating.map_or(nothing, |it| it.handle);
        let mode = self
            .watching
            .map_or(u8::from(!self.is_alive()) * DEATH_CAMERA, |it| it.mode);
        let target = self
            .watching
            .and_then(|it| it.target)
            .map_or(nothing, |it| it.1);
        let group = self.seating.map_or(group::PLAYER, |_| group::IN_VEHICLE);
        let shared = [
            (
                "m_nSolidType",
                Value::Int((SOLID_BOX * u32::from(self.is_solid())).into()),
            ),
            ("m_CollisionGroup", Value::Int(group.into())),
            ("m_vecMins", Value::Vector(hull.min)),
            ("m_vecMaxs", Value::Vector(hull.max)),
            ("moveparent", vehicle),
            ("m_hVehicle", vehicle),
            ("m_iObserverMode", Value::Int(mode.into())),
            ("m_hObserverTarget", target),
        ];
        let class = blueprints.of(&self.public);
        (shared.iter()).try_for_each(|&(name, value)| class.set(&mut self.public, name, value))?;
        let Some(entity) = &mut self.own else {
            return Ok(());
        };
        let (is_zooming, since) = self.zoom;
        let fov = |is_narrow| Value::Float(if is_narrow { ZOOM_FOV } else { 0.0 });
        let time = (f64::from(since.unwrap_or(0)) * f64::from(TICK_SECONDS)).to_bits();
        let own = [
            ("m_hGroundEntity", ground),
            ("m_vecPunchAngle", Value::Vector(self.state.punch)),
            (
                "m_vecPunchAngleVel",
                Value::Vector(self.state.punch_velocity),
            ),
            (
                "m_fLadderSpeed",
                Value::Float(Settings::SANDBOX.ladder_speed),
            ),
            ("m_bCanZoom", Value::Int(1)),
            ("m_iFOV", fov(is_zooming)),
            ("m_iFOVStart", fov(!is_zooming && since.is_some())),
            (
                "m_flFOVTime",
                Value::VectorXy([time as u32, (time >> 32) as u32]),
            ),
            ("m_flFOVRate", Value::Float(ZOOM_SECONDS)),
        ];
        (shared.iter().chain(&own)).try_for_each(|&(name, value)| class.set(entity, name, value))
    }

    /// Brings the entities up to date.
    pub fn network(&mut self, tick: Tick, index: usize, props: &classes::Player) {
        self.tick_base = self
            .tick_base
            .clamp(tick - TICK_BASE_SLACK, tick + TICK_BASE_SLACK);
        let (state, dead) = (&self.state, i64::from(!self.is_alive()));
        let is_hidden = i64::from(!self.is_alive() || self.watching.is_some());
        // Relative to the vehicle, like that of any child.
        let origin = self.seating.map_or(state.origin, |it| it.cushion);
        let [pitch, yaw] =
            [self.angles.x, self.angles.y].map(|angle| Value::Float(wire_angle(angle)));
        let shared = [
            (&props.simulation_time, wire_time(tick, index)),
            (&props.health, Value::Int(self.health.into())),
            (&props.life_state, Value::Int(LIFE_DEAD * dead)),
            (
                &props.effects,
                Value::Int(
                    EFFECT_NO_DRAW * is_hidden + EFFECT_FLASHLIGHT * i64::from(self.has_flashlight),
                ),
            ),
            (&props.move_type, Value::Int(state.move_type as i64)),
            (&props.flags, Value::Int(state.flags().into())),
            (&props.water_level, Value::Int(state.water_level as i64)),
            (&props.teleports, Value::Int((self.teleports % 8).into())),
            (&props.velocity_x, Value::Float(state.velocity.x)),
            (&props.velocity_y, Value::Float(state.velocity.y)),
            (&props.velocity_z, Value::Float(state.velocity.z)),
            (
                &props.eye_height,
                Value::Float(state.eye_height(&Settings::SANDBOX)),
            ),
        ];
        let public = [
            (&props.public_origin, Value::Vector(origin)),
            (&props.public_pitch, pitch),
            (&props.public_yaw, yaw),
        ];
        for &(prop, value) in shared.iter().chain(&public) {
            self.public.set(prop, value);
        }
        let Some(entity) = &mut self.own else { return };
        let own = [
            (&props.own_origin, Value::Vector(origin)),
            (&props.own_pitch, pitch),
            (&props.own_yaw, yaw),
            (&props.tick_base, Value::Int(self.tick_base.into())),
            (&props.ducked, Value::Int(state.ducked.into())),
            (&props.ducking, Value::Int(state.ducking.into())),
            (&props.duck_time, Value::Float(state.duck_time)),
        ];
        for &(prop, value) in shared.iter().chain(&own) {
            entity.set(prop, value);
        }
    }
}
