//! The player's weapons: choosing one, its predicted firing, and its view model.

mod firing;
mod selection;
#[cfg(test)]
mod tests;
mod view_model;

use std::time::Duration;

use glam::{Vec2, Vec3};

use crate::effects::EffectData;
use crate::entities::{Entity, Prop, Text, props};
use crate::hud::Notice;
use crate::{Cue, EntityHandle, Game, Scripts};

const CARRIED: Prop<EntityHandle> = Prop::named("m_hMyWeapons");
const OWNER: Prop<EntityHandle> = Prop::named("m_hOwner");
const AMMO: Prop<i32> = Prop::named("m_iAmmo");
const HOLD_TYPE: Prop<Text> = Prop::named("HoldType");
const AMMO_KINDS: usize = 256;
/// How far apart a pickup's message and the snapshot with its rounds may arrive.
const PICKUP_WINDOW: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum WeaponCue<'a> {
    /// Once a frame, when the camera is placed and before entities are posed.
    Frame,
    /// Predicted, like the next two. Scripts can set [`Weapons::deploy_speed`].
    Holster {
        old: Option<EntityHandle>,
        new: EntityHandle,
    },
    Deploy(EntityHandle),
    /// One command of a scripted weapon, with the buttons that are held and those just pressed.
    Step(EntityHandle, [u32; 2]),
    Bullets(&'a Bullets<'a>),
    /// A script's effect of this name, or else [`Game::play_effect`].
    Effect(&'a str, &'a EffectData),
    Notice(&'a Notice),
    /// A console command of the HUD's, such as `slot1` or `messagemode`.
    Command(&'a str),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bullets<'a> {
    pub shooter: Option<EntityHandle>,
    pub origin: Vec3,
    pub direction: Vec3,
    pub spread: Vec2,
    pub count: u8,
    /// That of a shot which the server has dealt with. `None` for a predicted one.
    pub seed: Option<u32>,
    pub ammo: i32,
    /// The effect's name, which is empty for the usual one.
    pub tracer: Option<&'a str>,
    pub has_impacts: bool,
}

#[derive(Debug, Default)]
pub struct Weapons {
    /// The one that the selection HUD is on, while that is open.
    pub highlighted: Option<EntityHandle>,
    /// That of the weapon that is being drawn. `None` refuses the switch.
    pub deploy_speed: Option<f32>,
    /// Buttons that answered the selection HUD, and are not the weapon's until they are let go.
    swallowed: u32,
    reloads: firing::Reloads,
    view: view_model::View,
    /// As the server last said. Empty until it has.
    ammo: Vec<i32>,
    carried: Vec<EntityHandle>,
    /// What snapshots have added to a kind of ammunition, and when.
    gains: Vec<(u8, i32, Duration)>,
    /// When the server last said that ammunition was picked up.
    pub(crate) pickup_time: Option<Duration>,
    news: Vec<Notice>,
}

/// How a built-in weapon is held.
fn built_in_hold_type(class: &str) -> &'static str {
    match class.trim_start_matches("weapon_").trim_end_matches("_hl1") {
        "pistol" | "glock" | "alyxgun" => "pistol",
        "357" => "revolver",
        "smg1" | "mp5" => "smg",
        "ar2" => "ar2",
        "shotgun" | "annabelle" => "shotgun",
        "crossbow" => "crossbow",
        "rpg" => "rpg",
        "physgun" | "physcannon" | "egon" | "gauss" => "physgun",
        "crowbar" | "stunstick" => "melee",
        "frag" | "bugbait" | "handgrenade" => "grenade",
        "slam" | "satchel" | "tripmine" | "snark" => "slam",
        _ => "normal",
    }
}

impl Game {
    pub fn active_weapon(&self, holder: EntityHandle) -> Option<EntityHandle> {
        let entities = self.entities()?;
        Some(
            entities
                .thing(entities.get(holder)?.get(props::ACTIVE_WEAPON))?
                .handle,
        )
    }

    fn own_weapon(&self) -> Option<&Entity> {
        self.entities()?
            .get(self.active_weapon(self.local_player()?)?)
    }

    pub fn carried_weapons(&self, holder: EntityHandle) -> impl Iterator<Item = EntityHandle> {
        let holder = self.entities().and_then(|it| it.get(holder));
        let handles = holder.into_iter().flat_map(|it| it.elements(CARRIED));
        handles.filter_map(|(_, handle)| Some(self.entities()?.thing(handle)?.handle))
    }

    /// `pistol`, `physgun` and so on. `normal` for no weapon.
    pub fn hold_type(&self, weapon: Option<EntityHandle>) -> &str {
        let Some((entities, weapon)) = self.entities().and_then(|it| Some((it, it.get(weapon?)?)))
        else {
            return "normal";
        };
        let stated = str::from_utf8(weapon.text(HOLD_TYPE))
            .ok()
            .filter(|it| !it.is_empty());
        stated.unwrap_or_else(|| built_in_hold_type(entities.class_name(weapon)))
    }

    /// Notes what the player has picked up, after a snapshot and before anything is predicted.
    pub(crate) fn take_inventory(&mut self) {
        let Some((entities, own)) =
            (self.level.as_ref()).and_then(|it| Some((&it.entities, it.entities.own()?)))
        else {
            return;
        };
        let Weapons {
            ammo,
            carried,
            gains,
            news,
            ..
        } = &mut self.weapons;
        let is_news = !ammo.is_empty() && news.len() < AMMO_KINDS;
        ammo.resize(AMMO_KINDS, 0);
        for (kind, count) in own.elements(AMMO).take_while(|it| it.0 < AMMO_KINDS) {
            let (counts, kind) = (
                [std::mem::replace(&mut ammo[kind], count), count],
                kind as u8,
            );
            if counts[0] != count && is_news {
                news.push(Notice::AmmoChanged { kind, counts });
                gains.extend(
                    (count > counts[0]).then(|| (kind, count.saturating_sub(counts[0]), self.now)),
                );
            }
        }
        let now = || {
            own.elements(CARRIED)
                .filter_map(|it| Some(entities.thing(it.1)?.handle))
        };
        let new = now().filter(|it| is_news && !carried.contains(it));
        news.extend(new.map(Notice::WeaponPickedUp));
        carried.clear();
        carried.extend(now());
    }

    /// Once a frame, when the camera is placed.
    pub(crate) fn arrange_weapons(&mut self, scripts: &mut impl Scripts) {
        let Weapons {
            gains,
            news,
            pickup_time,
            ..
        } = &mut self.weapons;
        let is_recent = |time: Duration| self.now.saturating_sub(time) < PICKUP_WINDOW;
        gains.retain(|it| is_recent(it.2));
        if pickup_time.is_some_and(is_recent) {
            news.extend(
                gains
                    .drain(..)
                    .map(|(kind, amount, _)| Notice::AmmoPickedUp { kind, amount }),
            );
        }
        for notice in std::mem::take(&mut self.weapons.news) {
            self.announce(&notice, scripts);
        }
        self.follow_view_models();
        scripts.run(Cue::Weapons(WeaponCue::Frame), self);
    }

    /// Once a frame, when entities are posed.
    pub(crate) fn show_weapon_effects(&mut self, scripts: &mut impl Scripts) {
        self.follow_animation_events();
        self.play_temporaries(scripts);
        self.advance_fleeting();
    }
}
