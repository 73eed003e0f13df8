//! Firing: what a shot hits, whom it hurts, and what the others see of it.

use collision::movement::Settings;
use collision::rotation;
use glam::{Vec2, Vec3};
use protocol::entity::Value;
use protocol::user_command::{UserCommand, random_seed};
use weapons::{Action, Gun, RANGE, Trigger, scatter};

use super::effects::Death;
use super::int;
use crate::server::level::Level;

/// In kilograms times units a second.
const BULLET_IMPULSE: f32 = 2300.0;
const ATTACK_GESTURE: u8 = 0;
const RELOAD_GESTURE: u8 = 3;
const DAMAGE_BULLET: u32 = 2;

impl Level {
    pub(super) fn eyes(&self, slot: usize) -> Option<(Vec3, Vec3)> {
        let player = self.player(slot)?;
        Some((
            player.state.eye_position(&Settings::SANDBOX),
            rotation(player.angles) * Vec3::X,
        ))
    }

    fn gesture(&mut self, slot: usize, event: u8) {
        let values = [
            ("m_hPlayer", self.player_handle(slot)),
            ("m_iEvent", int(event)),
        ];
        self.show(Some(slot), "CTEPlayerAnimEvent", &values);
    }

    pub(super) fn shoot_tool(
        &mut self,
        slot: usize,
        weapon: usize,
        command: &UserCommand,
    ) -> Option<()> {
        let (hit, (eyes, _)) = (self.use_tool(slot, command)?, self.eyes(slot)?);
        self.animate(slot, "ACT_VM_PRIMARYATTACK");
        self.gesture(slot, ATTACK_GESTURE);
        // Where the tool's script is mounted, its owner has predicted this.
        let is_predicted = self
            .armoury
            .models
            .vfs()
            .exists("gamemodes/sandbox/entities/weapons/gmod_tool/shared.lua");
        let values = [
            ("m_vOrigin", Value::Vector(hit.position)),
            ("m_vStart", Value::Vector(eyes)),
            ("entindex", int(weapon as u32)),
            ("m_nAttachmentIndex", int(1)),
        ];
        self.dispatch(is_predicted.then_some(slot), "ToolTracer", &values);
        self.sound_at(
            if is_predicted { slot + 1 } else { weapon },
            "weapons/airboat/airboat_gun_lastshot1.wav",
            eyes,
        );
        Some(())
    }

    pub(super) fn shoot_firearm(&mut self, slot: usize, command: &UserCommand) -> Option<()> {
        let (seed, arsenal) = (
            random_seed(command.number),
            self.armoury.by_slot.get(&slot)?,
        );
        let weapon = arsenal.weapons.get(arsenal.active)?;
        let (firearm, ammo, damage) = (weapon.spec.firearm?, weapon.spec.ammo, weapon.spec.damage);
        let trigger = Trigger {
            time: self.command_time(slot),
            interval: self.info.tick_interval,
            buttons: command.buttons,
            old_buttons: self.player(slot)?.old_buttons,
            reload_seconds: (self.armoury.sequence(&weapon.spec, "ACT_VM_RELOAD", seed))
                .map_or(0.0, |it| it.1),
        };
        let mut gun = Gun {
            reserve: ammo
                .and_then(|it| arsenal.ammo.get(&it).copied())
                .unwrap_or(0),
            next_attack: arsenal.next_attack,
            is_reloading: arsenal.is_reloading,
            ..weapon.gun
        };
        let (action, class) = (firearm.step(&mut gun, &trigger), weapon.spec.class.clone());
        let arsenal = self.armoury.by_slot.get_mut(&slot)?;
        arsenal.ammo.extend(ammo.map(|it| (it, gun.reserve)));
        (arsenal.next_attack, arsenal.is_reloading) = (gun.next_attack, gun.is_reloading);
        arsenal.weapons[arsenal.active].gun = gun;

        self.animate(slot, firearm.activity(action?));
        let spread = match action? {
            Action::Fire(spread) if firearm.pellets > 0 => spread,
            Action::Reload => {
                self.gesture(slot, RELOAD_GESTURE);
                return None;
            }
            _ => return None,
        };
        let (eyes, direction) = self.eyes(slot)?;
        self.player_mut(slot)?.state.punch_view(firearm.punch(seed));
        self.gesture(slot, ATTACK_GESTURE);
        self.sound_at(slot + 1, "weapons/pistol_shoot.wav", eyes);
        let values = [
            ("m_vecOrigin", Value::Vector(eyes)),
            ("m_vecDir", Value::Vector(direction)),
            ("m_iAmmoID", int(ammo.unwrap_or(0))),
            ("m_iSeed", int(seed as u8)),
            ("m_iShots", int(1)),
            ("m_iPlayer", int(slot as u32 + 1)),
            ("m_flSpread", Value::Float(spread)),
            ("m_bDoImpacts", int(1)),
            ("m_bDoTracers", int(1)),
        ];
        self.show(Some(slot), "CTEHL2MPFireBullets", &values);
        let path = scatter(direction, Vec2::splat(spread), seed, 0).normalize_or_zero() * RANGE;
        let thing = self.aim(eyes, eyes + path);
        let victim = self.player_in_line(slot, command, eyes, path);
        match victim.filter(|it| thing.is_none_or(|thing| it.1 < thing.fraction)) {
            Some((victim, _)) => self.wound(victim, slot, &class, damage, eyes)?,
            None => {
                let (body, at) = (self.sandbox.limb(&thing?)?, thing?.position);
                self.physics()?
                    .push(body, direction * BULLET_IMPULSE, Some(at));
            }
        }
        Some(())
    }

