//! The classes that this server makes entities of, their baselines, and the props that it sets.

use anyhow::{Context, Result};
use collision::movement::Settings;
use glam::Vec3;
use protocol::Tick;
use protocol::entity::{Entity, Prop, Value};
use protocol::send_table::{Class, Classes};

use super::any_class::Blueprint;
use super::{BUILD, DIALECT};

const BASE: &str = "DT_BaseEntity";
const ANIMATING: &str = "DT_BaseAnimating";
const PLAYER: &str = "DT_BasePlayer";
const LOCAL: &str = "DT_Local";
const GMOD_PLAYER: &str = "DT_GMOD_Player";
const FOR_OWNER: &str = "DT_HL2MPLocalPlayerExclusive";
const FOR_OTHERS: &str = "DT_HL2MPNonLocalPlayerExclusive";
const ROPE: &str = "DT_RopeKeyframe";

pub(super) const FULL_HEALTH: i32 = 100;
const TEAM_UNASSIGNED: i64 = 1001;
const PLAYER_COLOR: Vec3 = Vec3::new(0.24, 0.34, 0.41);
const WHITE: Value = Value::Int(0xFFFF_FFFF);
const MOVE_TYPE_PHYSICS: Value = Value::Int(6);

/// Declares a struct that holds a class's baseline and some of its props, found by name.
macro_rules! blueprint {
    ($name:ident { $($field:ident: $table:expr, $prop:literal;)* }) => {
        pub(super) struct $name {
            pub baseline: Entity,
            $(pub $field: Prop,)*
        }

        impl $name {
            fn new(draft: Draft) -> Result<Self> {
                Ok(Self { $($field: draft.prop($table, $prop)?,)* baseline: draft.baseline })
            }
        }
    };
}

blueprint!(Thing {
    model: BASE, "m_nModelIndex";
    origin: BASE, "m_vecOrigin";
    angles: BASE, "m_angRotation";
    simulation_time: BASE, "m_flSimulationTime";
    color: BASE, "m_clrRender";
    render_mode: BASE, "m_nRenderMode";
});

blueprint!(Player {
    model: BASE, "m_nModelIndex";
    color: BASE, "m_clrRender";
    simulation_time: BASE, "m_flSimulationTime";
    health: BASE, "m_iHealth";
    move_type: BASE, "movetype";
    effects: BASE, "m_fEffects";
    velocity_x: BASE, "m_vecVelocity[0]";
    velocity_y: BASE, "m_vecVelocity[1]";
    velocity_z: BASE, "m_vecVelocity[2]";
    eye_height: "DT_BaseFlex", "m_vecViewOffset[2]";
    flags: PLAYER, "m_fFlags";
    life_state: PLAYER, "m_lifeState";
    teleports: "DT_HL2MP_Player", "m_iSpawnInterpCounter";
    water_level: GMOD_PLAYER, "m_nWaterLevel";
    public_origin: FOR_OTHERS, "m_vecOrigin";
    public_pitch: FOR_OTHERS, "m_angEyeAngles[0]";
    public_yaw: FOR_OTHERS, "m_angEyeAngles[1]";
    own_origin: FOR_OWNER, "m_vecOrigin";
    own_pitch: FOR_OWNER, "m_angEyeAngles[0]";
    own_yaw: FOR_OWNER, "m_angEyeAngles[1]";
    tick_base: "DT_LocalPlayerExclusive", "m_nTickBase";
    ducked: LOCAL, "m_bDucked";
    ducking: LOCAL, "m_bDucking";
    duck_time: LOCAL, "m_flDucktime";
});

pub(super) struct Blueprints {
    pub classes: Classes,
    pub world: Thing,
    /// Doors and other parts of a map that are entities.
    pub brush: Thing,
    pub prop: Thing,
    pub rope: Entity,
    pub player: Player,
    /// Of every class, the above included.
    pub all: Vec<Blueprint>,
}

impl Blueprints {
    pub fn new() -> Result<Self> {
        let classes = BUILD.classes()?;
        let mut prop = Draft::animated(&classes, "CPhysicsProp")?;
        prop.set(BASE, "movetype", MOVE_TYPE_PHYSICS)?;
        let mut blueprints = Self {
            world: Thing::new(Draft::entity(&classes, "CWorld")?)?,
            brush: Thing::new(Draft::entity(&classes, "CBaseEntity")?)?,
            prop: Thing::new(prop)?,
            rope: Draft::rope(&classes)?.baseline,
            player: Player::new(Draft::player(&classes)?)?,
            classes,
            all: Vec::new(),
        };
        blueprints.all = Blueprint::all(&blueprints.classes, &blueprints.baselines())?;
        Ok(blueprints)
    }

    /// Those of the classes that a scene is made of before anyone acts in it.
    pub fn baselines(&self) -> [&Entity; 5] {
        let things = [&self.prop, &self.brush, &self.world].map(|thing| &thing.baseline);
        [
            things[0],
            things[1],
            things[2],
            &self.rope,
            &self.player.baseline,
        ]
    }
}

