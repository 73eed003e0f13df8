//! The simulation as its owner sees it: input and time go in, messages come out.

use std::time::Duration;

use shm_protocol::control::{Report, clip};
use shm_protocol::feed::ToNet;
use shm_protocol::input::Input;
use shm_protocol::scene::{Camera, Draw};
use shm_protocol::sound::ToAudio;
use tier::convars::ConVars;
use tier::keys::Key;

use crate::binds::Gesture;
use crate::controls::Controls;
use crate::level::Level;
use crate::replay::Replay;
use crate::{Cue, Exchange, Map, Scene, Scripts, ServerLua};

/// Time lost to a longer stall is not made up for with commands.
const CATCH_UP_LIMIT: Duration = Duration::from_millis(250);
const SCREEN_LIMIT: u32 = 1 << 14;

/// Messages that wait for the game's owner to carry them off.
#[derive(Debug, Default)]
pub struct Outbox {
    pub net: Vec<ToNet>,
    pub audio: Vec<ToAudio>,
    pub fetch: Vec<shm_protocol::web::ToFetch>,
    pub broker: Vec<Report>,
}

#[derive(Debug)]
pub struct Game {
    pub convars: ConVars,
    pub models: studio::Models,
    pub scene: Scene,
    pub desktop: crate::Desktop,
    pub outbox: Outbox,
    pub web: crate::Web,
    pub(crate) voices: crate::sounds::Voices,
    /// These three last as long as the scene.
    pub weapons: crate::Weapons,
    pub fleeting: crate::Fleeting,
    pub display: crate::Display,
    /// It comes before its level does.
    pub server_lua: ServerLua,
    pub exchange: Exchange,
    pub(crate) controls: Controls,
    pub(crate) level: Option<Level>,
    /// It outlives its level, for the next may be on the same map.
    pub(crate) map: Option<Map>,
    /// Present once net has said that it plays a file.
    pub(crate) replay: Option<Replay>,
    pub(crate) waiting_commands: Vec<Vec<String>>,
    pub(crate) screen: [u32; 2],
    pub(crate) now: Duration,
    pub(crate) last_frame: Duration,
    pub(crate) frame_time: Duration,
    /// That of the last frame in the world.
    pub(crate) camera: Option<Camera>,
    pub(crate) hud: Vec<Draw>,
    pub(crate) commands_made: u32,
}

impl Game {
    /// A game with no level, on a screen of this many pixels.
    pub fn new(convars: ConVars, screen: [u32; 2]) -> Self {
        Self {
            convars,
            models: Default::default(),
            scene: Scene::new(None),
            desktop: Default::default(),
            outbox: Outbox::default(),
            web: Default::default(),
            voices: Default::default(),
            weapons: Default::default(),
            fleeting: Default::default(),
            display: Default::default(),
            server_lua: ServerLua::default(),
            exchange: Exchange::default(),
            controls: Controls::default(),
            level: None,
            map: None,
            replay: None,
            waiting_commands: Vec::new(),
            screen,
            now: Duration::ZERO,
            last_frame: Duration::ZERO,
            frame_time: Duration::ZERO,
            camera: None,
            hud: Vec::new(),
            commands_made: 0,
        }
    }

    pub fn bind(&mut self, key: Key, command: String) {
        self.controls.bind(key, command);
    }

    pub fn input(&mut self, input: Input) {
        match input {
            Input::Key(key, down) => self.controls.gestures.push_back(Gesture::Key(key, down)),
            Input::Mouse(counts) => self.controls.move_mouse(counts),
            Input::ReleaseAll => self.controls.gestures.push_back(Gesture::ReleaseAll),
            Input::Screen(size) => {
                self.screen = size.map(|side| side.clamp(1, SCREEN_LIMIT));
                self.configure_scene();
            }
            // Whoever asked has stopped waiting.
            Input::Pixels(_) => {}
            // Panels alone read these.
            Input::Cursor(_) | Input::Repeat(_) | Input::Console(_) | Input::Menu(_) => {}
            Input::Focus(has_focus) => self.desktop.lacks_focus = !has_focus,
            Input::Text(_) | Input::Composing(_) | Input::Paste(_) => {}
        }
    }

    /// The map that must be given to [`Self::set_map`] before the player can enter the level.
    pub fn missing_map(&self) -> Option<&str> {
        let name = &self.level.as_ref()?.about.map;
        self.map.is_none().then_some(name)
    }