    /// The nearest on a line, and how far along it, with everyone where the shooter saw them.
    fn player_in_line(
        &self,
        shooter: usize,
        command: &UserCommand,
        from: Vec3,
        path: Vec3,
    ) -> Option<(usize, f32)> {
        let delay = self
            .userinfo(shooter, "cl_interp")
            .and_then(tier::convars::parse_number);
        let seen = i64::from(command.tick)
            - (delay.unwrap_or(0.1).clamp(0.0, 1.0) / self.info.tick_interval) as i64;
        let others = self.armoury.by_slot.iter().filter(|it| *it.0 != shooter);
        let hits = others.filter_map(|(&slot, arsenal)| {
            let player = self.player(slot).filter(|it| it.is_alive())?;
            let (_, origin) = arsenal
                .places
                .iter()
                .min_by_key(|it| (i64::from(it.0) - seen).abs())?;
            let settings = Settings::SANDBOX;
            let hull = if player.state.ducked {
                settings.ducked_hull
            } else {
                settings.standing_hull
            };
            let [near, far] = [hull.min, hull.max].map(|corner| (origin + corner - from) / path);
            let (enters, leaves) = (
                near.min(far).max_element().max(0.0),
                near.max(far).min_element(),
            );
            (enters <= leaves).then_some((slot, enters))
        });
        hits.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub(super) fn wound(
        &mut self,
        victim: usize,
        attacker: usize,
        weapon: &str,
        damage: u32,
        from: Vec3,
    ) -> Option<()> {
        self.player(victim).filter(|it| it.is_alive())?;
        let absorbed = self.arsenal(victim).ok()?.score.absorb(damage);
        let player = self.player_mut(victim)?;
        player.hurt(damage - absorbed);
        if !player.is_alive() {
            let score = &mut self.arsenal(victim).ok()?.score;
            (score.armour, score.deaths) = (0, score.deaths + 1);
            self.arsenal(attacker).ok()?.score.kills += if attacker == victim { -1 } else { 1 };
            self.network_score(attacker);
            let weapon = weapon.to_owned();
            self.armoury.news.deaths.push(Death {
                victim,
                attacker,
                weapon,
            });
        }
        self.network_score(victim);
        self.tell(victim, "Damage", |body| {
            body.bytes(&[absorbed, damage - absorbed].map(|it| it.min(255) as u8));
            body.u32(DAMAGE_BULLET);
            from.to_array().into_iter().for_each(|it| body.f32(it));
        });
        Some(())
    }
}
