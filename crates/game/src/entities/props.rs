//! The props that nearly every entity has, and the copy of those that are read in every frame.

use std::sync::LazyLock;

use glam::Vec3;
use rustc_hash::FxHashMap;
use shm_protocol::feed::Scalar;
use shm_protocol::scene::Fog;

use super::{EntityHandle, Key, Prop, Text, Values, bits, number, vector};
use crate::effects::networked;

/// Relative to the parent, as are the angles.
pub const ORIGIN: Prop<Vec3> = Prop::named("m_vecOrigin");
pub const ANGLES: Prop<Vec3> = Prop::named("m_angRotation");
pub const VELOCITY: Prop<Vec3> = Prop::named("m_vecVelocity");
pub const PARENT: Prop<EntityHandle> = Prop::named("moveparent");
pub const PARENT_ATTACHMENT: Prop<u32> = Prop::named("m_iParentAttachment");
pub const OWNER: Prop<EntityHandle> = Prop::named("m_hOwnerEntity");
pub const MODEL: Prop<u32> = Prop::named("m_nModelIndex");
pub const WORLD_MODEL: Prop<u32> = Prop::named("m_iWorldModelIndex");
pub const EFFECTS: Prop<u32> = Prop::named("m_fEffects");
pub const RENDER_MODE: Prop<u32> = Prop::named("m_nRenderMode");
pub const RENDER_FX: Prop<u32> = Prop::named("m_nRenderFX");
/// Red is the lowest byte.
pub const COLOR: Prop<u32> = Prop::named("m_clrRender");
pub const SKIN: Prop<u32> = Prop::named("m_nSkin");
pub const BODY: Prop<u32> = Prop::named("m_nBody");
pub const SCALE: Prop<f32> = Prop::named("m_flModelScale");
pub const MINS: Prop<Vec3> = Prop::named("m_vecMins");
pub const MAXS: Prop<Vec3> = Prop::named("m_vecMaxs");
pub const HEALTH: Prop<i32> = Prop::named("m_iHealth");
pub const MAX_HEALTH: Prop<i32> = Prop::named("m_iMaxHealth");
pub const TEAM: Prop<i32> = Prop::named("m_iTeamNum");
pub const ACTIVE_WEAPON: Prop<EntityHandle> = Prop::named("m_hActiveWeapon");
/// A server sends these three as indices in `networkstring`. The client sets them as text.
pub const CLASS_NAME: Prop<Text> = Prop::named("m_RealClassName");
pub const MATERIAL: Prop<Text> = Prop::named("m_OverrideMaterial");
pub const SUBMATERIALS: Prop<Text> = Prop::named("m_OverrideSubMaterials");

/// Bits of [`EFFECTS`].
pub const BONE_MERGE: u32 = 1;
pub const NO_INTERPOLATION: u32 = 1 << 3;
pub const NO_SHADOW: u32 = 1 << 4;
pub const NO_DRAW: u32 = 1 << 5;
pub const FOLLOW_BONE: u32 = 1 << 10;

/// A copy of the props that are read in every frame. Every number is finite.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Props {
    pub origin: Vec3,
    pub angles: Vec3,
    pub velocity: Vec3,
    /// [`MINS`] and [`MAXS`].
    pub hull: [Vec3; 2],
    pub parent: EntityHandle,
    /// These two change when the entity is put somewhere instead of moving there.
    pub teleports: [u8; 2],
    pub health: i32,
    pub max_health: i32,
    pub look: Look,
    pub player: Player,
    pub effect: Option<Box<networked::Props>>,
    /// A fog controller's, or that of a player's 3D sky.
    pub fog: Fog,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Look {
    /// An index in `modelprecache`.
    pub model: u16,
    pub effects: u32,
    pub render_mode: u8,
    pub render_fx: u8,
    pub color: [u8; 4],
    pub skin: u16,
    pub body: u32,
    pub scale: f32,
}

