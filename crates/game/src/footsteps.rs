//! Every player's footsteps. Servers leave those of players in sight to the client.

use collision::mask;
use collision::movement::{
    Events, Footing, Footstep, Footsteps, HARD_LANDING_SPEED, MoveType, PlayerState, Settings,
    WaterLevel,
};
use glam::Vec3;
use shm_protocol::spare;

use crate::entities::{ENTITY_LIMIT, Kind};
use crate::own_player::water_level;
use crate::{EntityHandle, Game, MovementCue, Scripts, sounds};

/// Nobody further away is heard, so their ground is not looked at.
const HEARING_DISTANCE: f32 = 2048.0;
const FLOOR_REACH: f32 = 8.0;
/// A faster fall hurts, and is loudest.
const SAFE_FALL_SPEED: f32 = 526.5;
const NORMAL_LEVEL: u16 = 75;

impl Game {
    /// After a command's first run.
    pub(crate) fn hear_own_move(
        &mut self,
        events: Events,
        scripts: &mut impl Scripts,
    ) -> Option<()> {
        let (own, player) = (self.local_player()?, *self.own_state()?);
        let landing = events.landed.filter(|&it| it >= HARD_LANDING_SPEED);
        let volume = match landing {
            _ if events.jumped => Some(1.0),
            Some(_) if player.water_level > WaterLevel::Dry => Some(0.5),
            Some(speed) => Some(if speed > SAFE_FALL_SPEED { 1.0 } else { 0.85 }),
            None => None,
        };
        let seconds = self.frame_time().as_secs_f32();
        let strides = self.strides(own)?;
        let step = match volume {
            Some(volume) => strides.stamp(&player, volume),
            None => strides.advance(&player, seconds)?,
        };
        self.take_step(own, &player, step, scripts)
    }

    /// Once a frame.
    pub(crate) fn hear_others(&mut self, scripts: &mut impl Scripts) -> Option<()> {
        let (ears, seconds) = (self.camera?.origin, self.frame_time.as_secs_f32());
        let level = self.level.as_ref().filter(|it| !it.networked.is_paused)?;
        let own = level.about.player;
        let slots = 1..=usize::from(level.about.max_players).min(ENTITY_LIMIT - 1);
        let is_predicted = self.replay.is_none();
        for index in slots.filter(|&it| it != usize::from(own) || !is_predicted) {
            if let Some((handle, player)) = self.gait_at(index)
                && player.origin.distance(ears) < HEARING_DISTANCE
                && let Some(step) = self.strides(handle)?.advance(&player, seconds)
            {
                self.take_step(handle, &player, step, scripts);
            }
        }
        Some(())
    }

    fn gait_at(&self, index: usize) -> Option<(EntityHandle, PlayerState)> {
        let entity = self.entities()?.at(index)?;
        let stated = &entity.props.player;
        let player = PlayerState {
            origin: entity.pose().origin,
            velocity: entity.props.velocity,
            move_type: MoveType::from_network(stated.move_type),
            on_ground: stated.flags & PlayerState::FLAG_ON_GROUND != 0,
            ducked: stated.flags & PlayerState::FLAG_DUCKING != 0,
            water_level: water_level(entity),
            ..PlayerState::default()
        };
        let is_about = entity.kind == Kind::Player && !entity.dormant && !stated.dead;
        is_about.then_some((entity.handle, player))
    }

    fn strides(&mut self, player: EntityHandle) -> Option<&mut Footsteps> {
        Some(self.level.as_mut()?.footsteps.entry(player))
    }

    fn take_step(
        &mut self,
        handle: EntityHandle,
        player: &PlayerState,
        step: Footstep,
        scripts: &mut impl Scripts,
    ) -> Option<()> {
        let convars = &self.level.as_ref()?.networked.convars;
        if convars.get("sv_footsteps").is_some_and(|it| it == "0") {
            return None;
        }
        let mut sound = sounds::footstep(step, handle.index() as u16, self.commands_made);
        if let Some(name) = self.step_sound(handle, player, step) {
            spare::give(std::mem::replace(&mut sound.name, name).into_bytes());
        }
        if Some(handle) != self.viewpoint().inside {
            (sound.origin, sound.level) = (Some(player.origin), NORMAL_LEVEL);
        }
        self.exchange.step_seconds = self.strides(handle)?.seconds_to_next;
        let is_muted = self.ask(MovementCue::Footstep(handle, step, &sound.name), scripts);
        self.strides(handle)?.seconds_to_next = self.exchange.step_seconds;
        (!is_muted).then(|| self.emit(sound))
    }

    /// The sound script for what is underfoot, if the game has one.
    fn step_sound(
        &mut self,
        handle: EntityHandle,
        player: &PlayerState,
        step: Footstep,
    ) -> Option<String> {
        let (from, hull) = (player.origin + Vec3::Z, player.hull(&Settings::SANDBOX));
        // A jump has already taken the player a tick's way up.
        let to = from - Vec3::Z * FLOOR_REACH;
        let floor = self.trace(from, to, hull, mask::PLAYER_SOLID, Some(handle));
        let surfaces = &self.catalog()?.surfaces;
        let surface = match step.footing {
            Footing::Ground => surfaces.all().get(usize::from(floor.surface)),
            Footing::Ladder => surfaces.get_or_default("ladder"),
            Footing::Wading => surfaces.get_or_default("wade"),
            Footing::Puddle => surfaces.get_or_default("water"),
        };
        let sounds = &surface?.sounds;
        let name = [&sounds.step_right, &sounds.step_left][usize::from(step.left_foot)];
        (!name.is_empty()).then(|| spare::text(name))
    }
}
