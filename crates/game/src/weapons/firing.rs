//! What one predicted command does to the player's weapon.

use std::collections::VecDeque;

use glam::{Vec2, Vec3};
use weapons::{ATTACK, Action, Firearm, Gun, Trigger, USE};

use super::selection::LAST_WEAPON;
use super::{AMMO, Bullets, WeaponCue};
use crate::entities::{Prop, PropType, props};
use crate::{Cue, EntityHandle, Game, Predicted, Scripts};

/// Clips are sent one higher than they are, so that -1 can mean none.
const CLIPS: [Prop<i32>; 2] = [Prop::named("m_iClip1"), Prop::named("m_iClip2")];
const AMMO_TYPES: [Prop<i32>; 2] = [
    Prop::named("m_iPrimaryAmmoType"),
    Prop::named("m_iSecondaryAmmoType"),
];
const NEXT_ATTACK: Prop<f64> = Prop::named("m_flNextAttack");
const NEXT_PRIMARY: Prop<f64> = Prop::named("m_flNextPrimaryAttack");
const NEXT_SECONDARY: Prop<f64> = Prop::named("m_flNextSecondaryAttack");
const SOONEST_PRIMARY: Prop<f64> = Prop::named("m_flSoonestPrimaryAttack");
const PENALTY: Prop<f32> = Prop::named("m_flAccuracyPenalty");
const GRABBED: Prop<EntityHandle> = Prop::named("m_hGrabbedEntity");
const VEHICLE: Prop<EntityHandle> = Prop::named("m_hVehicle");
const IS_ARMED_IN_VEHICLES: Prop<bool> = Prop::named("m_bUseWeaponsInVehicle");
const REMEMBERED_COMMANDS: usize = 256;
const ATTACK_GESTURE: u32 = 0;
const RELOAD_GESTURE: u32 = 3;

/// No prop says that a reload is under way, so a replay takes it from the command before.
#[derive(Debug, Default)]
pub(super) struct Reloads {
    /// The sizes to which the clips will be filled.
    under_way: Option<[i32; 2]>,
    /// By command, for those that left one under way.
    after: VecDeque<(u32, [i32; 2])>,
}

impl Reloads {
    fn begin_command(&mut self, number: u32) {
        while self.after.pop_back_if(|it| it.0 >= number).is_some() {}
        let before = self
            .after
            .back()
            .filter(|it| it.0 == number.wrapping_sub(1));
        self.under_way = before.map(|it| it.1);
    }

    fn end_command(&mut self, number: u32) {
        self.after
            .extend(self.under_way.map(|sizes| (number, sizes)));
        if self.after.len() > REMEMBERED_COMMANDS {
            self.after.pop_front();
        }
    }
}

impl Game {
    pub(super) fn prop<T: PropType>(&self, entity: EntityHandle, prop: Prop<T>) -> T {
        let entity = self.entities().and_then(|it| it.get(entity));
        entity.map(|it| it.get(prop)).unwrap_or_default()
    }

    pub(super) fn set_prop<T: PropType>(&mut self, entity: EntityHandle, prop: Prop<T>, value: T) {
        (self.entities_mut().into_iter()).for_each(|it| it.set(entity, prop, value));
    }

    fn names_a_thing(&self, entity: EntityHandle, prop: Prop<EntityHandle>) -> bool {
        (self.entities()).is_some_and(|it| it.thing(self.prop(entity, prop)).is_some())
    }