/// Some classes, such as view models, are sent without a colour.
impl Default for Look {
    fn default() -> Self {
        Self {
            model: 0,
            effects: 0,
            render_mode: 0,
            render_fx: 0,
            color: [u8::MAX; 4],
            skin: 0,
            body: 0,
            scale: 0.0,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Player {
    pub eye_angles: Vec3,
    pub eye_height: f32,
    pub move_type: u32,
    pub flags: u32,
    pub dead: bool,
    pub ducked: bool,
    pub ducking: bool,
    pub duck_time: f32,
    pub walk_speed: f32,
    pub run_speed: f32,
    pub slow_walk_speed: f32,
    pub crouch_factor: f32,
    pub duck_seconds: f32,
    pub unduck_seconds: f32,
    pub step_height: f32,
    pub jump_power: f32,
    pub fog_controller: EntityHandle,
    pub has_sky: bool,
    pub color: Option<Vec3>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Setter {
    Scalar(ScalarSetter),
    /// Of a vector that may come in parts.
    Vector(VectorSetter),
}

type ScalarSetter = fn(&mut Props, &Scalar);
type VectorSetter = fn(&mut Props, Vec3);

impl Setter {
    pub fn apply(self, props: &mut Props, values: &Values, key: Key) {
        match self {
            Self::Scalar(set) => set(props, values.find(key).unwrap_or(&Scalar::Int(0))),
            Self::Vector(set) => set(props, values.get(Prop::of(key.at(0)))),
        }
    }
}

pub(super) fn setter(key: Key) -> Option<Setter> {
    static ALL: LazyLock<FxHashMap<Key, Setter>> = LazyLock::new(|| {
        let scalars = (SCALARS.iter()).map(|&(name, set)| (Key::named(name), Setter::Scalar(set)));
        let vectors = VECTORS.iter().flat_map(|&(name, set)| {
            [0, 1, 2].map(|axis| (Key::named(name).at(axis), Setter::Vector(set)))
        });
        scalars.chain(vectors).collect()
    });
    ALL.get(&key).copied()
}

#[rustfmt::skip]
const VECTORS: &[(&str, VectorSetter)] = &[
    ("m_vecOrigin", |to, from| to.origin = from),
    ("m_angRotation", |to, from| to.angles = from),
    ("m_vecVelocity", |to, from| to.velocity = from),
    ("m_vecMins", |to, from| to.hull[0] = from),
    ("m_vecMaxs", |to, from| to.hull[1] = from),
    ("m_angEyeAngles", |to, from| to.player.eye_angles = from),
    ("m_vecViewOffset", |to, from| to.player.eye_height = from.z),
];

#[rustfmt::skip]
const SCALARS: &[(&str, ScalarSetter)] = &[
    ("moveparent", |to, from| to.parent = EntityHandle(bits(from))),
    ("m_ubInterpolationFrame", |to, from| to.teleports[0] = bits(from) as u8),
    ("m_iSpawnInterpCounter", |to, from| to.teleports[1] = bits(from) as u8),
    ("m_iHealth", |to, from| to.health = bits(from) as i32),
    ("m_iMaxHealth", |to, from| to.max_health = bits(from) as i32),

    ("m_nModelIndex", |to, from| to.look.model = bits(from) as u16),
    ("m_fEffects", |to, from| to.look.effects = bits(from)),
    ("m_nRenderMode", |to, from| to.look.render_mode = bits(from) as u8),
    ("m_nRenderFX", |to, from| to.look.render_fx = bits(from) as u8),
    ("m_clrRender", |to, from| to.look.color = bits(from).to_le_bytes()),
    ("m_nSkin", |to, from| to.look.skin = bits(from) as u16),
    ("m_nBody", |to, from| to.look.body = bits(from)),
    ("m_flModelScale", |to, from| to.look.scale = number(from)),

    ("movetype", |to, from| to.player.move_type = bits(from)),
    ("m_fFlags", |to, from| to.player.flags = bits(from)),
    ("m_lifeState", |to, from| to.player.dead = bits(from) != 0),
    ("m_bDucked", |to, from| to.player.ducked = bits(from) != 0),
    ("m_bDucking", |to, from| to.player.ducking = bits(from) != 0),
    ("m_flDucktime", |to, from| to.player.duck_time = number(from)),
    ("m_fWalkSpeed", |to, from| to.player.walk_speed = number(from)),
    ("m_fSprintSpeed", |to, from| to.player.run_speed = number(from)),
    ("m_fSlowWalkSpeed", |to, from| to.player.slow_walk_speed = number(from)),
    ("m_fCrouchedWalkSpeed", |to, from| to.player.crouch_factor = number(from)),
    ("m_fDuckSpeed", |to, from| to.player.duck_seconds = number(from)),
    ("m_fUnDuckSpeed", |to, from| to.player.unduck_seconds = number(from)),
    ("m_StepSize", |to, from| to.player.step_height = number(from)),
    ("m_JumpPower", |to, from| to.player.jump_power = number(from)),

    ("m_PlayerColor", |to, from| to.player.color = Some(vector(from))),
    ("m_PlayerFog.m_hCtrl", |to, from| to.player.fog_controller = EntityHandle(bits(from))),
    ("m_skybox3d.scale", |to, from| to.player.has_sky = bits(from) != 0),
    ("m_fog.enable", |to, from| to.fog.is_on = bits(from) != 0),
    ("m_skybox3d.fog.enable", |to, from| to.fog.is_on = bits(from) != 0),
    ("m_fog.colorPrimary", |to, from| to.fog.color = [0, 8, 16].map(|by| (bits(from) >> by) as u8)),
    ("m_skybox3d.fog.colorPrimary", |to, from| to.fog.color = [0, 8, 16].map(|by| (bits(from) >> by) as u8)),
    ("m_fog.start", |to, from| to.fog.start = number(from)),
    ("m_skybox3d.fog.start", |to, from| to.fog.start = number(from)),
    ("m_fog.end", |to, from| to.fog.end = number(from)),
    ("m_skybox3d.fog.end", |to, from| to.fog.end = number(from)),
    ("m_fog.maxdensity", |to, from| to.fog.max_density = number(from)),
    ("m_skybox3d.fog.maxdensity", |to, from| to.fog.max_density = number(from)),
];
