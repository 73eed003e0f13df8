//! The server's sounds, effects and messages, as the game realm and the console take them.

use protocol::bits::BitReader;
use protocol::entity::{Entity, TempEntity};
use protocol::game_event::{FieldValue, GameEvent};
use protocol::gmod::read_refreshed;
use protocol::message::{GmodMessage, ServerMessage};
use protocol::sound::Sound;
use protocol::user_message::{self, Place, UserMessage};
use shm_protocol::control::clip;
use shm_protocol::feed::{Bits, Event, NamedVariable, ServerSound, Variable};

use super::Context;
use super::news::News;
use super::session::Session;
use crate::feed::{changed_props, variable};

impl Session {
    /// Turns a message into events, lines for the console, or state to remember. All these have
    /// lengths, so an error costs no other message.
    pub(super) fn pass_on(
        &mut self,
        message: &ServerMessage,
        context: &mut Context,
    ) -> protocol::Result<()> {
        let (tick, level) = (self.level.tick(), &self.level);
        let is_crowded = context.news.is_crowded();
        let mut event = |event| context.news.event(tick, event);
        match *message {
            ServerMessage::FixAngle { relative, angles } => {
                let angles = angles.into();
                event(Event::FixAngle { angles, relative });
            }
            ServerMessage::CrosshairAngle { angles } => event(Event::CrosshairAngle(angles.into())),
            // A few bits can stand for a large effect, so those that would be dropped are not read.
            ServerMessage::Sounds { .. } | ServerMessage::TempEntities { .. } if is_crowded => {}
            ServerMessage::Sounds { ref sounds } => {
                let sounds = Sound::read_each(sounds, level.dialect())?;
                // A sentence's index is not one of `soundprecache`.
                let sounds = sounds.filter(|sound| !sound.sentence);
                sounds
                    .map(|it| Event::Sound(server_sound(&it)))
                    .for_each(event);
            }
            ServerMessage::Prefetch { sound } => event(Event::Prefetch(sound)),
            ServerMessage::VoiceData {
                slot,
                proximity,
                data,
            } => event(Event::Voice {
                player: u16::from(slot) + 1,
                positional: proximity != 0,
                data: data.to_bytes(),
            }),
            ServerMessage::TempEntities { count, data } if let Some(classes) = level.classes() => {
                for TempEntity { delay, entity } in TempEntity::read_all(count, data, classes)? {
                    let class = &classes.all()[usize::from(entity.class())];
                    event(Event::TempEntity {
                        class: class.id,
                        delay: f32::from(delay) / 100.0,
                        props: changed_props(&entity, &Entity::blank(class), class),
                    });
                }
            }
            ServerMessage::GameEvent { data } => {
                event(game_event(GameEvent::read(data, level.events())?));
            }
            ServerMessage::EntityMessage {
                entity: index,
                class,
                data,
            } => {
                let data = bits(data);
                event(Event::EntityMessage { index, class, data });
            }
            ServerMessage::Menu { kind, key_values } => event(Event::KeyValues {
                menu: Some(kind),
                data: key_values.to_bytes(),
            }),
            ServerMessage::KeyValues { key_values } => event(Event::KeyValues {
                menu: None,
                data: key_values.to_bytes(),
            }),
            ServerMessage::SetView { entity } => self.memory.view_entity = Some(entity),
            ServerMessage::SetPause { paused } | ServerMessage::SetPauseTimed { paused, .. } => {
                self.memory.paused = paused;
            }
            ServerMessage::Decal {
                position,
                decal,
                entity_and_model,
                ..
            } => self.memory.add_decal(Event::Decal {
                position,
                texture: decal,
                entity: entity_and_model.map_or(0, |(entity, _)| entity),
            }),
            ServerMessage::UserMessage { kind, data } => {
                self.take_user_message(kind, data, context.news)?;
            }
            ServerMessage::Gmod { message } => self.take_gmod_message(message, context)?,
            _ => {}
        }
        Ok(())
    }

