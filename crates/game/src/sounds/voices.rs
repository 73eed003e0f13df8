//! Voice chat: who is speaking, and whom the player will not hear.

use std::collections::BTreeMap;
use std::time::Duration;

use shm_protocol::feed::ToNet;
use shm_protocol::sound::ToAudio;

use crate::entities::sane;
use crate::{EntityHandle, Game};

/// A player has stopped speaking when no packet has come for this long.
const PAUSE: Duration = Duration::from_millis(400);
/// The longest that a server's message can carry.
const PACKET_LIMIT: usize = 8192;

/// It outlives a level, since the players do.
#[derive(Debug, Default)]
pub(crate) struct Voices {
    pub(super) is_recording: bool,
    /// By entity index: when the last packet came, and how loud it was.
    heard: BTreeMap<u16, (Duration, f32)>,
    /// By user id: whether they are muted, and their volume.
    choices: BTreeMap<i32, (bool, f32)>,
}

impl Voices {
    pub(super) fn measure(&mut self, player: u16, loudness: f32) {
        if let Some(heard) = self.heard.get_mut(&player) {
            heard.1 = sane(loudness).clamp(0.0, 1.0);
        }
    }
}

impl Game {
    /// Whether the player has muted another, and that one's volume from 0 to 1.
    pub fn voice_choice(&mut self, player: EntityHandle) -> Option<&mut (bool, f32)> {
        let user = self.player_info(player)?.user_id;
        Some(self.voices.choices.entry(user).or_insert((false, 1.0)))
    }

    /// The entity index and the loudness of each who is speaking.
    pub fn speakers(&self) -> impl Iterator<Item = (u16, f32)> {
        let own = self.level().map(|level| level.player);
        let heard = self
            .voices
            .heard
            .iter()
            .filter(move |&(&index, &(time, _))| {
                self.now < time + PAUSE && (Some(index) != own || self.voices.is_recording)
            });
        heard.map(|(&index, &(_, loudness))| (index, loudness))
    }

    pub(crate) fn hear_voice(
        &mut self,
        player: u16,
        is_positional: bool,
        packet: Vec<u8>,
    ) -> Option<()> {
        let handle = self.entity_at(player.into());
        let user = self.level.as_ref()?.players.get(&player)?.user_id;
        let (is_muted, volume) = *self.voices.choices.get(&user).unwrap_or(&(false, 1.0));
        if is_muted || !self.convars.is_on("voice_enable") || packet.len() > PACKET_LIMIT {
            return None;
        }
        self.voices.heard.entry(player).or_default().0 = self.now;
        let speaker = handle
            .and_then(|it| self.entity(it))
            .filter(|_| is_positional);
        self.outbox.audio.push(ToAudio::Voice {
            player,
            origin: speaker.map(|it| it.eyes),
            volume: volume * self.convars.number("voice_scale"),
            packet,
        });
        Some(())
    }

    pub(super) fn speak(&mut self, packet: Vec<u8>, loudness: f32) {
        if let Some(level) = self.level.as_ref().filter(|_| packet.len() <= PACKET_LIMIT) {
            self.voices
                .heard
                .insert(level.about.player, (self.now, 0.0));
            self.voices.measure(level.about.player, loudness);
            self.outbox
                .net
                .extend(level.online.then_some(ToNet::Voice(packet)));
        }
    }

    /// A server sends no voices until its `RequestState` is answered. Muting is done here.
    pub(crate) fn ask_for_voices(&mut self) {
        let commands = ["VModEnable 1", "vban 0 0 0 0"].map(String::from);
        self.outbox.net.extend(commands.map(ToNet::Command));
    }

    /// `mute`: the player whose name is or has the text.
    pub(crate) fn mute(&mut self, text: &str) {
        let (players, text) = (
            self.level.iter().flat_map(|it| it.players.values()),
            text.to_lowercase(),
        );
        let is_muted = |user| self.voices.choices.get(&user).is_some_and(|it| it.0);
        let matches = |name: &str| name.to_lowercase().contains(&text);
        let mut named = Vec::from_iter(players.filter(|it| matches(&it.name)));
        if let Some(&exact) = named.iter().find(|it| it.name.to_lowercase() == text) {
            named = vec![exact];
        }
        let line = match named[..] {
            _ if text.is_empty() => {
                let muted = named.iter().filter(|it| is_muted(it.user_id));
                format!(
                    "muted: {}",
                    Vec::from_iter(muted.map(|it| &*it.name)).join(", ")
                )
            }
            [one] => {
                let choice = self
                    .voices
                    .choices
                    .entry(one.user_id)
                    .or_insert((false, 1.0));
                choice.0 ^= true;
                format!(
                    "{} is {}",
                    one.name,
                    if choice.0 { "muted" } else { "heard again" }
                )
            }
            _ => format!("{} players match \"{text}\"", named.len()),
        };
        self.print(line);
    }
}
