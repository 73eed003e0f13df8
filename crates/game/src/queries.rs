//! What scripts and the status report may ask of the game.

use std::time::Duration;

use collision::movement::PlayerState;
use glam::Vec3;
use shm_protocol::control::World;
use shm_protocol::feed::{Level, PlayerInfo};
use tier::keys::Key;

use crate::entities::Kind;
use crate::{EntityHandle, Game};

/// An entity as it is shown: interpolated, or predicted for the player's own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct EntityState {
    pub origin: Vec3,
    /// Pitch, yaw and roll in degrees.
    pub angles: Vec3,
    pub eyes: Vec3,
    pub eye_angles: Vec3,
    pub velocity: Vec3,
    pub health: i32,
    pub max_health: i32,
    pub is_player: bool,
}

impl Game {
    /// The level's time in seconds: the server's, if there is one.
    pub fn time(&self) -> f64 {
        (self.predicted()).map_or_else(|| self.unpredicted_time(), |command| command.time)
    }

    /// The time last given to [`Self::advance`].
    pub fn real_time(&self) -> Duration {
        self.now
    }

    /// The time between the last two frames; while a command runs, a tick.
    pub fn frame_time(&self) -> Duration {
        let level = self.level.as_ref().filter(|it| it.prediction.is_running);
        level.map_or(self.frame_time, |it| it.tick_interval())
    }

    /// Width and height in pixels.
    pub fn screen(&self) -> [u32; 2] {
        self.screen
    }

    pub fn level(&self) -> Option<&Level> {
        Some(&self.level.as_ref()?.about)
    }

    /// The map's name with no folder or extension, even if it was given as a path.
    pub fn map_name(&self) -> &str {
        let path = self.level().map_or("", |level| &level.map);
        let file = path.rsplit('/').next().unwrap_or(path);
        file.strip_suffix(".bsp").unwrap_or(file)
    }

    /// The first key that is bound to exactly this command.
    pub fn key_for(&self, command: &str) -> Option<Key> {
        self.controls.key_for(command)
    }

    pub fn entity_at(&self, index: usize) -> Option<EntityHandle> {
        Some(self.level.as_ref()?.entities.at(index)?.handle)
    }

    pub fn local_player(&self) -> Option<EntityHandle> {
        Some(self.level.as_ref()?.entities.own()?.handle)
    }

    /// The players who have an entity, in index order.
    pub fn players(&self) -> impl Iterator<Item = EntityHandle> {
        let indices = self.level.iter().flat_map(|level| level.players.keys());
        indices.filter_map(|&index| self.entity_at(index.into()))
    }

    pub fn player_info(&self, player: EntityHandle) -> Option<&PlayerInfo> {
        self.level.as_ref()?.players.get(&(player.index() as u16))
    }

    /// A player's SteamID as text. `None` offline.
    pub fn steam_id(&self, player: EntityHandle) -> Option<String> {
        let slot = u16::try_from(player.index().checked_sub(1)?).ok()?;
        let entry = self.networked()?.table("userinfo")?.get(slot)?;
        let dialect = match self.is_stock() {
            true => protocol::Dialect::STOCK,
            false => protocol::Dialect::GMOD_2026,
        };
        let info = protocol::player_info::PlayerInfo::read(&entry.data, &dialect)?;
        Some(info.steam_id)
    }

    /// All that [`Self::entity`] says of this client's player which is not in their entity.
    pub fn own_stance(&self) -> Option<(PlayerState, Vec3)> {
        let commanded = self.predicted().map(|it| it.command.angles);
        Some((
            *self.own_state()?,
            commanded.unwrap_or(self.controls.angles()),
        ))
    }

    /// That of the last snapshot.
    pub fn snapshot_tick(&self) -> u32 {
        self.level.as_ref().map_or(0, |level| level.snapshot_tick)
    }

    /// `None` once the entity is gone.
    pub fn entity(&self, handle: EntityHandle) -> Option<EntityState> {
        let level = self.level.as_ref()?;
        let entity = level.entities.get(handle)?;
        let (props, pose) = (&entity.props, entity.pose());
        let mut state = EntityState {
            origin: pose.origin,
            angles: entity.angles(),
            eyes: pose.origin,
            eye_angles: entity.eye_angles(),
            velocity: props.velocity,
            health: props.health,
            max_health: props.max_health,
            is_player: entity.kind == Kind::Player,
        };
        if Some(handle) == self.local_player() {
            [state.origin, state.eyes] = self.own_place()?;
            state.velocity = level.prediction.player.velocity;
            state.eye_angles = self.own_eye_angles();
            state.angles = Vec3::Y * state.eye_angles.y;
        } else if state.is_player {
            state.eyes = self.eyes_of(entity);
        } else {
            state.eye_angles = state.angles;
        }
        Some(state)
    }

    /// Whether [`Self::world`] would say this. It allocates nothing.
    pub fn is_world(&self, told: Option<&World>) -> bool {
        match (self.level.as_ref().filter(|_| self.is_in_world()), told) {
            (Some(level), Some(told)) => {
                told.map == self.map_name()
                    && told.players as usize == level.players.len()
                    && told.entities as usize == level.entities.networked_count()
                    && told.position == level.prediction.player.origin
                    && told.angles == self.controls.angles()
                    && told.prediction_errors == level.prediction.errors
                    && told.missing_classes.iter().eq(self.missing())
            }
            (level, told) => level.is_none() && told.is_none(),
        }
    }

    /// `None` outside the world.
    pub fn world(&self) -> Option<World> {
        let level = self.level.as_ref().filter(|_| self.is_in_world())?;
        Some(World {
            map: self.map_name().to_owned(),
            players: level.players.len() as u32,
            entities: level.entities.networked_count() as u32,
            position: level.prediction.player.origin,
            angles: self.controls.angles(),
            prediction_errors: level.prediction.errors,
            missing_classes: self.missing().map(String::from).collect(),
        })
    }
}
