//! Entities of any of the real classes, and their props by name.

use std::collections::HashMap;

use anyhow::{Context, Result};
use protocol::entity::{Entity, Prop, Value};
use protocol::send_table::Classes;

use super::classes::{Blueprints, Draft};

/// The classes that have a baseline besides those with a field in [`Blueprints`].
const CLASSES: &[&str] = &[
    "CAI_BaseNPC",
    "CBaseDoor",
    "CBoneManipulate",
    "CDynamicLight",
    "CDynamicProp",
    "CEntityFlame",
    "CEnvProjectedTexture",
    "CFireSmoke",
    "CFogController",
    "CHL2MPRagdoll",
    "CLuaNextBot",
    "CPlayerResource",
    "CPropDoorRotating",
    "CSENT_point",
    "CSprite",
    "CSpriteTrail",
    "CSun",
    "RocketTrail",
    "CRagdollProp",
    "CPhysBeam",
    "CPredictedViewModel",
    "CSENT_anim",
    "CWeaponPhysGun",
    "CWeaponPistol",
    "CWeaponSWEP",
    "CPropJeep",
    "CPropVehiclePrisonerPod",
];

pub(super) struct Blueprint {
    pub baseline: Entity,
    /// By name, and by `TABLE.name`. A bare name that several tables have means the first.
    props: HashMap<String, Prop>,
}

impl Blueprint {
    /// Those of `drafted`, and then those of [`CLASSES`].
    pub fn all(classes: &Classes, drafted: &[&Entity]) -> Result<Vec<Self>> {
        let mut baselines: Vec<Entity> = drafted.iter().copied().cloned().collect();
        for name in CLASSES {
            let draft = Draft::animated(classes, name).or_else(|_| Draft::entity(classes, name));
            baselines.push(draft.or_else(|_| Draft::new(classes, name))?.baseline);
        }
        let index = |baseline: Entity| {
            let mut props = HashMap::new();
            for prop in classes.all()[usize::from(baseline.class())].props() {
                let (table, name) = classes.name_of(prop);
                for key in [name.to_owned(), format!("{table}.{name}")] {
                    props.entry(key).or_insert(*prop);
                }
            }
            Self { baseline, props }
        };
        Ok(baselines.into_iter().map(index).collect())
    }

    pub fn prop(&self, name: &str) -> Result<Prop> {
        let prop = self.props.get(name).copied();
        prop.with_context(|| format!("class {} has no prop {name}", self.baseline.class()))
    }

    pub fn set(&self, entity: &mut Entity, name: &str, value: Value) -> Result<()> {
        self.prop(name).map(|prop| entity.set(&prop, value))
    }
}

impl Blueprints {
    pub fn class(&self, name: &str) -> Result<&Blueprint> {
        let id = self.classes.named(name).map(|class| class.id);
        let found = self.all.iter().find(|it| Some(it.baseline.class()) == id);
        found.with_context(|| format!("the class {name} has no baseline"))
    }

    /// Every entity here began as a copy of one of the baselines.
    pub fn of(&self, entity: &Entity) -> &Blueprint {
        let found = (self.all.iter()).find(|it| it.baseline.class() == entity.class());
        found.expect("a class with a baseline")
    }

    pub fn prop(&self, entity: &Entity, name: &str) -> Result<Prop> {
        self.of(entity).prop(name)
    }

    pub fn set(&self, entity: &mut Entity, name: &str, value: Value) -> Result<()> {
        self.of(entity).set(entity, name, value)
    }
}
