//! A player in the level, whether a person or a bot, and the entity that shows them.

use collision::movement::{
    self, Buttons, Command, Footstep, Footsteps, MoveType, PlayerState, Settings,
};
use collision::{SpawnPoint, World};
use glam::Vec3;
use protocol::Tick;
use protocol::entity::{Entity, Value};
use protocol::user_command::UserCommand;

use super::TICK_SECONDS;
use super::classes::{self, FULL_HEALTH, wire_angle, wire_time};

/// Counted in commands, so that a player's course depends on nothing but what they send.
const COMMANDS_DEAD: u32 = 100;
/// How far a player's own clock, which counts their commands, may stray from the server's.
const TICK_BASE_SLACK: Tick = 16;
const FLASHLIGHT_IMPULSE: u8 = 100;
const LIFE_DEAD: i64 = 2;
const EFFECT_FLASHLIGHT: i64 = 1 << 2;
const EFFECT_NO_DRAW: i64 = 1 << 5;

pub(super) struct Player {
    pub state: PlayerState,
    /// Where they look.
    pub angles: Vec3,
    pub spawn_angles: Vec3,
    /// Counts wrap: only their changes matter.
    pub spawns: u8,
    teleports: u8,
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

    /// Returns the part of a person's command that moves them.
    pub fn take(&mut self, user: &UserCommand) -> Command {
        self.old_buttons = std::mem::replace(&mut self.command, *user).buttons;
        self.has_flashlight ^= user.impulse == FLASHLIGHT_IMPULSE && self.is_alive();
        Command {
            view_angles: user.angles,
            forward_move: user.movement.x,
            side_move: user.movement.y,
            up_move: user.movement.z,
            buttons: Buttons::from_bits_retain(user.buttons),
        }
    }

    pub fn run(&mut self, world: &World, command: &Command) -> Option<Footstep> {
        if command.view_angles.is_finite() {
            self.angles = command.view_angles;
        }
        self.tick_base += 1;
        self.commands_run = self.commands_run.wrapping_add(1);
        self.dead_for = self.dead_for.map(|left| left.saturating_sub(1));
        movement::simulate(
            world,
            &Settings::SANDBOX,
            &mut self.state,
            command,
            TICK_SECONDS,
        );
        self.footsteps.advance(&self.state, TICK_SECONDS)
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
        (self.angles, self.spawn_angles) = (spawn.angles, spawn.angles);
        self.health = FULL_HEALTH as u32;
        self.spawns = self.spawns.wrapping_add(1);
        self.teleport(spawn.origin);
    }

    /// Brings the entities up to date.
    pub fn network(&mut self, tick: Tick, index: usize, props: &classes::Player) {
        self.tick_base = self
            .tick_base
            .clamp(tick - TICK_BASE_SLACK, tick + TICK_BASE_SLACK);
        let (state, dead) = (&self.state, i64::from(!self.is_alive()));
        let [pitch, yaw] =
            [self.angles.x, self.angles.y].map(|angle| Value::Float(wire_angle(angle)));
        let shared = [
            (&props.simulation_time, wire_time(tick, index)),
            (&props.health, Value::Int(self.health.into())),
            (&props.life_state, Value::Int(LIFE_DEAD * dead)),
            (
                &props.effects,
                Value::Int(
                    EFFECT_NO_DRAW * dead + EFFECT_FLASHLIGHT * i64::from(self.has_flashlight),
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
            (&props.public_origin, Value::Vector(state.origin)),
            (&props.public_pitch, pitch),
            (&props.public_yaw, yaw),
        ];
        for &(prop, value) in shared.iter().chain(&public) {
            self.public.set(prop, value);
        }
        let Some(entity) = &mut self.own else { return };
        let own = [
            (&props.own_origin, Value::Vector(state.origin)),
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
