//! One command's movement of the player, and the say that scripts have in it.

use collision::movement::{self, Buttons, Command, Events, Settings};
use glam::Vec3;
use shm_protocol::feed::UserCommand;
use shm_protocol::sound::ToAudio;
use tier::keys::Key;

use crate::effects::flashlight;
use crate::{Cue, Game, Scripts, sounds};

/// A moment at which scripts may change [`Game::exchange`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MovementCue<'a> {
    /// A key with this bind went down or up.
    Bind(Key, &'a str, bool),
    /// The mouse moved by so many counts, scaled by the sensitivity.
    Look([f32; 2]),
    /// A command is made, and not yet sent.
    Create,
    /// A command is about to move the player.
    Begin,
    /// It has.
    Finish(Events),
}

/// What a move starts from and leaves behind: Lua's `CMoveData`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MoveData {
    pub origin: Vec3,
    pub velocity: Vec3,
    pub angles: Vec3,
    /// Forward, right and up.
    pub movement: Vec3,
    pub buttons: u32,
    pub old_buttons: u32,
    pub max_speed: f32,
}

/// What passes between the simulation and scripts at a [`MovementCue`].
#[derive(Debug, Clone, Default)]
pub struct Exchange {
    pub command: UserCommand,
    pub data: MoveData,
    /// What the mouse's counts are multiplied by.
    pub sensitivity: f32,
    /// A script has done what the engine was about to do, or forbids it.
    pub is_handled: bool,
}

impl Game {
    /// Returns whether a script has handled it.
    pub(crate) fn ask(&mut self, cue: MovementCue<'_>, scripts: &mut impl Scripts) -> bool {
        self.exchange.is_handled = false;
        if self.is_in_world() {
            scripts.run(Cue::Movement(cue), self);
        }
        self.exchange.is_handled
    }

    /// Makes the next command from the controls, and runs it.
    pub(crate) fn make_command(&mut self, mut command: UserCommand, scripts: &mut impl Scripts) {
        let Some(level) = &mut self.level else {
            return;
        };
        command.tick = (level.timeline.time() / f64::from(level.about.tick_interval)) as u32;
        level.effects.has_flashlight ^= !level.online && command.impulse == flashlight::IMPULSE;
        let (angles, buttons) = (command.angles, command.buttons);
        self.exchange.command = command;
        self.ask(MovementCue::Create, scripts);
        let command = self.exchange.command.clone();
        self.controls.altered_buttons |= buttons ^ command.buttons;
        if command.angles != angles {
            self.controls.look(command.angles);
        }
        self.predict(command, scripts);
    }

    /// Makes [`Exchange::command`] the one that is running, and sets its move up.
    pub fn set_up_move(&mut self) {
        let Some(level) = self.level.as_mut().filter(|it| it.prediction.is_running) else {
            return;
        };
        let (command, player) = (&self.exchange.command, &level.prediction.player);
        self.exchange.data = MoveData {
            origin: player.origin,
            velocity: player.velocity,
            angles: command.angles,
            movement: command.movement,
            buttons: command.buttons,
            old_buttons: player.old_buttons.bits(),
            max_speed: (level.settings).top_speed(Buttons::from_bits_retain(command.buttons)),
        };
        level.prediction.latest.command = command.clone();
    }

    /// Whether the player moves before the server has said so.
    pub(crate) fn predicts_movement(&self) -> bool {
        let is_offline = self.level.as_ref().is_some_and(|level| !level.online);
        self.map.as_ref().is_some_and(|map| map.world.is_some())
            && (is_offline || self.convars.is_on("cl_predict"))
    }

    pub(crate) fn move_own_player(&mut self, scripts: &mut impl Scripts) -> Option<()> {
        self.level.as_mut()?.update_settings(&self.convars);
        self.exchange.command = self.predicted()?.command.clone();
        self.set_up_move();
        let is_moved = self.ask(MovementCue::Begin, scripts) || !self.predicts_movement();
        let events = if is_moved {
            Events::default()
        } else {
            self.simulate_move()?
        };
        let is_applied = self.ask(MovementCue::Finish(events), scripts);

        let (level, data) = (self.level.as_mut()?, &self.exchange.data);
        let prediction = &mut level.prediction;
        prediction.player.old_buttons = Buttons::from_bits_retain(data.buttons);
        if !is_applied {
            (prediction.player.origin, prediction.player.velocity) = (data.origin, data.velocity);
        }
        if prediction.latest.is_first_time {
            let step =
                (prediction.footsteps).advance(&prediction.player, level.about.tick_interval)?;
            let sound =
                sounds::footstep(step, level.about.player, prediction.latest.command.number);
            self.outbox.audio.push(ToAudio::Play(sound));
        }
        Some(())
    }

    fn simulate_move(&mut self) -> Option<Events> {
        let (level, data) = (self.level.as_mut()?, &mut self.exchange.data);
        let world = self.map.as_ref()?.world.as_ref()?;
        let command = Command {
            view_angles: data.angles,
            forward_move: data.movement.x,
            side_move: data.movement.y,
            up_move: data.movement.z,
            buttons: Buttons::from_bits_retain(data.buttons),
        };
        let settings = Settings {
            walk_speed: data.max_speed,
            run_speed: data.max_speed,
            slow_walk_speed: data.max_speed,
            ..level.settings
        };
        let player = &mut level.prediction.player;
        (player.origin, player.velocity) = (data.origin, data.velocity);
        player.old_buttons = Buttons::from_bits_retain(data.old_buttons);
        let events = movement::simulate(
            world,
            &settings,
            player,
            &command,
            level.about.tick_interval,
        );
        (data.origin, data.velocity) = (player.origin, player.velocity);
        Some(events)
    }
}
