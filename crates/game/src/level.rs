//! One stay on one map, with or without a server.

use std::collections::BTreeMap;
use std::time::Duration;

use collision::movement::Settings;
use shm_protocol::feed::{self, PlayerInfo};
use tier::convars::ConVars;

use crate::effects::Shown;
use crate::entities::Entities;
use crate::networked::Networked;
use crate::prediction::Prediction;
use crate::sounds::Sounds;
use crate::timeline::Timeline;

pub(crate) const DEFAULT_TICK_INTERVAL: f32 = 0.015;

#[derive(Debug)]
pub(crate) struct Level {
    pub about: feed::Level,
    pub online: bool,
    pub entities: Entities,
    pub animations: crate::animation::Animations,
    pub networked: Networked,
    pub players: BTreeMap<u16, PlayerInfo>,
    /// Lines that scripts have not seen yet.
    pub chat: Vec<String>,
    pub sounds: Sounds,
    pub effects: Shown,
    pub physics: crate::Physics,
    pub timeline: Timeline,
    pub snapshot_tick: u32,
    pub prediction: Prediction,
    pub settings: Settings,
    /// When the next command is due. `None` until the player is in the world.
    pub next_tick: Option<Duration>,
}

impl Level {
    pub fn new(mut about: feed::Level, online: bool) -> Self {
        if !(0.001..=0.1).contains(&about.tick_interval) {
            about.tick_interval = DEFAULT_TICK_INTERVAL;
        }
        Self {
            entities: Entities::new(about.player.into()),
            about,
            online,
            animations: Default::default(),
            networked: Networked::default(),
            players: BTreeMap::new(),
            chat: Vec::new(),
            sounds: Sounds::default(),
            effects: Shown::default(),
            physics: Default::default(),
            timeline: Timeline::default(),
            snapshot_tick: 0,
            prediction: Prediction::default(),
            settings: Settings::SANDBOX,
            next_tick: None,
        }
    }

    pub fn tick_interval(&self) -> Duration {
        Duration::from_secs_f32(self.about.tick_interval)
    }

    pub fn update_settings(&mut self, convars: &ConVars) {
        let settings = &mut self.settings;
        settings.gravity = convars.number("sv_gravity");
        settings.friction = convars.number("sv_friction");
        settings.stop_speed = convars.number("sv_stopspeed");
        settings.accelerate = convars.number("sv_accelerate");
        settings.air_accelerate = convars.number("sv_airaccelerate");
        // A player who cannot walk at all is one whose class says nothing of movement.
        let own = self.entities.own().map(|own| &own.props.player);
        if let Some(player) = own.filter(|player| player.walk_speed > 0.0) {
            settings.walk_speed = player.walk_speed;
            settings.run_speed = player.run_speed;
            settings.slow_walk_speed = player.slow_walk_speed;
            settings.crouch_factor = player.crouch_factor;
            settings.duck_seconds = player.duck_seconds;
            settings.unduck_seconds = player.unduck_seconds;
            settings.step_height = player.step_height;
            settings.jump_power = player.jump_power;
        }
    }
}