impl Thing {
    pub fn make(&self, model: u16, origin: Vec3, angles: Vec3) -> Entity {
        let mut entity = self.baseline.clone();
        entity.set(&self.model, Value::Int(model.into()));
        self.place(&mut entity, origin, angles);
        entity
    }

    pub fn place(&self, entity: &mut Entity, origin: Vec3, angles: Vec3) {
        entity.set(&self.origin, Value::Vector(origin));
        entity.set(&self.angles, Value::Vector(angles.map(wire_angle)));
    }
}

/// Angles are sent between 0 and 360.
pub(super) fn wire_angle(degrees: f32) -> f32 {
    degrees.rem_euclid(360.0)
}

pub(super) fn wire_color(color: [u8; 4]) -> Value<'static> {
    Value::Int(u32::from_le_bytes(color).into())
}

/// A time is sent as 8 bits above a base that depends on the tick and the entity.
pub(super) fn wire_time(tick: Tick, index: usize) -> Value<'static> {
    let base = (tick - index as Tick % 32) / 100 * 100;
    Value::Int(((tick - base) & 0xFF).into())
}

/// A baseline in the making.
pub(super) struct Draft<'a> {
    classes: &'a Classes,
    class: &'a Class,
    pub baseline: Entity,
}

impl<'a> Draft<'a> {
    /// All zeros, but for handles, where zero would mean the world.
    pub fn new(classes: &'a Classes, name: &str) -> Result<Self> {
        let class = classes
            .named(name)
            .with_context(|| format!("there is no class {name}"))?;
        let mut baseline = Entity::blank(class);
        for prop in class.props().iter().filter(|prop| !prop.is_array()) {
            let name = classes.name_of(prop).1;
            if name == "moveparent" || name.starts_with("m_h") {
                baseline.set(prop, Value::Int(DIALECT.no_handle().into()));
            }
        }
        Ok(Self {
            classes,
            class,
            baseline,
        })
    }

    fn prop(&self, table: &str, name: &str) -> Result<Prop> {
        let prop = self.classes.prop(self.class, table, name);
        prop.with_context(|| format!("{} has no prop {table}.{name}", self.class.name))
    }

    fn set(&mut self, table: &str, name: &str, value: Value) -> Result<()> {
        self.baseline.set(&self.prop(table, name)?, value);
        Ok(())
    }

    pub fn entity(classes: &'a Classes, name: &str) -> Result<Self> {
        let mut draft = Self::new(classes, name)?;
        draft.set(BASE, "m_clrRender", WHITE)?;
        Ok(draft)
    }

    pub fn animated(classes: &'a Classes, name: &str) -> Result<Self> {
        let mut draft = Self::entity(classes, name)?;
        draft.set(ANIMATING, "m_flModelScale", Value::Float(1.0))?;
        Ok(draft)
    }

    fn rope(classes: &'a Classes) -> Result<Self> {
        let mut draft = Self::new(classes, "CRopeKeyframe")?;
        draft.set(ROPE, "RenderColor", WHITE)?;
        draft.set(ROPE, "m_Width", Value::Float(1.5))?;
        // A client takes 100 units off every rope.
        draft.set(ROPE, "m_Slack", Value::Int(100))?;
        draft.set(ROPE, "m_nSegments", Value::Int(10))?;
        Ok(draft)
    }

    fn player(classes: &'a Classes) -> Result<Self> {
        let mut draft = Self::animated(classes, "CGMOD_Player")?;
        let settings = Settings::SANDBOX;
        for (table, name, value) in [
            (PLAYER, "m_flMaxspeed", settings.run_speed),
            (LOCAL, "m_fWalkSpeed", settings.walk_speed),
            (LOCAL, "m_fSprintSpeed", settings.run_speed),
            (LOCAL, "m_fSlowWalkSpeed", settings.slow_walk_speed),
            (LOCAL, "m_fCrouchedWalkSpeed", settings.crouch_factor),
            (LOCAL, "m_fDuckSpeed", settings.duck_seconds),
            (LOCAL, "m_fUnDuckSpeed", settings.unduck_seconds),
            (GMOD_PLAYER, "m_StepSize", settings.step_height),
            (GMOD_PLAYER, "m_JumpPower", settings.jump_power),
        ] {
            draft.set(table, name, Value::Float(value))?;
        }
        for (name, height) in [
            ("m_ViewOffset", settings.standing_eye_height),
            ("m_ViewOffsetDucked", settings.ducked_eye_height),
        ] {
            draft.set(GMOD_PLAYER, name, Value::Vector(Vec3::Z * height))?;
        }
        draft.set(BASE, "m_iTeamNum", Value::Int(TEAM_UNASSIGNED))?;
        draft.set(GMOD_PLAYER, "m_iMaxArmor", Value::Int(FULL_HEALTH.into()))?;
        draft.set(GMOD_PLAYER, "m_PlayerColor", Value::Vector(PLAYER_COLOR))?;
        draft.set(LOCAL, "m_bWearingSuit", Value::Int(1))?;
        draft.set(BASE, "m_iMaxHealth", Value::Int(FULL_HEALTH.into()))?;
        Ok(draft)
    }
}
