//! Passes each player's voice on to all the others.

use std::net::SocketAddr;

use protocol::bits::{BitReader, BitWriter};
use protocol::message::{Message, ServerMessage};

use super::client::Client;
use super::{DIALECT, Server};

/// What one client is sent in a tick. More is dropped.
const TICK_BYTES: usize = 4000;

impl Server {
    pub(super) fn relay_voice(&mut self, from: SocketAddr) {
        let Some(speaker) = self.clients.get_mut(&from) else {
            return;
        };
        let (slot, said) = (speaker.slot, std::mem::take(&mut speaker.said));
        for packet in said {
            for client in self
                .clients
                .values_mut()
                .filter(|it| it.snapshots.is_some())
            {
                let wants_own = client
                    .userinfo
                    .get("voice_loopback")
                    .is_some_and(|it| it == "1");
                let waiting: usize = client.heard.iter().map(|(_, it)| it.len() + 8).sum();
                if (client.slot != slot || wants_own) && waiting + packet.len() <= TICK_BYTES {
                    client.heard.push((slot as u8, packet.clone()));
                }
            }
        }
    }
}

impl Client {
    pub(super) fn write_voices(&mut self, is_tick: bool, unreliable: &mut BitWriter) {
        for (slot, packet) in self.heard.extract_if(.., |_| is_tick) {
            let (data, proximity) = (BitReader::new(&packet), 1);
            ServerMessage::VoiceData {
                slot,
                proximity,
                data,
            }
            .write(unreliable, &DIALECT);
        }
    }
}
