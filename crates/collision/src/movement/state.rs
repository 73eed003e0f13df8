//! What movement remembers about a player from one command to the next.

use glam::Vec3;

use super::{Buttons, Settings};
use crate::Bounds;

/// How a player moves. The values are those of the `movetype` property.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum MoveType {
    Frozen = 0,
    #[default]
    Walk = 2,
    Fly = 4,
    Noclip = 8,
    Ladder = 9,
    /// A spectator who roams.
    Observer = 10,
}

impl MoveType {
    /// Reads the `movetype` property. Types that are not simulated here stand still, which leaves
    /// them to the server.
    pub fn from_network(value: u32) -> Self {
        [
            Self::Walk,
            Self::Fly,
            Self::Noclip,
            Self::Ladder,
            Self::Observer,
        ]
        .into_iter()
        .find(|&kind| kind as u32 == value)
        .unwrap_or(Self::Frozen)
    }
}

/// How deep a player is in water. The values are those of `m_nWaterLevel`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum WaterLevel {
    #[default]
    Dry = 0,
    Feet = 1,
    Waist = 2,
    Eyes = 3,
}

/// A player between two commands. What is networked survives exactly and [`Self::recall`] adds the
/// rest, so replaying commands from a snapshot repeats what the server does.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PlayerState {
    /// `m_vecOrigin`: the middle of the soles.
    pub origin: Vec3,
    /// `m_vecVelocity`.
    pub velocity: Vec3,
    /// `movetype`.
    pub move_type: MoveType,
    /// [`Self::FLAG_ON_GROUND`] in `m_fFlags`.
    pub on_ground: bool,
    /// `m_hGroundEntity`'s index, while `on_ground`.
    pub ground: u16,
    /// `m_vecBaseVelocity`: that of a conveyor or a push, which friction does not touch. Its
    /// upward part is an acceleration.
    pub base_velocity: Vec3,
    /// `m_vecPunchAngle` and `m_vecPunchAngleVel`, in degrees.
    pub punch: Vec3,
    pub punch_velocity: Vec3,
    /// `m_bDucked`: the hull is the low one.
    pub ducked: bool,
    /// `m_bDucking`: the view is on its way down or up.
    pub ducking: bool,
    /// `m_flDucktime`: counts down from 1000 in milliseconds, in steps of a half.
    pub duck_time: f32,
    /// Found afresh by every command, so it need not be restored.
    pub water_level: WaterLevel,
    /// The buttons of the command that led to this state.
    pub old_buttons: Buttons,
    /// The normal of the ladder last held.
    pub ladder: Vec3,
    /// While climbing out of water: the push towards the bank, and the seconds left.
    pub water_jump: Option<(Vec3, f32)>,
}

impl PlayerState {
    pub const FLAG_ON_GROUND: u32 = 1 << 0;
    pub const FLAG_DUCKING: u32 = 1 << 1;
    /// Set from the start of going down to the start of getting up. The game's Lua animates by it.
    pub const FLAG_ANIMATED_DUCKING: u32 = 1 << 2;
    /// All that [`Self::flags`] decides.
    pub const FLAGS: u32 = Self::FLAG_ON_GROUND | Self::FLAG_DUCKING | Self::FLAG_ANIMATED_DUCKING;

    /// A player standing still at `origin`.
    pub fn at(origin: Vec3) -> Self {
        Self {
            origin,
            ..Self::default()
        }
    }

    /// Takes what is not networked from the prediction of this same moment.
    pub fn recall(&mut self, predicted: &Self) {
        self.old_buttons = predicted.old_buttons;
        (self.ladder, self.water_jump) = (predicted.ladder, predicted.water_jump);
    }

    /// Movement's bits of `m_fFlags`.
    pub fn flags(&self) -> u32 {
        let is_going_low = match self.ducking {
            true => self.old_buttons.contains(Buttons::DUCK),
            false => self.ducked,
        };
        (u32::from(self.on_ground) * Self::FLAG_ON_GROUND)
            | (u32::from(is_going_low) * Self::FLAG_ANIMATED_DUCKING)
            | (u32::from(self.ducked) * Self::FLAG_DUCKING)
    }

    pub fn hull(&self, settings: &Settings) -> Bounds {
        if self.ducked {
            settings.ducked_hull
        } else {
            settings.standing_hull
        }
    }

    /// The height of the eyes above the origin, eased while ducking and standing up.
    pub fn eye_height(&self, settings: &Settings) -> f32 {
        let depth = self.duck_depth(settings);
        let eased = depth * depth * (3.0 - 2.0 * depth);
        let drop = settings.standing_eye_height - settings.ducked_eye_height;
        settings.standing_eye_height - drop * eased
    }

    pub fn eye_position(&self, settings: &Settings) -> Vec3 {
        self.origin + Vec3::Z * self.eye_height(settings)
    }
}
