//! The player's own entity: what snapshots say of it, and where it is shown.

use std::time::Duration;

use collision::Bounds;
use collision::movement::{MoveType, PlayerState, Settings, WaterLevel};
use glam::Vec3;
use tier::convars::ConVars;

use crate::controls::signed_angles;
use crate::entities::{Entities, Entity, Pose, Prop, props};
use crate::level::Level;
use crate::prediction::Truth;
use crate::traces::Obstacles;
use crate::{EntityHandle, Game, spectating};

const TICK_BASE: Prop<u32> = Prop::named("m_nTickBase");
pub(crate) const GROUND: Prop<EntityHandle> = Prop::named("m_hGroundEntity");
pub(crate) const VEHICLE: Prop<EntityHandle> = Prop::named("m_hVehicle");
const LADDER: Prop<EntityHandle> = Prop::named("m_hLadder");
const BASE_VELOCITY: Prop<Vec3> = Prop::named("m_vecBaseVelocity");
const PUNCH: Prop<Vec3> = Prop::named("m_vecPunchAngle");
const PUNCH_VELOCITY: Prop<Vec3> = Prop::named("m_vecPunchAngleVel");
const WATER_LEVEL: Prop<u32> = Prop::named("m_nWaterLevel");
const GRAVITY: Prop<f32> = Prop::named("m_flGravity");
pub(crate) const TIME_SCALE: Prop<f32> = Prop::named("m_flLaggedMovementValue");
const VIEW_OFFSETS: [Prop<Vec3>; 2] = [
    Prop::named("m_ViewOffset"),
    Prop::named("m_ViewOffsetDucked"),
];
/// Not networked: scripts set them on both sides. The corners of the standing and the ducked hull.
const HULLS: Prop<Vec3> = Prop::named("hulls");
const FLAG_FROZEN: u32 = 1 << 6;
/// How near something that moves must be to excuse a wrong prediction.
const CONTACT_REACH: f32 = 24.0;

type Field = fn(&mut Settings) -> &mut f32;

#[rustfmt::skip]
const SETTINGS: [(Prop<f32>, Field); 9] = [
    (Prop::named("m_fWalkSpeed"), |it| &mut it.walk_speed),
    (Prop::named("m_fSprintSpeed"), |it| &mut it.run_speed),
    (Prop::named("m_fSlowWalkSpeed"), |it| &mut it.slow_walk_speed),
    (Prop::named("m_fLadderSpeed"), |it| &mut it.ladder_speed),
    (Prop::named("m_fCrouchedWalkSpeed"), |it| &mut it.crouch_factor),
    (Prop::named("m_fDuckSpeed"), |it| &mut it.duck_seconds),
    (Prop::named("m_fUnDuckSpeed"), |it| &mut it.unduck_seconds),
    (Prop::named("m_StepSize"), |it| &mut it.step_height),
    (Prop::named("m_JumpPower"), |it| &mut it.jump_power),
];

/// The vehicle that a player is in, or whatever else they are fastened to.
pub(crate) fn mount<'a>(entities: &'a Entities, player: &Entity) -> Option<&'a Entity> {
    (entities.thing(player.get(VEHICLE))).or_else(|| entities.parent(player))
}

/// The standing hull and the ducked one.
pub fn hulls(player: &Entity) -> [Bounds; 2] {
    let usual = [
        Settings::SANDBOX.standing_hull,
        Settings::SANDBOX.ducked_hull,
    ];
    [0, 1].map(|stance| {
        let set = Bounds::new(
            player.get(HULLS.at(stance * 8)),
            player.get(HULLS.at(stance * 8 + 4)),
        );
        let is_current = usize::from(player.props.player.ducked) == stance;
        let sent =
            is_current.then(|| Bounds::new(player.get(props::MINS), player.get(props::MAXS)));
        let mut known = [Some(set), sent].into_iter().flatten();
        known
            .find(|it| it.size().min_element() > 0.0)
            .unwrap_or(usual[stance])
    })
}

pub(crate) fn water_level(player: &Entity) -> WaterLevel {
    match player.get(WATER_LEVEL) {
        0 => WaterLevel::Dry,
        1 => WaterLevel::Feet,
        2 => WaterLevel::Waist,
        _ => WaterLevel::Eyes,
    }
}