    /// After a command's movement, the first time and in every replay.
    pub(crate) fn run_weapon(&mut self, scripts: &mut impl Scripts) {
        let (Some(predicted), Some(player)) = (self.predicted().cloned(), self.local_player())
        else {
            return;
        };
        self.weapons.reloads.begin_command(predicted.command.number);
        self.controls.is_view_locked = false;
        let is_dead = self
            .entities()
            .and_then(|it| it.own())
            .is_none_or(|it| it.props.player.dead);
        if is_dead
            || self.names_a_thing(player, VEHICLE) && !self.prop(player, IS_ARMED_IN_VEHICLES)
        {
            return;
        }
        let index = usize::from(predicted.command.weapon);
        let wanted = self.carried_weapons(player).find(|it| it.index() == index);
        if let Some(new) = wanted.filter(|&it| Some(it) != self.active_weapon(player)) {
            self.switch_weapon(player, new, scripts);
        }
        if let Some(weapon) = self.active_weapon(player) {
            let buttons = predicted.command.buttons;
            let is_turning =
                buttons & (USE | ATTACK) == USE | ATTACK && self.names_a_thing(weapon, GRABBED);
            self.controls.is_view_locked = is_turning;
            if self.own_weapon().is_some_and(|it| it.is("DT_WeaponSWEP")) {
                self.run_scripted(player, weapon, &predicted, scripts);
            } else if let Some(firearm) = Firearm::named(&self.class_name(weapon)) {
                self.run_firearm(&firearm, player, weapon, &predicted, scripts);
            }
        }
        self.weapons.reloads.end_command(predicted.command.number);
    }

    fn switch_weapon(
        &mut self,
        player: EntityHandle,
        new: EntityHandle,
        scripts: &mut impl Scripts,
    ) {
        let old = self.active_weapon(player);
        self.weapons.deploy_speed = Some(weapons::DEPLOY_SPEED);
        scripts.run(Cue::Weapons(WeaponCue::Holster { old, new }), self);
        let Some(speed) = self.weapons.deploy_speed else {
            return;
        };
        self.weapons.reloads.under_way = None;
        self.set_prop(player, LAST_WEAPON, old.unwrap_or(EntityHandle::NONE));
        self.set_prop(player, props::ACTIVE_WEAPON, new);
        self.hold_in_view(new);
        let seconds = self.play_weapon_activity(new, "ACT_VM_DRAW").unwrap_or(0.0);
        self.keep_busy(player, new, seconds / speed.max(0.01));
        scripts.run(Cue::Weapons(WeaponCue::Deploy(new)), self);
    }

    fn keep_busy(&mut self, player: EntityHandle, weapon: EntityHandle, seconds: f32) {
        let until = self.time() + f64::from(seconds);
        for (entity, prop) in [
            (player, NEXT_ATTACK),
            (weapon, NEXT_PRIMARY),
            (weapon, NEXT_SECONDARY),
        ] {
            self.set_prop(entity, prop, until);
        }
    }

    /// The rounds in a clip, the owner's spare ones for it, and the prop that counts those.
    fn rounds(
        &self,
        player: EntityHandle,
        weapon: EntityHandle,
        clip: usize,
    ) -> (i32, i32, Prop<i32>) {
        let reserve = AMMO.at(self.prop(weapon, AMMO_TYPES[clip]) as usize);
        (
            self.prop(weapon, CLIPS[clip]).saturating_sub(1),
            self.prop(player, reserve),
            reserve,
        )
    }

    /// Starts to fill the player's weapon's clips to these sizes. False if there is nothing to do.
    pub fn reload(&mut self, weapon: EntityHandle, sizes: [i32; 2], activity: &str) -> bool {
        let Some(player) = self
            .local_player()
            .filter(|&it| self.active_weapon(it) == Some(weapon))
        else {
            return false;
        };
        let is_wanted = (0..2).any(|clip| {
            let (rounds, spare, _) = self.rounds(player, weapon, clip);
            rounds < sizes[clip] && spare > 0
        });
        if is_wanted {
            let seconds = self.play_weapon_activity(weapon, activity).unwrap_or(0.0);
            self.keep_busy(player, weapon, seconds);
            self.weapons.reloads.under_way = Some(sizes);
            if self.predicted().is_none_or(|it| it.is_first_time) {
                self.player_animation_event(player, RELOAD_GESTURE, 0);
            }
        }
        is_wanted
    }

