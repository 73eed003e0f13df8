//! Players' weapons: giving, switching and using them, and the entities that show them.

mod camera;
mod catalogue;
mod effects;
mod score;
mod shots;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use glam::Vec3;
use protocol::Tick;
use protocol::entity::Value;
use protocol::user_command::UserCommand;
use vfs::Vfs;
use weapons::{ATTACK, Gun};

use super::classes::Blueprints;
use super::level::Level;
use super::{DIALECT, HUMAN_SLOTS};
use catalogue::{CAMERA, PHYSGUN, PISTOL, Spec, TOOLGUN};
pub(super) use effects::player_death;

const HANDS: &str = "models/weapons/c_arms.mdl";
const CARRY_LIMIT: usize = 48;
/// The ticks for which players' places are kept, to judge a shot by what its shooter saw.
const HISTORY: usize = 64;
const BONE_MERGE: i64 = 1 | 1 << 7;
const BEAM_COLOR: Vec3 = Vec3::new(0.3, 1.8, 2.1);

struct Weapon {
    index: usize,
    spec: Spec,
    gun: Gun,
}

#[derive(Default)]
struct Arsenal {
    weapons: Vec<Weapon>,
    /// Places in `weapons`.
    active: usize,
    last: Option<usize>,
    /// The view model, the hands and the physics gun's beam, which no bot has.
    view: Option<[usize; 3]>,
    ammo: BTreeMap<u8, i32>,
    next_attack: f64,
    is_reloading: bool,
    /// When the view model's animation ends, unless that is its idle one.
    idle_at: Option<f64>,
    animations: u8,
    spawns: u8,
    lens: camera::Lens,
    score: score::Score,
    places: VecDeque<(Tick, Vec3)>,
}

pub(super) struct Armoury {
    blueprints: Rc<Blueprints>,
    models: studio::Models,
    by_slot: BTreeMap<usize, Arsenal>,
    /// The index of the entity with everyone's score.
    roster: Option<usize>,
    pub news: effects::News,
}

impl Armoury {
    pub fn new(vfs: &Rc<Vfs>, blueprints: &Rc<Blueprints>) -> Self {
        Self {
            blueprints: Rc::clone(blueprints),
            models: studio::Models::new(Rc::clone(vfs)),
            by_slot: BTreeMap::new(),
            roster: None,
            news: Default::default(),
        }
    }

    /// A view model's sequence for an activity, and how long that lasts.
    fn sequence(&self, spec: &Spec, activity: &str, seed: u32) -> Option<(usize, f32)> {
        let model = self.models.get(&spec.view_model)?;
        let sequence = model.select(activity, seed)?;
        Some((sequence, studio::Animator::new(model).duration(sequence)))
    }
}

fn int(number: impl Into<i64>) -> Value<'static> {
    Value::Int(number.into())
}

fn time(seconds: f64) -> Value<'static> {
    Value::VectorXy([0, 32].map(|by| (seconds.to_bits() >> by) as u32))
}

impl Level {
    /// Of a player or of any other entity. Props that its class lacks are passed over.
    fn set_props(&mut self, index: usize, values: &[(&str, Value)]) {
        let blueprints = Rc::clone(&self.armoury.blueprints);
        let entities = match index
            .checked_sub(1)
            .filter(|&it| it < self.info.max_players.into())
        {
            Some(slot) => (self.player_mut(slot))
                .map_or([None, None], |it| [Some(&mut it.public), it.own.as_mut()]),
            None => [self.thing_mut(index), None],
        };
        for entity in entities.into_iter().flatten() {
            (values.iter()).for_each(|(name, value)| drop(blueprints.set(entity, name, *value)));
        }
    }