fn state_of(entities: &Entities, own: &Entity) -> PlayerState {
    let player = &own.props.player;
    // The rails of func_useableladder are left to the server.
    let is_moved_for_us = player.dead
        || mount(entities, own).is_some()
        || entities.thing(own.get(LADDER)).is_some()
        || spectating::Mode::of(own).is_some_and(|it| it != spectating::Mode::Roaming);
    PlayerState {
        origin: entities.networked_pose(own).origin,
        velocity: own.props.velocity,
        move_type: match is_moved_for_us {
            true => MoveType::Frozen,
            false => MoveType::from_network(player.move_type),
        },
        on_ground: player.flags & PlayerState::FLAG_ON_GROUND != 0,
        ground: entities
            .thing(own.get(GROUND))
            .map_or(0, |it| it.handle.index() as u16),
        base_velocity: own.get(BASE_VELOCITY),
        punch: own.get(PUNCH),
        punch_velocity: own.get(PUNCH_VELOCITY),
        ducked: player.ducked,
        ducking: player.ducking,
        duck_time: player.duck_time,
        water_level: water_level(own),
        ..PlayerState::default()
    }
}

impl Level {
    pub fn update_settings(&mut self, convars: &ConVars) {
        let settings = &mut self.settings;
        settings.gravity = convars.number("sv_gravity");
        settings.friction = convars.number("sv_friction");
        settings.stop_speed = convars.number("sv_stopspeed");
        settings.accelerate = convars.number("sv_accelerate");
        settings.air_accelerate = convars.number("sv_airaccelerate");
        settings.max_velocity = convars.number("sv_maxvelocity");
        settings.noclip_factor = convars.number("sv_noclipspeed");
        settings.noclip_accelerate = convars.number("sv_noclipaccelerate");
        settings.spectator_factor = convars.number("sv_specspeed");
        // A class without a walking speed says nothing of movement.
        let own = self.entities.own();
        let Some(own) = own.filter(|it| it.raw(SETTINGS[0].0).is_some()) else {
            return;
        };
        for (prop, field) in SETTINGS {
            *field(settings) = own.get(prop);
        }
        settings.gravity *= Some(own.get(GRAVITY))
            .filter(|&it| it != 0.0)
            .unwrap_or(1.0);
        [settings.standing_hull, settings.ducked_hull] = hulls(own);
        let [standing, ducked] = VIEW_OFFSETS.map(|it| own.get(it).z);
        if standing > 0.0 {
            (settings.standing_eye_height, settings.ducked_eye_height) = (standing, ducked);
        }
    }

    /// Gives an offline player what a server's gamemode would.
    pub fn give_speeds(&mut self) {
        let (Some(own), mut usual) = (self.entities.own().map(|it| it.handle), Settings::SANDBOX)
        else {
            return;
        };
        for (prop, field) in SETTINGS {
            self.entities.set(own, prop, *field(&mut usual));
        }
        for (prop, height) in VIEW_OFFSETS
            .into_iter()
            .zip([usual.standing_eye_height, usual.ducked_eye_height])
        {
            self.entities.set(own, prop, Vec3::Z * height);
        }
    }

    /// Whether the server holds the player still, their view too.
    pub fn is_frozen(&self) -> bool {
        (self.entities.own()).is_some_and(|it| it.props.player.flags & FLAG_FROZEN != 0)
    }

    /// The entity that the player stands on, where the last snapshot has it.
    pub fn carrier(&self) -> Option<(EntityHandle, Pose)> {
        let player = &self.prediction.player;
        let ground = self.entities.at(player.ground.into());
        let ground = ground.filter(|it| player.on_ground && it.handle.names_a_thing())?;
        Some((ground.handle, self.entities.networked_pose(ground)))
    }

    /// From where prediction has the player on a moving thing to the same spot on it as it is drawn.
    pub fn carrier_lag(&self, carrier: Option<EntityHandle>) -> Vec3 {
        let feet = self.prediction.player.origin;
        carrier
            .and_then(|it| self.entities.get(it))
            .map_or(Vec3::ZERO, |ground| {
                (ground.pose() * self.entities.networked_pose(ground).inverse()).point(feet) - feet
            })
    }
}

