//! The user messages that are meant for the screen.

use glam::{Vec2, Vec3};
use protocol::Dialect;
use protocol::bits::BitReader;
use protocol::user_message::{Place, UserMessage, name_of};
use shm_protocol::feed::{Bits, Event, Variable};

use super::{Fade, Shake};
use crate::entities::sane;
use crate::weapons::WeaponCue;
use crate::{Cue, EntityHandle, Game, Scripts};

/// A fade's times are in these parts of a second.
const FADE_UNITS: f32 = 512.0;

/// The text of a `game_text` entity.
#[derive(Debug, Clone, PartialEq)]
pub struct Title {
    /// It replaces the one before on its channel.
    pub channel: u8,
    /// In parts of the screen. -1 is centred, and other negative numbers count from the far edge.
    pub at: Vec2,
    pub color: [u8; 4],
    /// Seconds to fade in, to fade out and to stay.
    pub times: [f32; 3],
    pub text: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Notice {
    Said {
        player: EntityHandle,
        text: String,
        is_for_team: bool,
        is_dead: bool,
        /// With the player's name.
        line: String,
    },
    /// A line that no player typed, of one of the kinds that `ChatText` knows.
    Event(&'static str, String),
    Centred(String),
    Corner(String),
    Title(Title),
    Hurt {
        amount: u8,
        from: Vec3,
    },
    Killed {
        victim: EntityHandle,
        attacker: Option<EntityHandle>,
        weapon: String,
    },
    ItemPickedUp(String),
    WeaponPickedUp(EntityHandle),
    AmmoPickedUp {
        kind: u8,
        amount: i32,
    },
    AmmoChanged {
        kind: u8,
        counts: [i32; 2],
    },
    /// The server calls a function of a scripted weapon, with a string.
    Call(EntityHandle, String, String),
    Reset,
}

fn floats<const N: usize>(reader: &mut BitReader) -> [f32; N] {
    [(); N].map(|()| sane(reader.f32()))
}

fn color(reader: &mut BitReader) -> [u8; 4] {
    reader.u32().to_le_bytes()
}

fn read_text(name: &str, reader: BitReader) -> Option<UserMessage> {
    let kind = (0..=u8::MAX).find(|&it| name_of(it, &Dialect::GMOD_2026) == Some(name))?;
    UserMessage::read(kind, reader).ok()?
}

fn title(reader: &mut BitReader) -> Title {
    let (channel, at, color) = (reader.u8(), floats(reader).into(), color(reader));
    // The colour, kind and speed of an effect that writes it letter by letter.
    let (_, _, times, _) = (reader.u32(), reader.u8(), floats(reader), reader.f32());
    Title {
        channel,
        at,
        color,
        times,
        text: reader.string(),
    }
}

impl Game {
    /// Takes what is the HUD's or an effect from an event on its way to scripts.
    pub(crate) fn watch_event(&mut self, event: &Event, scripts: &mut impl Scripts) {
        let notice = match event {
            Event::TempEntity {
                class,
                delay,
                props,
            } => return self.queue_temporary(*class, *delay, props),
            Event::Chat(line) => match self.speech(line) {
                None => return scripts.run(Cue::Chat(line), self),
                said => said,
            },
            Event::Game { name, fields } => self.read_game_event(name, fields),
            Event::UserMessage { name, data } => {
                self.meet(name);
                self.read_message(name, data)
            }
            _ => None,
        };
        notice.iter().for_each(|it| self.announce(it, scripts));
    }

    pub(crate) fn announce(&mut self, notice: &Notice, scripts: &mut impl Scripts) {
        scripts.run(Cue::Weapons(WeaponCue::Notice(notice)), self);
    }

    fn speech(&mut self, line: &str) -> Option<Notice> {
        let UserMessage::Say {
            sender,
            text,
            team_only,
            sender_dead,
        } = self.display.speech.take()?
        else {
            return None;
        };
        Some(Notice::Said {
            player: self.entity_at(sender.into()).filter(|_| sender > 0)?,
            text,
            is_for_team: team_only,
            is_dead: sender_dead,
            line: line.to_owned(),
        })
    }

    /// A message that ends too soon does nothing.
    fn read_message(&mut self, name: &str, data: &Bits) -> Option<Notice> {
        let reader = &mut BitReader::with_length(&data.bytes, data.length as usize);
        let is_whole = |reader: &BitReader| reader.check("a user message").ok();
        let notice = match name {
            "SayText" | "TextMsg" => match read_text(name, *reader)? {
                UserMessage::Text {
                    place: Place::Centre,
                    text,
                } => Notice::Centred(text),
                UserMessage::Text {
                    place: Place::Notify,
                    text,
                } => Notice::Corner(text),
                other => {
                    self.display.speech = Some(other);
                    return None;
                }
            },
            "Shake" => {
                let (command, [amplitude, frequency, seconds]) = (reader.u8(), floats(reader));
                is_whole(reader)?;
                self.display.shake(
                    command,
                    Shake {
                        amplitude,
                        frequency,
                        seconds,
                    },
                );
                return None;
            }
            "Fade" => {
                let [seconds, hold] = [(); 2].map(|()| f32::from(reader.u16()) / FADE_UNITS);
                let (flags, color) = (reader.u16(), color(reader));
                is_whole(reader)?;
                self.display.fade(Fade {
                    flags,
                    color,
                    seconds,
                    hold,
                    age: 0.0,
                });
                return None;
            }
            "BreakModel" | "CheapBreakModel" => {
                let (model, origin) = (reader.u16(), reader.coords());
                let angles = if name == "BreakModel" {
                    reader.coords()
                } else {
                    Vec3::ZERO
                };
                is_whole(reader)?;
                let model = self.entities()?.model_name(model)?.to_owned();
                self.break_model(&model, origin, angles, Vec3::ZERO);
                return None;
            }
            "Damage" => {
                let (armour, health, _kind) = (reader.u8(), reader.u8(), reader.u32());
                let (amount, from) = (health.saturating_add(armour), floats(reader).into());
                Notice::Hurt { amount, from }
            }
            "HudMsg" => Notice::Title(title(reader)),
            "HudText" => Notice::Centred(reader.string()),
            "ItemPickup" => Notice::ItemPickedUp(reader.string()),
            "AmmoPickup" => {
                self.weapons.pickup_time = Some(self.now);
                return None;
            }
            "ResetHUD" => Notice::Reset,
            "SWEPCmd" => return self.read_weapon_call(*reader),
            _ => return None,
        };
        is_whole(reader).map(|()| notice)
    }

    /// No capture shows how its weapon is written, so a handle is tried, and then an index.
    fn read_weapon_call(&self, reader: BitReader) -> Option<Notice> {
        [32, 16].into_iter().find_map(|bits| {
            let mut reader = reader;
            let code = EntityHandle(reader.bits(bits));
            let weapon = self.entities()?.at(code.index())?;
            let call = Notice::Call(weapon.handle, reader.string(), reader.string());
            let is_meant = weapon.is("DT_WeaponSWEP") && (bits == 16 || weapon.handle == code);
            (is_meant && reader.check("a weapon's call").is_ok()).then_some(call)
        })
    }

    fn read_game_event(&self, name: &str, fields: &[(String, Variable)]) -> Option<Notice> {
        let field = |key: &str| fields.iter().find(|it| it.0 == key).map(|it| &it.1);
        let text = |key| match field(key) {
            Some(Variable::Text(text)) => String::from_utf8_lossy(text).into_owned(),
            _ => String::new(),
        };
        let player = |key| {
            let id = |it: &EntityHandle| Some(Variable::Int(self.player_info(*it)?.user_id));
            self.players()
                .find(|it| id(it).is_some_and(|id| Some(&id) == field(key)))
        };
        let event = Notice::Event;
        Some(match name {
            "player_death" => Notice::Killed {
                victim: player("userid")?,
                attacker: player("attacker"),
                weapon: text("weapon"),
            },
            "player_connect_client" => event(
                "joinleave",
                format!("Player {} has joined the game", text("name")),
            ),
            "player_disconnect" => event(
                "joinleave",
                format!("Player {} left the game ({})", text("name"), text("reason")),
            ),
            "player_changename" => event(
                "namechange",
                format!(
                    "Player {} changed name to {}",
                    text("oldname"),
                    text("newname")
                ),
            ),
            "server_cvar" => event(
                "servermsg",
                format!(
                    "Server cvar '{}' changed to {}",
                    text("cvarname"),
                    text("cvarvalue")
                ),
            ),
            _ => return None,
        })
    }
}