    fn player_handle(&self, slot: usize) -> Value<'static> {
        let serial = self.player(slot).map_or(0, |it| it.public.serial);
        int(DIALECT.handle(slot as u16 + 1, serial))
    }

    fn create(&mut self, class: &str, values: &[(&str, Value)]) -> Result<usize> {
        let index = self.add_entity(self.armoury.blueprints.class(class)?.baseline.clone())?;
        self.set_props(index, values);
        Ok(index)
    }

    /// What a newcomer starts with. Where entities have run out, they go without.
    pub fn arm(&mut self, slot: usize) -> Result<()> {
        self.armoury.by_slot.insert(slot, Arsenal::default());
        if slot >= HUMAN_SLOTS {
            return self.give(slot, [PISTOL, PHYSGUN][slot % 2]);
        }
        let (owner, hands) = (self.player_handle(slot), self.tables.model(HANDS)?);
        let model = self.create(
            "CPredictedViewModel",
            &[("m_hOwner", owner), ("m_flPlaybackRate", Value::Float(1.0))],
        )?;
        let worn = [
            ("m_strScriptName", Value::Text(b"gmod_hands")),
            ("m_nModelIndex", int(hands)),
            ("m_hOwnerEntity", owner),
            ("moveparent", self.handle(model)),
            ("m_fEffects", int(BONE_MERGE)),
        ];
        let view = [
            model,
            self.create("CSENT_anim", &worn)?,
            self.create("CPhysBeam", &[])?,
        ];
        let (blueprints, none) = (
            Rc::clone(&self.armoury.blueprints),
            int(DIALECT.no_handle()),
        );
        let handles = [self.handle(model), none, none];
        if let Some(own) = self.player_mut(slot).and_then(|it| it.own.as_mut()) {
            own.set_array(&blueprints.prop(own, "m_hViewModel")?, &handles);
        }
        self.set_props(slot + 1, &[("m_Hands", self.handle(view[1]))]);
        self.arsenal(slot)?.view = Some(view);
        self.give(slot, PHYSGUN)?;
        self.give(slot, PISTOL)?;
        self.give(slot, TOOLGUN)
    }

    pub fn disarm(&mut self, slot: usize) {
        if let Some(arsenal) = self.armoury.by_slot.remove(&slot) {
            let weapons = arsenal.weapons.iter().map(|it| it.index);
            (weapons.chain(arsenal.view.into_iter().flatten()))
                .for_each(|it| self.remove_entity(it));
            self.network_score(slot);
        }
    }

    fn arsenal(&mut self, slot: usize) -> Result<&mut Arsenal> {
        (self.armoury.by_slot.get_mut(&slot)).context("You are not in the game yet")
    }

    /// A weapon that the player has already gives its ammunition.
    fn give(&mut self, slot: usize, class: &str) -> Result<()> {
        let spec = Spec::find(class, self.armoury.models.vfs())?;
        let arsenal = self.arsenal(slot)?;
        let (place, is_new) = (
            arsenal.weapons.len(),
            arsenal.weapons.iter().all(|it| it.spec.class != class),
        );
        ensure!(
            place < CARRY_LIMIT || !is_new,
            "You can carry no more weapons"
        );
        if let Some(kind) = spec.ammo {
            let spare = arsenal.ammo.entry(kind).or_default();
            *spare = (*spare + spec.spare_rounds).min(9999);
        }
        if !is_new {
            self.tell(slot, "AmmoPickup", |_| {});
            return Ok(());
        }
        let [view, world] = [
            self.tables.model(&spec.view_model)?,
            self.tables.model(&spec.world_model)?,
        ];
        let (owner, beam) = (
            self.player_handle(slot),
            self.arsenal(slot)?.view.map(|it| it[2]),
        );
        let values = [
            ("m_strScriptName", Value::Text(class.as_bytes())),
            ("HoldType", Value::Text(spec.hold_type.as_bytes())),
            ("m_nModelIndex", int(world)),
            ("m_iWorldModelIndex", int(world)),
            ("m_iViewModelIndex", int(view)),
            ("m_iPrimaryAmmoType", int(spec.ammo.map_or(-1, i32::from))),
            ("m_iSecondaryAmmoType", int(-1)),
            ("m_hOwner", owner),
            ("m_hOwnerEntity", owner),
            ("moveparent", owner),
            ("m_fEffects", int(BONE_MERGE)),
            ("m_hPhysBeam", self.handle(beam.unwrap_or(usize::MAX))),
        ];
        let index = self.create(spec.server_class, &values)?;
        let carried = (&*format!("m_hMyWeapons.{place:03}"), self.handle(index));
        self.set_props(
            slot + 1,
            &[carried, ("m_WeaponColor", Value::Vector(BEAM_COLOR))],
        );
        let gun = Gun {
            clip: spec.firearm.map_or(-1, |it| it.clip_size),
            ..Gun::default()
        };
        self.arsenal(slot)?
            .weapons
            .push(Weapon { index, spec, gun });
        if class == CAMERA {
            self.focus(slot, index, None);
        }
        if place == 0 {
            self.animate(slot, "ACT_VM_DRAW");
        }
        self.network_weapons(slot);
        Ok(())
    }

    /// False if the command is not about weapons.
    pub fn weapon_command(&mut self, slot: usize, name: &str, rest: &str) -> Result<bool> {
        let class = &rest.trim_matches('"').to_ascii_lowercase();
        match name {
            "give" if class == score::BATTERY => self.give_battery(slot)?,
            "give" => self.give(slot, class)?,
            "gm_giveswep" | "gm_spawnswep" => {
                self.give(slot, class)?;
                self.select_weapon(slot, class)?;
            }
            "use" => self.select_weapon(slot, class)?,
            "practice_effect" => self.stage_effect(slot, rest)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Its entity's index.
    pub fn tool_gun(&self, slot: usize) -> Option<usize> {
        let mut weapons = self.armoury.by_slot.get(&slot)?.weapons.iter();
        Some(weapons.find(|it| it.spec.class == TOOLGUN)?.index)
    }

    pub fn select_weapon(&mut self, slot: usize, class: &str) -> Result<()> {
        let place = self
            .arsenal(slot)?
            .weapons
            .iter()
            .position(|it| it.spec.class == class);
        self.switch(slot, place.with_context(|| format!("You have no {class}"))?);
        self.network_weapons(slot);
        Ok(())
    }

    /// The player's own clock, as of their last command.
    fn command_time(&self, slot: usize) -> f64 {
        let tick = self.player(slot).map_or(0, |it| it.tick_base - 1);
        f64::from(tick) * f64::from(self.info.tick_interval)
    }

    fn switch(&mut self, slot: usize, place: usize) -> Option<()> {
        let arsenal = self
            .armoury
            .by_slot
            .get_mut(&slot)
            .filter(|it| it.active != place)?;
        arsenal.last = Some(std::mem::replace(&mut arsenal.active, place));
        self.drop_held(slot);
        let seconds = self.animate(slot, "ACT_VM_DRAW").unwrap_or(0.0) / weapons::DEPLOY_SPEED;
        let until = self.command_time(slot) + f64::from(seconds);
        let arsenal = self.armoury.by_slot.get_mut(&slot)?;
        (arsenal.next_attack, arsenal.is_reloading) = (until, false);
        arsenal.weapons[place].gun.next_primary_attack = until;
        Some(())
    }

    /// Has the view model play an activity, and returns how long that lasts.
    fn animate(&mut self, slot: usize, activity: &str) -> Option<f32> {
        let (now, arsenal) = (self.command_time(slot), self.armoury.by_slot.get(&slot)?);
        let seed = protocol::user_command::random_seed(self.player(slot)?.command.number);
        let (sequence, seconds) =
            (self.armoury).sequence(&arsenal.weapons.get(arsenal.active)?.spec, activity, seed)?;
        let arsenal = self.armoury.by_slot.get_mut(&slot)?;
        arsenal.idle_at = (activity != "ACT_VM_IDLE").then_some(now + f64::from(seconds));
        arsenal.animations = (arsenal.animations + 1) % 8;
        let (model, parity) = (arsenal.view?[0], int(arsenal.animations));
        self.set_props(
            model,
            &[
                ("m_nSequence", int(sequence as u32)),
                ("m_nAnimationParity", parity),
            ],
        );
        Some(seconds)
    }

    /// One command of a person's, after it has moved them.
    pub fn use_weapon(&mut self, slot: usize, command: &UserCommand) -> Option<()> {
        let is_able = self.player(slot)?.can_act();
        let mut weapons = self.armoury.by_slot.get(&slot)?.weapons.iter();
        if let Some(place) =
            weapons.position(|it| is_able && it.index == usize::from(command.weapon))
        {
            self.switch(slot, place);
        }
        let (now, arsenal) = (self.command_time(slot), self.armoury.by_slot.get(&slot)?);
        let (weapon, beam) = (arsenal.weapons.get(arsenal.active)?, arsenal.view?[2]);
        let (index, is_idle) = (weapon.index, arsenal.idle_at.is_some_and(|it| it <= now));
        let (is_physgun, is_tool) = (weapon.spec.class == PHYSGUN, weapon.spec.class == TOOLGUN);
        let is_camera = weapon.spec.class == CAMERA && arsenal.next_attack <= now;
        let is_on = is_able && is_physgun && command.buttons & ATTACK != 0;
        let grip = (is_able && is_physgun)
            .then(|| self.use_physgun(slot, command))
            .flatten();
        let target = self.handle(grip.map_or(usize::MAX, |it| it.entity));
        let (limb, point) = grip.map_or((0, Vec3::ZERO), |it| (it.limb, it.local));
        let point = Value::Vector(point);
        self.set_props(
            index,
            &[("m_hGrabbedEntity", target), ("m_vHitPosLocal", point)],
        );
        self.set_props(
            beam,
            &[
                ("m_bIsOn", int(is_on)),
                ("m_hTargetEnt", target),
                ("m_HoldPos", point),
                ("m_iPhysBone", int(limb)),
            ],
        );
        if is_idle {
            self.animate(slot, "ACT_VM_IDLE");
        }
        if is_able && is_tool {
            self.shoot_tool(slot, index, command);
        } else if is_able && is_camera {
            self.focus(slot, index, Some(command));
        } else if is_able {
            self.shoot_firearm(slot, command);
        }
        self.network_weapons(slot);
        Some(())
    }

    /// Once a tick. Whoever has respawned has full clips again.
    pub fn tend_weapons(&mut self, tick: Tick) {
        let mut by_slot = std::mem::take(&mut self.armoury.by_slot);
        for (&slot, arsenal) in &mut by_slot {
            let Some(player) = self.player(slot) else {
                continue;
            };
            if arsenal.places.len() == HISTORY {
                arsenal.places.pop_front();
            }
            arsenal.places.push_back((tick, player.state.origin));
            if std::mem::replace(&mut arsenal.spawns, player.spawns) != player.spawns {
                for weapon in &mut arsenal.weapons {
                    weapon.gun.clip = weapon.spec.firearm.map_or(-1, |it| it.clip_size);
                }
            }
        }
        self.armoury.by_slot = by_slot;
    }

    fn network_weapons(&mut self, slot: usize) -> Option<()> {
        let arsenal = self.armoury.by_slot.remove(&slot)?;
        let handle = |place: Option<usize>| {
            self.handle(
                place
                    .and_then(|it| arsenal.weapons.get(it))
                    .map_or(usize::MAX, |it| it.index),
            )
        };
        let (active, last) = (handle(Some(arsenal.active)), handle(arsenal.last));
        self.set_props(
            slot + 1,
            &[
                ("m_hActiveWeapon", active),
                ("m_hLastWeapon", last),
                ("m_flNextAttack", time(arsenal.next_attack)),
            ],
        );
        for (kind, &count) in &arsenal.ammo {
            self.set_props(slot + 1, &[(&format!("m_iAmmo.{kind:03}"), int(count))]);
        }
        for (place, Weapon { index, spec, gun }) in arsenal.weapons.iter().enumerate() {
            let values = [
                ("m_iState", int(1 + u8::from(place == arsenal.active))),
                ("m_iClip1", int(gun.clip + 1)),
                ("m_flNextPrimaryAttack", time(gun.next_primary_attack)),
                ("m_flSoonestPrimaryAttack", time(gun.soonest_primary_attack)),
                ("m_flAccuracyPenalty", Value::Float(gun.accuracy_penalty)),
            ];
            self.set_props(*index, &values);
            if let (Some([view, ..]), true) = (arsenal.view, place == arsenal.active) {
                let model = self.tables.model(&spec.view_model).unwrap_or(0);
                self.set_props(
                    view,
                    &[("m_nModelIndex", int(model)), ("m_hWeapon", active)],
                );
            }
        }
        self.armoury.by_slot.insert(slot, arsenal);
        Some(())
    }
}