impl Game {
    /// `teleports` are the player's counters before the snapshot.
    pub(crate) fn take_own_state(
        &mut self,
        last_command: Option<u32>,
        teleports: Option<[u8; 2]>,
    ) -> Option<()> {
        let level = self.level.as_ref().filter(|_| self.replay.is_none())?;
        let (entities, own) = (&level.entities, level.entities.own()?);
        if teleports.is_none() && level.next_tick.is_none() {
            // After a restart of the realm, the server still knows where the player looked.
            let seat = mount(entities, own).map(|it| entities.networked_pose(it).inverse());
            let angles = signed_angles(own.props.player.eye_angles);
            self.controls
                .look(seat.map_or(angles, |it| (it * Pose::new(Vec3::ZERO, angles)).angles()));
        }
        let (player, is_teleport) = (
            state_of(entities, own),
            teleports != Some(own.props.teleports),
        );
        let truth = Truth {
            player,
            tick: Some(own.get(TICK_BASE))
                .filter(|&it| it > 0)
                .unwrap_or(level.snapshot_tick),
            is_teleport,
            is_surprise: is_teleport
                || !self.predicts_movement()
                || player.move_type == MoveType::Frozen
                || self.is_jostled(&player),
        };
        let level = self.level.as_mut()?;
        if let Some((handle, before)) = level.prediction.carrier
            && let Some(ground) = level.entities.get(handle)
        {
            let now = level.entities.networked_pose(ground);
            if now != before {
                level.prediction.carry(now * before.inverse());
                level.prediction.carrier = Some((handle, now));
            }
        }
        level.prediction.correct(truth, last_command);
        Some(())
    }

    /// Whether the player is next to an entity that is on the move, which nothing can predict.
    fn is_jostled(&self, player: &PlayerState) -> bool {
        let Some(level) = &self.level else {
            return false;
        };
        let (mut space, Obstacles { shown, latest, .. }) = (self.space(), &level.obstacles);
        (space.solids, space.filter) =
            (Some(latest), collision::Filter::player(level.about.player));
        let place = |solids: &collision::Solids, index| {
            solids.get(index).map(|it| (it.origin, it.rotation))
        };
        let is_moving = |index| place(shown, index) != place(latest, index);
        space.is_near(
            player.origin,
            player.hull(&level.settings),
            CONTACT_REACH,
            is_moving,
        )
    }

    /// How much of the time to the next command has passed.
    pub(crate) fn tick_progress(&self) -> f32 {
        self.level.as_ref().map_or(1.0, |level| {
            let to_go = level
                .next_tick
                .map_or(Duration::ZERO, |it| it.saturating_sub(self.now));
            1.0 - to_go.div_duration_f32(level.tick_interval()).min(1.0)
        })
    }

    /// Where the player looks, in the world. In a seat, the controls' angles are relative to it.
    pub fn own_eye_angles(&self) -> Vec3 {
        let angles = self
            .predicted()
            .map_or(self.controls.angles(), |it| it.command.angles);
        let seat = self.entities().and_then(|it| mount(it, it.own()?));
        let seat = seat.filter(|_| self.replay.is_none());
        seat.map_or(angles, |it| {
            (it.pose() * Pose::new(Vec3::ZERO, angles)).angles()
        })
    }

    /// The player's feet and eyes: as predicted while a command runs, and else as they are shown.
    pub fn own_place(&self) -> Option<[Vec3; 2]> {
        let level = self.level.as_ref()?;
        let (prediction, player) = (&level.prediction, &level.prediction.player);
        if let Some(own) = level.entities.own().filter(|_| self.follows_snapshots()) {
            return Some([own.pose().origin, self.eyes_of(own)]);
        }
        Some(match prediction.is_running {
            true => [player.origin, player.eye_position(&level.settings)],
            false => {
                let lag = level.carrier_lag(prediction.carrier.map(|it| it.0));
                prediction
                    .shown(self.tick_progress(), &level.settings)
                    .map(|it| it + lag)
            }
        })
    }

    /// Whether the player is shown between snapshots, like everybody else.
    fn follows_snapshots(&self) -> bool {
        let is_left = |it: &Level| it.online && it.prediction.player.move_type == MoveType::Frozen;
        self.replay.is_none() && self.level.as_ref().is_some_and(is_left)
    }

    /// Once a frame, after the other entities.
    pub(crate) fn place_own_player(&mut self) -> Option<()> {
        let is_pinned = !self.follows_snapshots() && self.replay.is_none();
        let pose = Pose::new(self.own_place()?[0], Vec3::Y * self.controls.angles().y);
        let own = self.local_player()?;
        self.entities_mut()?.pin(own, is_pinned.then_some(pose));
        Some(())
    }

    /// Gives a player a standing or a ducked hull; an empty one means the usual.
    pub fn set_hull(&mut self, player: EntityHandle, is_ducked: bool, hull: Bounds) {
        if let Some(entities) = self.entities_mut() {
            let first = usize::from(is_ducked) * 8;
            entities.set(player, HULLS.at(first), hull.min);
            entities.set(player, HULLS.at(first + 4), hull.max);
        }
    }
}