    pub fn set_map(&mut self, map: Map) {
        if let Some(level) = self.level.as_mut().filter(|level| !level.online) {
            level.populate(&map, self.convars.text("name"));
            level.give_speeds();
            self.controls.look(map.spawn.angles);
        }
        self.map = Some(map);
        // The map may bring models of its own.
        self.models.clear();
        self.retry_models();
        self.update_all_solids();
    }

    /// Has a server's map loaded again, if files that its static props lacked have come.
    pub fn drop_outdated_map(&mut self, vfs: &vfs::Vfs) {
        if self.level.as_ref().is_some_and(|level| level.online) {
            (self.map).take_if(|map| map.lacking.iter().any(|path| vfs.exists(path)));
            (self.map.iter_mut()).for_each(|map| map.catalog.forget_failures());
            self.update_all_solids();
        }
    }

    /// Has every worker unload the map, whose name is to mean another file. False during a level.
    pub fn forget_map(&mut self) -> bool {
        if self.level.is_none() && self.map.take().is_some() {
            (self.scene, self.camera) = (Scene::new(None), None);
            self.outbox.audio.push(ToAudio::Reset { map: None });
        }
        self.level.is_none()
    }

    /// Ends the level, if there is one. The map stays loaded and on the screen.
    pub fn leave(&mut self, scripts: &mut impl Scripts) {
        if self.is_in_world() {
            scripts.run(Cue::ShutDown, self);
        }
        self.cancel_requests();
        if let Some(level) = self.level.take() {
            self.show_map(level.about.map);
        }
    }

    pub(crate) fn begin(&mut self, level: Level) {
        let name = level.about.map.clone();
        if self.map.as_ref().is_some_and(|map| map.name != name) {
            (self.map, self.camera) = (None, None);
        }
        self.show_map(name);
        self.level = Some(level);
    }

    pub(crate) fn show_map(&mut self, name: String) {
        self.scene = Scene::new(Some(name.clone()));
        (self.weapons, self.fleeting, self.display) = Default::default();
        self.configure_scene();
        self.outbox.audio.push(ToAudio::Reset { map: Some(name) });
    }

    pub fn is_in_world(&self) -> bool {
        self.next_tick().is_some()
    }

    /// When [`Self::advance`] next has a command to make.
    pub fn next_tick(&self) -> Option<Duration> {
        self.level.as_ref()?.next_tick
    }

    /// Enters the world if all is ready, and makes one command for each tick that has come.
    pub fn advance(&mut self, now: Duration, scripts: &mut impl Scripts) {
        let seconds = now
            .saturating_sub(self.now)
            .min(CATCH_UP_LIMIT)
            .as_secs_f32();
        self.now = now;
        self.replay_commands(scripts);
        self.take_input(scripts);
        let clock = self.clock(now);
        let Some(level) = &mut self.level else {
            return;
        };
        level.timeline.advance(clock);
        level.prediction.settle(seconds);
        if let Some(next) = &mut level.next_tick {
            *next = now.saturating_sub(CATCH_UP_LIMIT).max(*next);
            self.controls.turn(seconds);
        } else if self.map.is_some() && level.has_viewer(self.replay.is_some()) {
            level.next_tick = Some(now);
            scripts.run(Cue::Boot, self);
            for words in std::mem::take(&mut self.waiting_commands) {
                self.command(words, scripts);
            }
        }
        self.deliver_events(scripts);
        // Once, however many ticks are due: else a slow hook would put the realm ever further behind.
        if self.next_tick().is_some_and(|due| due <= now) {
            scripts.run(Cue::Tick, self);
        }
        while let Some(due) = self.next_tick().filter(|&due| due <= now) {
            self.tick(due, scripts);
        }
    }

    fn tick(&mut self, due: Duration, scripts: &mut impl Scripts) {
        if let Some(level) = &mut self.level {
            level.next_tick = Some(due + level.tick_interval());
            self.commands_made = self.commands_made.wrapping_add(1);
            let mut command = self.controls.take_command();
            command.number = self.commands_made;
            match &mut self.replay {
                Some(replay) => replay.steer(&command, &mut self.outbox),
                None => self.make_command(command, scripts),
            }
        }
    }

    pub(crate) fn print(&mut self, line: String) {
        self.outbox.broker.push(Report::Print(clip(line)));
    }
}
