//! One command's movement of the player, and the say that scripts have in it.

use collision::movement::{
    self, Buttons, Command, Events, Footstep, MoveType, PlayerState, Settings,
};
use collision::{Filter, Solid};
use glam::Vec3;
use shm_protocol::feed::UserCommand;
use tier::keys::Key;

use crate::effects::flashlight;
use crate::entities::{Prop, props, sane};
use crate::own_player::{GROUND, TIME_SCALE};
use crate::{Cue, EntityHandle, Game, Scripts, Viewpoint};

const FLAGS: Prop<u32> = Prop::named("m_fFlags");
const MOVE_TYPE: Prop<u32> = Prop::named("movetype");
const MAX_SPEED: Prop<f32> = Prop::named("m_flMaxspeed");
const DUCKED: Prop<bool> = Prop::named("m_bDucked");
const WATER_LEVEL: Prop<u32> = Prop::named("m_nWaterLevel");
const VIEW_OFFSET: Prop<Vec3> = Prop::named("m_vecViewOffset");
/// Further than one move and a step can take a player.
const NEIGHBOURHOOD: f32 = 96.0;
const ZOOM_FOV: f32 = 25.0;
const ZOOM_SECONDS: f32 = 0.4;

/// A moment at which scripts may change [`Game::exchange`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MovementCue<'a> {
    /// A key with this bind went down or up.
    Bind(Key, &'a str, bool),
    /// The mouse has moved, and the player's own field of view is this.
    Sensitivity(f32),
    /// It has moved by so many counts, scaled by the sensitivity. Perhaps by none.
    Look([f32; 2]),
    /// A command is made, and not yet sent.
    Create,
    /// A command is about to move the player.
    Begin,
    /// It has, and the outcome is about to be given to the player.
    Finish(Events),
    /// That is done too.
    Moved,
    /// The player asks to start or to stop flying.
    Noclip(bool),
    /// This sound is about to be played for a player's step.
    Footstep(EntityHandle, Footstep, &'a str),
    /// The camera is about to be placed.
    View,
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
    pub view: Viewpoint,
    /// A script forbids the sound and the jolt of this move's landing.
    pub is_landing_soft: bool,
    /// From a footstep to the next.
    pub step_seconds: f32,
    /// The entities that scripts let this move go through.
    passable: Vec<u16>,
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
        self.answer_selection(&mut command);
        self.exchange.command = command;
        self.ask(MovementCue::Create, scripts);
        let mut command = self.exchange.command.clone();
        (command.angles, command.movement) = (command.angles.map(sane), command.movement.map(sane));
        self.controls.altered_buttons |= buttons ^ command.buttons;
        if command.angles != angles {
            self.controls.look(command.angles);
        }
        self.predict(command, scripts);
    }

    fn set_up_move(&mut self) {
        let Some(level) = &self.level else {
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
        if level.is_frozen() {
            (self.exchange.data.movement, self.exchange.data.buttons) = (Vec3::ZERO, 0);
        }
        self.exchange.passable.clear();
        self.exchange.is_landing_soft = false;
    }

    /// Those of the last command.
    pub fn movement_settings(&self) -> Settings {
        (self.level.as_ref()).map_or(Settings::SANDBOX, |it| it.settings)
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
        let is_moved = self.ask_of_move(MovementCue::Begin, scripts)? || !self.predicts_movement();
        let roll = self.own_state()?.punch.z;
        let mut events = if is_moved {
            Events::default()
        } else {
            self.simulate_move()?
        };
        self.show_move();
        let is_applied = self.ask_of_move(MovementCue::Finish(events), scripts)?;

        let (level, data) = (self.level.as_mut()?, &self.exchange.data);
        let prediction = &mut level.prediction;
        prediction.player.old_buttons = Buttons::from_bits_retain(data.buttons);
        if self.exchange.is_landing_soft {
            (events.landed, prediction.player.punch.z) = (None, roll);
        }
        if !is_applied {
            (prediction.player.origin, prediction.player.velocity) =
                (data.origin.map(sane), data.velocity.map(sane));
        }
        self.show_move();
        self.ask_of_move(MovementCue::Moved, scripts);
        if self.predicted()?.is_first_time {
            self.zoom();
            self.hear_own_move(events, scripts);
        }
        Some(())
    }

    /// Writes the outcome into the player's props, where animation and scripts look for it.
    fn show_move(&mut self) -> Option<()> {
        let level = self.level.as_mut()?;
        let (player, settings, entities) = (
            &level.prediction.player,
            &level.settings,
            &mut level.entities,
        );
        let own = entities
            .own()
            .filter(|_| player.move_type != MoveType::Frozen)?;
        let ground = entities
            .at(player.ground.into())
            .filter(|_| player.on_ground);
        let ground = ground.map_or(EntityHandle::NONE, |it| it.handle);
        let kept = own.get(FLAGS) & !PlayerState::FLAGS;
        let (own, hull) = (own.handle, player.hull(settings));
        entities.set(own, FLAGS, kept | player.flags());
        entities.set(own, GROUND, ground);
        entities.set(own, MOVE_TYPE, player.move_type as u32);
        entities.set(own, WATER_LEVEL, player.water_level as u32);
        entities.set(own, DUCKED, player.ducked);
        entities.set(own, MAX_SPEED, self.exchange.data.max_speed);
        entities.set(own, props::MINS, hull.min);
        entities.set(own, props::MAXS, hull.max);
        entities.set(own, props::VELOCITY, player.velocity);
        entities.set(own, VIEW_OFFSET, Vec3::Z * player.eye_height(settings));
        Some(())
    }

    /// Offline, the zoom key does what a server would have it do.
    fn zoom(&mut self) -> Option<()> {
        let level = self.level.as_ref().filter(|it| !it.online)?;
        let (latest, own) = (&level.prediction.latest, level.entities.own()?.handle);
        let [is_zooming, was_zooming] =
            [latest.command.buttons, latest.old_buttons].map(|it| it & Buttons::ZOOM.bits() != 0);
        (is_zooming != was_zooming)
            .then(|| self.set_fov(own, ZOOM_FOV * f32::from(is_zooming), ZOOM_SECONDS))?
    }

    /// Like [`Self::ask`]. A script may take the ground from under the player's entity meanwhile.
    fn ask_of_move(&mut self, cue: MovementCue<'_>, scripts: &mut impl Scripts) -> Option<bool> {
        let ground = |game: &Self| Some(game.entities()?.own()?.get(GROUND));
        let before = ground(self);
        let is_handled = self.ask(cue, scripts);
        if ground(self) != before && ground(self) == Some(EntityHandle::NONE) {
            self.own_state_mut()?.on_ground = false;
        }
        Some(is_handled)
    }

    /// The entities that the running move could meet.
    pub fn neighbours(&self) -> Vec<EntityHandle> {
        let (mut found, mut space) = (Vec::new(), self.space());
        if let Some(level) = &self.level {
            let player = &level.prediction.player;
            space.filter = Filter::player(level.about.player);
            space.is_near(
                player.origin,
                player.hull(&level.settings),
                NEIGHBOURHOOD,
                |index| {
                    found.extend(self.entity_at(index.into()));
                    false
                },
            );
        }
        found
    }

    /// Lets the running move go through an entity.
    pub fn pass_through(&mut self, entity: EntityHandle) {
        if !self.exchange.passable.contains(&(entity.index() as u16)) {
            self.exchange.passable.push(entity.index() as u16);
        }
    }

    fn simulate_move(&mut self) -> Option<Events> {
        self.spread_news();
        let (level, data, mut space) = (self.level.as_ref()?, &self.exchange.data, self.space());
        let passes = |index, _: &Solid| self.exchange.passable.contains(&index);
        space.filter = Filter {
            passes: Some(&passes),
            ..Filter::player(level.about.player)
        };
        let scale = level
            .entities
            .own()
            .map(|it| it.get(TIME_SCALE))
            .filter(|&it| it > 0.0);
        let seconds = level.about.tick_interval * scale.unwrap_or(1.0);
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
        let mut player = level.prediction.player;
        (player.origin, player.velocity) = (data.origin.map(sane), data.velocity);
        player.old_buttons = Buttons::from_bits_retain(data.old_buttons);
        let events = movement::simulate_in(space, &settings, &mut player, &command, seconds);
        *self.own_state_mut()? = player;
        let data = &mut self.exchange.data;
        (data.origin, data.velocity) = (player.origin, player.velocity);
        Some(events)
    }
}