    fn run_scripted(
        &mut self,
        player: EntityHandle,
        weapon: EntityHandle,
        predicted: &Predicted,
        scripts: &mut impl Scripts,
    ) {
        if predicted.time < self.prop(player, NEXT_ATTACK) {
            return;
        }
        for (clip, size) in self
            .weapons
            .reloads
            .under_way
            .take()
            .into_iter()
            .flatten()
            .enumerate()
        {
            let (mut rounds, mut spare, reserve) = self.rounds(player, weapon, clip);
            weapons::refill(&mut rounds, &mut spare, size);
            self.set_prop(weapon, CLIPS[clip], rounds + 1);
            self.set_prop(player, reserve, spare);
        }
        let held = predicted.command.buttons;
        let cue = WeaponCue::Step(weapon, [held, held & !predicted.old_buttons]);
        scripts.run(Cue::Weapons(cue), self);
    }

    fn run_firearm(
        &mut self,
        firearm: &Firearm,
        player: EntityHandle,
        weapon: EntityHandle,
        predicted: &Predicted,
        scripts: &mut impl Scripts,
    ) {
        let (clip, spare, reserve) = self.rounds(player, weapon, 0);
        let mut gun = Gun {
            clip,
            reserve: spare,
            next_attack: self.prop(player, NEXT_ATTACK),
            next_primary_attack: self.prop(weapon, NEXT_PRIMARY),
            soonest_primary_attack: self.prop(weapon, SOONEST_PRIMARY),
            accuracy_penalty: self.prop(weapon, PENALTY),
            is_reloading: self.weapons.reloads.under_way.is_some(),
        };
        let trigger = Trigger {
            time: predicted.time,
            interval: self.level().map_or(0.0, |it| it.tick_interval),
            buttons: predicted.command.buttons,
            old_buttons: predicted.old_buttons,
            reload_seconds: self
                .weapon_sequence(weapon, "ACT_VM_RELOAD")
                .map_or(0.0, |it| it.2),
        };
        let action = firearm.step(&mut gun, &trigger);
        self.set_prop(weapon, CLIPS[0], gun.clip + 1);
        self.set_prop(player, reserve, gun.reserve);
        self.set_prop(player, NEXT_ATTACK, gun.next_attack);
        self.set_prop(weapon, NEXT_PRIMARY, gun.next_primary_attack);
        self.set_prop(weapon, SOONEST_PRIMARY, gun.soonest_primary_attack);
        self.set_prop(weapon, PENALTY, gun.accuracy_penalty);
        self.weapons.reloads.under_way = gun.is_reloading.then_some([firearm.clip_size, -1]);
        let Some(action) = action else { return };
        self.play_weapon_activity(weapon, firearm.activity(action));
        let Some(state) = self.entity(player) else {
            return;
        };
        if let Action::Fire(spread) = action {
            let bullets = Bullets {
                shooter: Some(player),
                origin: state.eyes,
                direction: collision::rotation(predicted.command.angles) * Vec3::X,
                spread: Vec2::splat(spread),
                count: firearm.pellets,
                seed: None,
                ammo: self.prop(weapon, AMMO_TYPES[0]),
                tracer: Some(""),
                has_impacts: true,
            };
            scripts.run(Cue::Weapons(WeaponCue::Bullets(&bullets)), self);
            self.view_punch(firearm.punch(predicted.seed));
        }
        if predicted.is_first_time {
            match action {
                Action::Fire(_) => self.player_animation_event(player, ATTACK_GESTURE, 0),
                Action::Reload => self.player_animation_event(player, RELOAD_GESTURE, 0),
                Action::Click => {}
            }
            if matches!(action, Action::Fire(_)) && firearm.pellets > 0 {
                self.muzzle_flash((weapon, 1), 1.0);
            }
            if let Some(sound) = firearm.sound(action) {
                self.emit_sound(sound, Some(player), state.eyes);
            }
        }
    }
}
