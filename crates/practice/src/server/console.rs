//! The console commands that a client can give the server.

use std::net::SocketAddr;

use anyhow::{Context, Result, bail, ensure};
use glam::Vec3;
use protocol::bits::BitWriter;
use protocol::game_event::{FieldValue, GameEvent};
use protocol::user_message::UserMessage;

use super::Server;
use super::crowd::parse_count;
use super::signon::player_say;

/// The furthest from the middle of a map that a coordinate can say.
const WORLD_EXTENT: f32 = 16384.0;
/// A game event and a user message each hold 255 bytes.
const CHAT_BYTES: usize = 240;

impl Server {
    pub(super) fn run_command(&mut self, from: SocketAddr, line: &str) {
        let line = line.trim();
        let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let outcome = self.obey(
            from,
            &name.to_ascii_lowercase(),
            rest.trim().trim_matches('"'),
        );
        let answer = outcome.unwrap_or_else(|error| Some(format!("{error:#}")));
        if let (Some(answer), Some(client)) = (answer, self.clients.get_mut(&from)) {
            client.print(&answer);
        }
    }

    /// Returns what to print on the client's console, if anything.
    fn obey(&mut self, from: SocketAddr, name: &str, rest: &str) -> Result<Option<String>> {
        let client = self
            .clients
            .get_mut(&from)
            .context("You are not connected")?;
        if client.snapshots.is_some() && client.answer_with_lua(name) {
            return Ok(None);
        }
        let slot = client.slot;
        let (Some(snapshots), Some(player)) = (&mut client.snapshots, self.level.player_mut(slot))
        else {
            bail!("You are not in the game yet");
        };
        match name {
            "noclip" => player.toggle_noclip(),
            "kill" => player.kill(),
            "setpos" if player.seating.is_some() => bail!("Leave the vehicle first"),
            "setpos" => player.teleport(parse_position(rest).context("Usage: setpos X Y Z")?),
            "practice_wire" => self.wire_command(slot, rest)?,
            _ if super::addons::REMARKS.contains(&name) => {}
            "spectate" => self.level.spectate(slot, rest)?,
            "getpos" => {
                let [x, y, z] = player.state.origin.to_array();
                return Ok(Some(format!("setpos {x:.2} {y:.2} {z:.2}")));
            }
            "say" | "say_team" => {
                let sender_dead = !player.is_alive();
                let user_id = client.user_id;
                self.say(slot, user_id, rest, [name == "say_team", sender_dead]);
            }
            "practice_corrupt_snapshot" => snapshots.corrupt_next = true,
            "practice_outfit" => return self.send_outfit(rest).map(Some),
            "practice_chip" => return self.chip_command(slot, rest),
            "practice_changelevel" => {
                // A client may name a mounted map, and no other file.
                let is_name = |letter: char| letter.is_alphanumeric() || "_-.".contains(letter);
                ensure!(
                    !rest.is_empty() && rest.chars().all(is_name),
                    "Usage: practice_changelevel MAP"
                );
                self.change_level(rest)?;
            }
            "practice_bots" => {
                (self.level).set_bot_count(parse_count(rest, name)?, &self.blueprints)?
            }
            "practice_props" => {
                (self.level).set_prop_count(parse_count(rest, name)?, &self.blueprints)?
            }
            "practice_create" => return self.create_by_hand(rest).map(Some),
            "practice_set" => self.set_by_hand(rest)?,
            "practice_remove" => self.remove_by_hand(rest)?,
            _ => {
                let is_known = self.level.weapon_command(slot, name, rest)?
                    || self.level.sandbox_command(slot, name, rest)?;
                ensure!(is_known, "Unknown command: {name}");
            }
        }
        Ok(None)
    }

    fn say(&mut self, slot: usize, user_id: i32, text: &str, [team_only, sender_dead]: [bool; 2]) {
        if text.is_empty() {
            return;
        }
        let text = &text[..text.floor_char_boundary(CHAT_BYTES)];
        let text: String = text.chars().filter(|letter| !letter.is_control()).collect();
        self.fire(&GameEvent {
            descriptor: &player_say(),
            values: vec![
                FieldValue::Short(user_id as i16),
                FieldValue::Text(text.clone()),
            ],
        });
        let said = UserMessage::Say {
            sender: slot as u8 + 1,
            text,
            team_only,
            sender_dead,
        };
        self.broadcast(&said.message(&mut BitWriter::new()));
    }
}

fn parse_position(text: &str) -> Option<Vec3> {
    let axis = |word: &str| {
        word.trim_matches('"')
            .parse()
            .ok()
            .filter(|axis: &f32| axis.abs() <= WORLD_EXTENT)
    };
    let axes: Vec<f32> = text.split_whitespace().map(axis).collect::<Option<_>>()?;
    <[f32; 3]>::try_from(axes).ok().map(Vec3::from)
}
