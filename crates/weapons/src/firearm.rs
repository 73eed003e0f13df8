//! When a gun fires, clicks and reloads. The figures are those of Half-Life 2: Deathmatch.

use glam::Vec3;

use crate::{ATTACK, ATTACK2, RELOAD, Random};

/// The pistol fires this often for someone who lets go of the trigger in between.
const FASTEST_REFIRE: f64 = 0.1;
const DRY_REFIRE: f64 = 0.2;
/// Each of the pistol's shots widens its cone for this long, up to the limit.
const SHOT_PENALTY: f32 = 0.2;
const PENALTY_LIMIT: f32 = 1.5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rhythm {
    /// It keeps its rate in a burst, though its delay is no whole number of ticks.
    Automatic,
    /// Each delay counts from the tick of its shot.
    Held,
    /// A shot for each pull of the trigger.
    Single,
    /// Slow while the trigger is held. Quick pulls are faster, and less accurate.
    Pistol,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Firearm {
    pub rhythm: Rhythm,
    /// Seconds between shots.
    pub delay: f64,
    /// Negative for a weapon that needs no ammunition.
    pub clip_size: i32,
    /// Bullets in a shot; none for a club.
    pub pellets: u8,
    /// The full width of its cone, in degrees.
    pub cone: f32,
    /// How far a shot pitches the view, at least and at most, and how far it turns it either way.
    pub kick: [f32; 3],
    pub sound: &'static str,
    pub reload_sound: &'static str,
}

/// What changes, under the names of the game's props.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Gun {
    pub clip: i32,
    /// The owner's spare rounds.
    pub reserve: i32,
    /// Until then the owner is busy, drawing or reloading.
    pub next_attack: f64,
    pub next_primary_attack: f64,
    pub soonest_primary_attack: f64,
    pub accuracy_penalty: f32,
    /// The one thing that no server sends.
    pub is_reloading: bool,
}

/// One user command, as a gun feels it.
#[derive(Debug, Clone, Copy)]
pub struct Trigger {
    pub time: f64,
    pub interval: f32,
    pub buttons: u32,
    pub old_buttons: u32,
    pub reload_seconds: f32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    /// With this spread, as [`crate::scatter`] takes it.
    Fire(f32),
    Click,
    Reload,
}

/// Moves rounds from the reserve into a clip of this size.
pub fn refill(clip: &mut i32, reserve: &mut i32, size: i32) {
    let taken = size.saturating_sub(*clip).min(*reserve).max(0);
    (*clip, *reserve) = (*clip + taken, *reserve - taken);
}

fn spread(degrees: f32) -> f32 {
    (degrees / 2.0).to_radians().sin()
}

impl Firearm {
    pub const PISTOL: Self = Self {
        rhythm: Rhythm::Pistol,
        delay: 0.5,
        clip_size: 18,
        pellets: 1,
        cone: 1.0,
        kick: [0.25, 0.5, 0.6],
        sound: "Weapon_Pistol.Single",
        reload_sound: "Weapon_Pistol.Reload",
    };

    /// The primary fire of a built-in weapon, by its class.
    #[rustfmt::skip]
    pub fn named(class: &str) -> Option<Self> {
        let gun = |delay, clip_size, pellets, cone, kick, sound, reload_sound| Self {
            rhythm: Rhythm::Automatic, delay, clip_size, pellets, cone, kick, sound, reload_sound,
        };
        Some(match class {
            "weapon_pistol" => Self::PISTOL,
            "weapon_357" => gun(0.75, 6, 1, 0.0, [-8.0, -8.0, 2.0], "Weapon_357.Single", ""),
            "weapon_smg1" => gun(0.075, 45, 1, 5.0, [-0.2, -0.2, 0.2], "Weapon_SMG1.Single", "Weapon_SMG1.Reload"),
            "weapon_ar2" => gun(0.1, 30, 1, 3.0, [-0.2, -0.2, 0.2], "Weapon_AR2.Single", "Weapon_AR2.Reload"),
            "weapon_shotgun" => gun(0.9, 6, 7, 10.0, [-2.0, -1.0, 2.0], "Weapon_Shotgun.Single", "Weapon_Shotgun.Reload"),
            "weapon_crowbar" => gun(0.4, -1, 0, 0.0, [0.0; 3], "Weapon_Crowbar.Single", ""),
            "weapon_stunstick" => gun(0.8, -1, 0, 0.0, [0.0; 3], "Weapon_StunStick.Swing", ""),
            _ => return None,
        })
    }

