//! One stay on one map, with or without a server.

use std::collections::BTreeMap;
use std::time::Duration;

use collision::movement::{Footsteps, Settings};
use shm_protocol::feed::{self, PlayerInfo};

use crate::camera::Eyes;
use crate::effects::Shown;
use crate::entities::{Entities, PerEntity};
use crate::networked::Networked;
use crate::prediction::Prediction;
use crate::sounds::Sounds;
use crate::timeline::Timeline;
use crate::traces::Obstacles;

pub(crate) const DEFAULT_TICK_INTERVAL: f32 = 0.015;

#[derive(Debug)]
pub(crate) struct Level {
    pub about: feed::Level,
    pub online: bool,
    pub entities: Entities,
    pub animations: crate::animation::Animations,
    pub attention: crate::attention::Attention,
    pub networked: Networked,
    pub met: crate::entities::support::Met,
    pub players: BTreeMap<u16, PlayerInfo>,
    pub sounds: Sounds,
    pub effects: Shown,
    pub physics: crate::Physics,
    pub timeline: Timeline,
    pub snapshot_tick: u32,
    pub prediction: Prediction,
    pub settings: Settings,
    pub obstacles: Obstacles,
    pub eyes: Eyes,
    pub footsteps: PerEntity<Footsteps>,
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
            attention: Default::default(),
            networked: Networked::default(),
            met: Default::default(),
            players: BTreeMap::new(),
            sounds: Sounds::default(),
            effects: Shown::default(),
            physics: Default::default(),
            timeline: Timeline::default(),
            snapshot_tick: 0,
            prediction: Prediction::default(),
            settings: Settings::SANDBOX,
            obstacles: Obstacles::default(),
            eyes: Eyes::default(),
            footsteps: PerEntity::default(),
            next_tick: None,
        }
    }

    pub fn tick_interval(&self) -> Duration {
        Duration::from_secs_f32(self.about.tick_interval)
    }
}
