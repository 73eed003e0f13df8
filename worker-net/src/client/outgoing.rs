//! Console commands and net messages on their way to the server, in the order they were given.

use std::collections::VecDeque;

use protocol::Dialect;
use protocol::bits::{BitReader, BitWriter};
use protocol::message::{ClientMessage, GmodMessage, Message};
use protocol::netchannel::Channel;
use shm_protocol::feed::{Bits, NET_MESSAGE_BYTES};

use super::news::News;

/// What may wait for the signon, or for the server to confirm what came before.
const WAITING_BYTES: usize = 8 << 20;
/// Unconfirmed reliable bytes at which the rest waits.
const BUSY_BACKLOG: usize = 16 << 10;
/// The most unreliable data that a server expects in a packet.
const UNRELIABLE_BYTES: usize = 4000;
/// The most voice in a packet, which is a quarter of a second and more.
const VOICE_BYTES: usize = 2000;

#[derive(Default)]
pub(super) struct Outgoing {
    reliable: VecDeque<Waiting>,
    bytes: usize,
    unreliable: Vec<(u64, Bits)>,
    voice: Vec<Vec<u8>>,
}

enum Waiting {
    Line(String),
    /// With its level's id: in another, its name's index would mean something else.
    Net(u64, Bits),
}

impl Waiting {
    fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Line(line) => line.len(),
                Self::Net(_, data) => data.bytes.len(),
            }
    }
}

impl Outgoing {
    pub fn queue_line(&mut self, line: String, news: &mut News) {
        self.queue(Waiting::Line(line), news);
    }

    pub fn queue_net_message(&mut self, level: u64, data: Bits, reliable: bool, news: &mut News) {
        let size = |data: &Bits| data.bytes.len() + size_of::<u32>();
        let waiting: usize = self.unreliable.iter().map(|(_, data)| size(data)).sum();
        if data.bytes.len() > NET_MESSAGE_BYTES {
            news.warn(format_args!("dropped a net message: it is too long"));
        } else if reliable {
            self.queue(Waiting::Net(level, data), news);
        } else if waiting + size(&data) <= UNRELIABLE_BYTES {
            self.unreliable.push((level, data));
        }
    }

    pub fn queue_voice(&mut self, mut packet: Vec<u8>, steam_id: u64) {
        if self.voice.iter().map(Vec::len).sum::<usize>() + packet.len() <= VOICE_BYTES {
            protocol::voice::sign(&mut packet, steam_id);
            self.voice.extend(Some(packet).filter(|it| !it.is_empty()));
        }
    }

    fn queue(&mut self, waiting: Waiting, news: &mut News) {
        if self.bytes + waiting.size() > WAITING_BYTES {
            return news.warn(format_args!(
                "dropped a command or net message: too many wait"
            ));
        }
        self.bytes += waiting.size();
        self.reliable.push_back(waiting);
    }

    pub fn send_reliable(&mut self, level: u64, channel: &mut Channel) {
        while let Some(next) = (self.reliable).pop_front_if(|_| channel.backlog() < BUSY_BACKLOG) {
            self.bytes -= next.size();
            match next {
                Waiting::Line(line) => channel.send_reliable(&ClientMessage::Command { line }),
                Waiting::Net(of, data) if of == level => channel.send_reliable(&net_message(&data)),
                Waiting::Net(..) => {}
            }
        }
    }

    pub fn write_unreliable(&mut self, level: u64, writer: &mut BitWriter, dialect: &Dialect) {
        for (_, data) in self.unreliable.drain(..).filter(|(of, _)| *of == level) {
            net_message(&data).write(writer, dialect);
        }
        for packet in self.voice.drain(..) {
            let data = BitReader::new(&packet);
            ClientMessage::VoiceData { data }.write(writer, dialect);
        }
    }
}

fn net_message(data: &Bits) -> ClientMessage<'_> {
    let message = GmodMessage {
        kind: GmodMessage::NET,
        data: BitReader::with_length(&data.bytes, data.length as usize),
    };
    ClientMessage::Gmod { message }
}
