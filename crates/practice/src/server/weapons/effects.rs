//! What weapons have the server send: temporary entities, user messages and deaths.

use anyhow::{Context, Result, ensure};
use glam::Vec3;
use protocol::bits::BitWriter;
use protocol::entity::{Entity, TempEntity, Value};
use protocol::game_event::{Descriptor, FieldType, FieldValue, GameEvent};
use protocol::message::{Message, ServerMessage};
use protocol::player_info::PlayerInfo;
use protocol::sound::Sound;
use protocol::user_message::name_of;

use super::int;
use crate::server::level::Level;
use crate::server::{DIALECT, Server};

/// Of each kind, in one tick.
const NEWS_LIMIT: usize = 64;
const CHANNEL_WEAPON: u8 = 1;
const BLAST_RADIUS: f32 = 256.0;
const BLAST_DAMAGE: f32 = 100.0;
/// What the gamemode's kill feed listens for.
const DEATH_MESSAGE: &str = "DeathNoticeEvent";

pub(super) struct Death {
    pub victim: usize,
    pub attacker: usize,
    pub weapon: String,
}

#[derive(Default)]
pub(in crate::server) struct News {
    /// Since the last snapshot, each with the slot of whoever has predicted it.
    pub effects: Vec<(Option<usize>, TempEntity)>,
    messages: Vec<(usize, u8, BitWriter)>,
    pub(super) deaths: Vec<Death>,
}

impl Level {
    /// A vector fills as many props as have its name, or else those of its axes.
    pub(super) fn show(&mut self, except: Option<usize>, class: &str, values: &[(&str, Value)]) {
        let classes = &self.armoury.blueprints.classes;
        let Some(class) = classes
            .named(class)
            .filter(|_| self.armoury.news.effects.len() < NEWS_LIMIT)
        else {
            return;
        };
        let mut entity = Entity::blank(class);
        for &(name, value) in values {
            let is_meant = |prop: &&_| classes.name_of(prop).1.split('[').next() == Some(name);
            let props: Vec<_> = class.props().iter().filter(is_meant).collect();
            for (axis, prop) in props.iter().enumerate() {
                match value {
                    Value::Vector(whole) if props.len() == 3 => {
                        entity.set(prop, Value::Float(whole[axis]))
                    }
                    _ => entity.set(prop, value),
                }
            }
        }
        (self.armoury.news.effects).push((except, TempEntity { delay: 0, entity }));
    }

    pub(super) fn dispatch(&mut self, except: Option<usize>, name: &str, values: &[(&str, Value)]) {
        if let Ok(index) = self.tables.effect(name) {
            self.show(
                except,
                "CTEEffectDispatch",
                &[values, &[("m_iEffectName", int(index))]].concat(),
            );
        }
    }

    /// A player's own sounds are not sent to them.
    pub(super) fn sound_at(&mut self, entity: usize, path: &str, origin: Vec3) {
        if let Some(index) = self
            .tables
            .sound(path)
            .ok()
            .filter(|_| self.sounds.len() < NEWS_LIMIT)
        {
            self.sounds.push(Sound {
                entity: entity as u16,
                index,
                channel: CHANNEL_WEAPON,
                volume: 0.6,
                level: 100,
                origin,
                ..Sound::default()
            });
        }
    }

    pub(super) fn tell(&mut self, slot: usize, name: &str, write: impl FnOnce(&mut BitWriter)) {
        let mut body = BitWriter::new();
        write(&mut body);
        let kind = (0..=u8::MAX).find(|&it| name_of(it, &DIALECT) == Some(name));
        let kind = kind.filter(|_| self.armoury.news.messages.len() < NEWS_LIMIT);
        (self.armoury.news.messages).extend(kind.map(|kind| (slot, kind, body)));
    }

    pub fn write_effects(&self, viewer: usize, unreliable: &mut BitWriter) {
        let effects = self
            .armoury
            .news
            .effects
            .iter()
            .filter(|it| it.0 != Some(viewer));
        let effects: Vec<_> = effects.map(|it| it.1.clone()).collect();
        if !effects.is_empty() {
            let mut body = BitWriter::new();
            TempEntity::write_all(&effects, &self.armoury.blueprints.classes, &mut body);
            let (count, data) = (effects.len() as u8, body.reader());
            ServerMessage::TempEntities { count, data }.write(unreliable, &DIALECT);
        }
    }

