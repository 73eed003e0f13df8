//! The player's input on its way to the server, and how much of it the server has run.
//!
//! As in the retail game, a command's number is the sequence number of its packet. The sequence
//! that a snapshot's packet acknowledges therefore says which commands the snapshot reflects.

use std::collections::VecDeque;

use protocol::Dialect;
use protocol::bits::BitWriter;
use protocol::message::{ClientMessage, Message};
use protocol::netchannel::Channel;
use protocol::user_command::UserCommand;
use shm_protocol::feed;

/// The most that the count in a `Move` message holds.
const NEW_PER_PACKET: usize = 15;
/// Commands that each packet repeats, in case those before it were lost.
const BACKUP: usize = 4;
const WAITING: usize = 256;

#[derive(Default)]
pub(super) struct Commands {
    /// These still have the realm's numbers.
    unsent: VecDeque<UserCommand>,
    recent: VecDeque<UserCommand>,
    /// Sequence numbers, each with the realm's number.
    unconfirmed: VecDeque<(i32, u32)>,
    /// The realm's number of the last command that the newest snapshot reflects.
    pub last_run: Option<u32>,
    /// The wire's number of the last command sent, less the realm's.
    pub numbering: u32,
    body: BitWriter,
}

impl Commands {
    pub fn queue(&mut self, command: &feed::UserCommand) {
        if self.unsent.len() == WAITING {
            self.unsent.pop_front();
        }
        self.unsent.push_back(UserCommand {
            number: command.number,
            tick: command.tick,
            angles: command.angles,
            movement: command.movement,
            buttons: command.buttons,
            impulse: command.impulse,
            mouse: command.mouse,
            keys: command.keys,
            weapon: command.weapon,
            weapon_subtype: 0,
            wheel: command.wheel,
            world_clicking: command.world_click.is_some(),
            // The retail game sends the view's direction when nothing is clicked.
            click_direction: UserCommand::click_direction(command.world_click.unwrap_or_else(
                || {
                    let [(down, level), (left, ahead)] =
                        [0, 1].map(|it| command.angles[it].to_radians().sin_cos());
                    glam::Vec3::new(level * ahead, level * left, -down)
                },
            )),
            typing: command.is_typing,
        });
    }

    pub fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    pub fn forget_realm(&mut self) {
        self.unsent.clear();
        self.unconfirmed.clear();
        self.last_run = None;
    }

    /// Writes the `Move` message, if there is new input, for the channel's very next packet.
    pub fn write(&mut self, channel: &mut Channel, writer: &mut BitWriter, dialect: &Dialect) {
        let (backup, new) = (self.recent.len(), self.unsent.len().min(NEW_PER_PACKET));
        if new == 0 {
            return;
        }
        for (place, mut command) in self.unsent.drain(..new).enumerate() {
            if place > 0 {
                channel.choke();
            }
            let sequence = channel.last_sent().wrapping_add(1);
            if self.unconfirmed.len() == WAITING {
                self.unconfirmed.pop_front();
            }
            self.unconfirmed.push_back((sequence, command.number));
            self.numbering = (sequence as u32).wrapping_sub(command.number);
            command.number = sequence as u32;
            self.recent.push_back(command);
        }
        self.body.clear();
        UserCommand::write_all(&self.recent, &mut self.body, dialect);
        self.recent
            .drain(..self.recent.len().saturating_sub(BACKUP));
        let (new, backup, data) = (new as u8, backup as u8, self.body.reader());
        ClientMessage::Move { new, backup, data }.write(writer, dialect);
    }

    /// A snapshot came in a packet that acknowledged this sequence number.
    pub fn confirm(&mut self, acknowledged: i32) {
        while let Some((_, number)) = self
            .unconfirmed
            .pop_front_if(|(sent, _)| *sent <= acknowledged)
        {
            self.last_run = Some(number);
        }
    }
}