    fn take_user_message(
        &mut self,
        kind: u8,
        data: BitReader,
        news: &mut News,
    ) -> protocol::Result<()> {
        let (tick, dialect) = (self.level.tick(), self.level.dialect());
        let line = match UserMessage::read_in(dialect, kind, data)? {
            Some(UserMessage::Variable {
                entity,
                name,
                value,
            }) => {
                // Global variables are the world's, whatever its serial number.
                let entity = dialect.split_handle(entity).filter(|(index, _)| *index > 0);
                let (index, serial) = entity.unwrap_or_default();
                self.memory.set_variable(NamedVariable {
                    index,
                    serial,
                    name,
                    value: value.map(|value| variable(&value, dialect)),
                });
                return Ok(());
            }
            Some(UserMessage::Say { sender, text, .. }) => {
                Some((self.chat_line(sender, text), true))
            }
            Some(UserMessage::Text { place, text }) => Some((text, place == Place::Chat)),
            None => None,
        };
        let name =
            user_message::name_of(kind, dialect).map_or_else(|| kind.to_string(), Into::into);
        let data = bits(data);
        news.event(tick, Event::UserMessage { name, data });
        if let Some((text, is_chat)) = line {
            news.print(&text);
            if is_chat {
                news.event(tick, Event::Chat(text));
            }
        }
        Ok(())
    }

    /// The server may print several lines. A player must not begin one that looks like another's.
    fn chat_line(&self, sender: u8, text: String) -> String {
        let Some(slot) = sender.checked_sub(1) else {
            return text;
        };
        let line = match self.level.player(slot.into()) {
            Some(player) => format!("{}: {text}", player.name),
            None => text,
        };
        line.trim_end_matches('\n').replace(['\r', '\n'], " ")
    }

    fn take_gmod_message(
        &mut self,
        GmodMessage { kind, mut data }: GmodMessage,
        context: &mut Context,
    ) -> protocol::Result<()> {
        let tick = self.level.tick();
        match kind {
            GmodMessage::NET => context.news.event(tick, Event::Net(bits(data))),
            GmodMessage::ASK_FOR_LUA_REQUESTS => self.lua.hear_question(context.now),
            GmodMessage::LUA_FILES => self.take_lua_file(data, context),
            GmodMessage::AUTO_REFRESH => {
                let (path, packed) = read_refreshed(data)?;
                let file = self.lua.unpack(&packed)?;
                let (path, source) = (clip(path), file.source.clone());
                self.lua.keep(file);
                context
                    .news
                    .event(tick, Event::LuaRefreshed { path, source });
            }
            GmodMessage::RUN_LUA if self.level.dialect().run_lua_message => {
                let mut source = Vec::new();
                data.append_string(&mut source);
                context.news.event(tick, Event::RunLua(source));
            }
            _ => {
                let text = format!("dropped a Garry's Mod message of the unknown type {kind}");
                context.news.undecodable(text);
            }
        }
        Ok(())
    }
}

fn bits(data: BitReader) -> Bits {
    Bits {
        bytes: data.to_bytes(),
        length: data.len() as u32,
    }
}

fn game_event(event: GameEvent) -> Event {
    let fields = event.descriptor.fields.iter().zip(event.values);
    let fields = fields.filter_map(|((key, _), value)| {
        let value = match value {
            FieldValue::Text(text) => Variable::Text(text.into()),
            FieldValue::Float(float) => Variable::Float(float),
            FieldValue::Long(long) => Variable::Int(long),
            FieldValue::Short(short) => Variable::Int(short.into()),
            FieldValue::Byte(byte) => Variable::Int(byte.into()),
            FieldValue::Bool(flag) => Variable::Bool(flag),
            FieldValue::Local => return None,
        };
        Some((key.clone(), value))
    });
    Event::Game {
        name: event.descriptor.name.clone(),
        fields: fields.collect(),
    }
}

fn server_sound(sound: &Sound) -> ServerSound {
    ServerSound {
        sound: sound.index,
        entity: sound.entity,
        channel: sound.channel,
        origin: sound.origin,
        volume: sound.volume,
        level: sound.level,
        pitch: sound.pitch,
        stop: sound.flags & Sound::STOP != 0,
        new_volume: sound.flags & Sound::CHANGE_VOLUME != 0,
        new_pitch: sound.flags & Sound::CHANGE_PITCH != 0,
    }
}