    /// Plays an effect where a player looks. An explosion also hurts and shakes those near it.
    pub(super) fn stage_effect(&mut self, slot: usize, name: &str) -> Result<()> {
        let is_name = (1..64).contains(&name.len())
            && name
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || it == b'_');
        ensure!(
            is_name,
            "Usage: practice_effect NAME, such as Explosion or Sparks"
        );
        let (eyes, direction) = self.eyes(slot).context("You are not in the game yet")?;
        let hit = self
            .aim(eyes, eyes + direction * weapons::RANGE)
            .context("You are looking at nothing")?;
        let origin = hit.position + hit.normal;
        if !name.eq_ignore_ascii_case("explosion") {
            let values = [
                ("m_vOrigin", origin),
                ("m_vStart", eyes),
                ("m_vNormal", hit.normal),
            ];
            self.dispatch(
                None,
                name,
                &values.map(|(name, it)| (name, Value::Vector(it))),
            );
            return Ok(());
        }
        let values = [
            ("m_vecOrigin", Value::Vector(origin + hit.normal * 16.0)),
            ("m_nRadius", int(BLAST_RADIUS as u32)),
            ("m_nMagnitude", int(BLAST_DAMAGE as u32)),
        ];
        self.show(None, "CTEExplosion", &values);
        for victim in 0..self.info.max_players.into() {
            let Some(away) = self
                .eyes(victim)
                .map(|it| it.0.distance(origin) / BLAST_RADIUS)
            else {
                continue;
            };
            if away < 1.0 {
                self.wound(
                    victim,
                    slot,
                    "env_explosion",
                    (BLAST_DAMAGE * (1.0 - away)) as u32,
                    origin,
                );
            }
            if away < 3.0 {
                self.tell(victim, "Shake", |body| {
                    body.u8(0);
                    [8.0 * (1.0 - away / 3.0), 40.0, 1.0]
                        .into_iter()
                        .for_each(|it| body.f32(it));
                });
            }
        }
        Ok(())
    }
}

pub(in crate::server) fn player_death() -> Descriptor {
    let fields = [
        ("userid", FieldType::Short),
        ("attacker", FieldType::Short),
        ("weapon", FieldType::Text),
    ];
    Descriptor {
        id: 38,
        name: "player_death".into(),
        fields: fields.map(|(name, kind)| (name.into(), kind)).into(),
    }
}

impl Server {
    pub(in crate::server) fn deliver_weapon_news(&mut self) {
        for (slot, kind, body) in std::mem::take(&mut self.level.armoury.news.messages) {
            let mut clients = self.clients.values_mut();
            if let Some(client) = clients.find(|it| it.slot == slot && it.snapshots.is_some()) {
                let data = body.reader();
                client
                    .channel
                    .send_reliable(&ServerMessage::UserMessage { kind, data });
            }
        }
        for Death {
            victim,
            attacker,
            weapon,
        } in std::mem::take(&mut self.level.armoury.news.deaths)
        {
            let id = |slot| {
                self.level
                    .tables
                    .player(slot)
                    .map_or(0, |it: PlayerInfo| it.user_id as i16)
            };
            self.fire(&GameEvent {
                descriptor: &player_death(),
                values: vec![
                    FieldValue::Short(id(victim)),
                    FieldValue::Short(id(attacker)),
                    FieldValue::Text(weapon.clone()),
                ],
            });
            // Each party is a kind, of which 2 is an entity, and its index. Eight bits of flags follow.
            let mut body = BitWriter::new();
            let party = |body: &mut BitWriter, slot: usize| {
                body.bits(
                    (slot as u32 + 1) << 2 | 2,
                    2 + DIALECT.max_entities().ilog2(),
                )
            };
            party(&mut body, attacker);
            body.string(&weapon);
            party(&mut body, victim);
            body.u8(0);
            if let Err(error) = self.send_net_message(DEATH_MESSAGE, body.reader()) {
                tracing::warn!("{error:#}");
            }
        }
    }
}