    /// The view model's activity for an action.
    pub fn activity(&self, action: Action) -> &'static str {
        match action {
            Action::Fire(_) if self.pellets == 0 => "ACT_VM_MISSCENTER",
            Action::Fire(_) => "ACT_VM_PRIMARYATTACK",
            Action::Click => "ACT_VM_DRYFIRE",
            Action::Reload => "ACT_VM_RELOAD",
        }
    }

    pub fn sound(&self, action: Action) -> Option<&'static str> {
        let name = match action {
            Action::Fire(_) => self.sound,
            Action::Click => "Weapon_Pistol.Empty",
            Action::Reload => self.reload_sound,
        };
        Some(name).filter(|it| !it.is_empty())
    }

    /// The punch that a shot gives the view, for its command's seed.
    pub fn punch(&self, seed: u32) -> Vec3 {
        let [least, most, aside] = self.kick;
        let pitch = Random::shared(seed, b"pistolpax", 0).between(least, most);
        let yaw = Random::shared(seed, b"pistolpay", 0).between(-aside, aside);
        Vec3::new(pitch, yaw, 0.0)
    }

    pub fn step(&self, gun: &mut Gun, trigger: &Trigger) -> Option<Action> {
        let (time, is_held) = (trigger.time, trigger.buttons & ATTACK != 0);
        let is_resting =
            self.rhythm == Rhythm::Pistol && !is_held && gun.soonest_primary_attack < time;
        if is_resting {
            gun.accuracy_penalty =
                (gun.accuracy_penalty - trigger.interval).clamp(0.0, PENALTY_LIMIT);
        }
        if time < gun.next_attack {
            return None;
        }
        if std::mem::take(&mut gun.is_reloading) {
            refill(&mut gun.clip, &mut gun.reserve, self.clip_size);
        }
        let is_ready = gun.next_primary_attack <= time;
        let is_empty = self.clip_size >= 0 && gun.clip <= 0;
        let is_pulled = is_held && trigger.old_buttons & ATTACK == 0;
        let wants_to_fire = is_pulled || is_held && self.rhythm != Rhythm::Single;
        let wants_to_reload = trigger.buttons & RELOAD != 0
            || is_empty && (trigger.buttons & ATTACK2 == 0 && !is_pulled);
        if is_ready && wants_to_fire && !is_empty {
            return Some(self.fire(gun, time));
        }
        if is_ready && wants_to_reload && gun.clip < self.clip_size && gun.reserve > 0 {
            gun.next_attack = time + f64::from(trigger.reload_seconds);
            (gun.next_primary_attack, gun.is_reloading) = (gun.next_attack, true);
            return Some(Action::Reload);
        }
        if is_ready && is_pulled {
            gun.next_primary_attack = time + DRY_REFIRE;
            gun.soonest_primary_attack = gun.next_primary_attack;
            return Some(Action::Click);
        }
        if is_resting && !is_ready {
            gun.next_primary_attack = time - FASTEST_REFIRE;
        }
        None
    }

    fn fire(&self, gun: &mut Gun, time: f64) -> Action {
        gun.clip -= i32::from(self.clip_size >= 0);
        let is_in_burst = self.rhythm == Rhythm::Automatic && time - gun.next_primary_attack < 0.03;
        gun.next_primary_attack = self.delay
            + if is_in_burst {
                gun.next_primary_attack
            } else {
                time
            };
        if self.rhythm != Rhythm::Pistol {
            return Action::Fire(spread(self.cone));
        }
        let strain = (gun.accuracy_penalty / PENALTY_LIMIT).clamp(0.0, 1.0);
        gun.soonest_primary_attack = time + FASTEST_REFIRE;
        gun.accuracy_penalty += SHOT_PENALTY;
        Action::Fire(spread(self.cone) * (1.0 - strain) + spread(6.0) * strain)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What happens at which tick of a 64th of a second, and the gun in the end.
    fn play(
        firearm: Firearm,
        clip: i32,
        ticks: u32,
        buttons: impl Fn(u32) -> u32,
    ) -> (Vec<(u32, Action)>, Gun) {
        let mut gun = Gun {
            clip,
            reserve: 20,
            ..Gun::default()
        };
        let actions = (0..ticks).filter_map(|tick| {
            let trigger = Trigger {
                time: 8.0 + f64::from(tick) / 64.0,
                interval: 1.0 / 64.0,
                buttons: buttons(tick),
                old_buttons: tick.checked_sub(1).map_or(0, &buttons),
                reload_seconds: 1.0,
            };
            Some((tick, firearm.step(&mut gun, &trigger)?))
        });
        (actions.collect(), gun)
    }

    fn ticks(actions: &[(u32, Action)]) -> Vec<u32> {
        actions.iter().map(|it| it.0).collect()
    }

    #[test]
    fn a_held_pistol_fires_twice_a_second_and_a_tapped_one_faster_and_wider() {
        let (held, _) = play(Firearm::PISTOL, 18, 70, |_| ATTACK);
        assert_eq!(ticks(&held), [0, 32, 64]);
        let (tapped, gun) = play(Firearm::PISTOL, 18, 96, |tick| u32::from(tick % 8 == 0));
        assert_eq!((tapped.len(), gun.clip), (12, 6));
        // The SDK's cones of one and of six degrees.
        let (Action::Fire(first), Action::Fire(last)) = (tapped[0].1, tapped[11].1) else {
            panic!("{tapped:?}")
        };
        assert!((first - 0.00873).abs() < 1e-5 && (last - 0.05234).abs() < 1e-3);
        let (hurried, _) = play(Firearm::PISTOL, 18, 8, |tick| u32::from(tick % 4 == 0));
        assert_eq!(ticks(&hurried), [0]);
    }

    #[test]
    fn an_empty_gun_reloads_from_the_reserve_and_then_clicks() {
        let smg = Firearm::named("weapon_smg1").unwrap();
        let (actions, gun) = play(smg, 1, 69, |_| ATTACK);
        assert_eq!((actions[1], gun.clip), ((5, Action::Reload), 0));
        let (actions, gun) = play(smg, 1, 300, |tick| u32::from(tick != 250));
        // Twenty rounds, 0.075 s apart, from tick 69.
        assert_eq!(
            ticks(&actions)[21],
            69 + (19.0 * 0.075 * 64.0_f32).ceil() as u32
        );
        assert_eq!(actions[22..], [(251, Action::Click)]);
        assert_eq!((gun.clip, gun.reserve), (0, 0));
        assert_eq!(play(smg, 45, 9, |_| RELOAD).0, []);
    }
}
