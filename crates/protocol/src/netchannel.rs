//! The netchannel: numbered, checksummed packets that carry reliable and unreliable messages.
//!
//! | Field | Bits |
//! |---|---|
//! | sequence, acknowledged sequence | 32 each |
//! | flags | 8 |
//! | checksum of all that follows | 16 |
//! | reliable state | one per subchannel |
//! | choked count, if flagged | 8 |
//! | challenge, if flagged | 32 |
//! | reliable part, if flagged; then unreliable messages | the rest |

mod inbox;
mod outbox;

use crate::bits::{BitReader, BitWriter};
use crate::datagram::MAX_PACKET;
use crate::error::require;
use crate::message::{self, Message};
use crate::{Dialect, Result};
use inbox::Inbox;
pub use inbox::{EARLY_FRAGMENT, File, FileError, MAX_FILE};
use outbox::Outbox;

const HAS_RELIABLE: u8 = 0x01;
const HAS_CHOKED: u8 = 0x10;
const HAS_CHALLENGE: u8 = 0x20;
const FLAGS_OFFSET: usize = 8;
const CHECKSUM_BYTES: std::ops::Range<usize> = 9..11;
const MIN_PACKET_BITS: usize = 16 * 8;
const FIRST_FRAGMENT_BITS: u32 = 18;
const WHAT: &str = "a netchannel packet";

/// One end of a connection.
pub struct Channel {
    dialect: Dialect,
    /// `None` accepts any.
    challenge: Option<u32>,
    last_sent: i32,
    last_received: i32,
    /// Sequence numbers used up since the last packet, without sending.
    choked: u8,
    inbox: Inbox,
    outbox: Outbox,
    owes_acknowledgement: bool,
}

/// What one packet delivered.
pub struct Received<'a> {
    pub sequence: i32,
    /// The last of our packets that the peer has seen.
    pub acknowledged: i32,
    /// Packets that went missing just before this one.
    pub lost: u32,
    /// A block of reliable messages that this packet completed, or nothing. These come first.
    pub reliable: Vec<u8>,
    /// An expected file that this packet completed.
    pub file: Option<File>,
    pub has_reliable_part: bool,
    pub unreliable: BitReader<'a>,
}

impl Channel {
    /// `challenge` is the server's, from the handshake.
    pub fn new(dialect: Dialect, challenge: u32) -> Self {
        Self {
            dialect,
            challenge: Some(challenge),
            last_sent: 0,
            last_received: 0,
            choked: 0,
            inbox: Inbox::default(),
            outbox: Outbox::new(&dialect),
            owes_acknowledgement: false,
        }
    }

    /// For reading a recording of one side, whose handshake may be missing.
    pub fn overhearing(dialect: Dialect) -> Self {
        Self {
            challenge: None,
            ..Self::new(dialect, 0)
        }
    }

    /// Makes the channel compress long reliable blocks, as servers do.
    pub fn compressing(mut self) -> Self {
        self.outbox.compress = true;
        self
    }

    /// Queues a message that arrives exactly once, and in order.
    pub fn send_reliable<'a>(&mut self, message: &impl Message<'a>) {
        message.write(self.outbox.queue(), &self.dialect);
    }

    /// Queues a file. Files go one after another, beside the messages.
    pub fn send_file(&mut self, transfer_id: u32, name: &str, bytes: Vec<u8>) {
        self.outbox.queue_file(transfer_id, name, bytes);
    }

    /// Lets one transfer in. Any other is acknowledged, so that the channel goes on, and dropped.
    pub fn expect_file(&mut self, transfer_id: u32) {
        self.inbox.expected.insert(transfer_id);
    }

    pub fn stop_expecting_file(&mut self, transfer_id: u32) {
        self.inbox.expected.remove(&transfer_id);
    }

    /// The id of the transfer under way, the bytes that have come and its size as sent.
    pub fn file_progress(&self) -> Option<(u32, usize, usize)> {
        self.inbox.file_progress()
    }

    /// Bytes of reliable messages that the peer has yet to confirm.
    pub fn backlog(&self) -> usize {
        self.outbox.backlog()
    }

    /// Whether a packet should go out now, even with nothing else to say.
    pub fn wants_to_send(&self) -> bool {
        self.owes_acknowledgement || self.outbox.has_something_to_send()
    }

    /// The sequence number of the last packet built.
    pub fn last_sent(&self) -> i32 {
        self.last_sent
    }

    /// Uses up a sequence number, as a client does for each command that gets no packet of its own.
    pub fn choke(&mut self) {
        if let Some(choked) = self.choked.checked_add(1) {
            self.choked = choked;
            self.last_sent = self.last_sent.wrapping_add(1);
        }
    }

    /// Builds the next packet. The unreliable messages are left out if they do not fit.
    pub fn packet(&mut self, unreliable: BitReader) -> Vec<u8> {
        self.packet_in(Vec::new(), unreliable)
    }

    /// The same, in the memory of an earlier one.
    pub fn packet_in(&mut self, memory: Vec<u8>, unreliable: BitReader) -> Vec<u8> {
        self.last_sent = self.last_sent.wrapping_add(1);
        self.owes_acknowledgement = false;
        let mut flags = HAS_CHALLENGE;
        let mut writer = BitWriter::reusing(memory);
        writer.i32(self.last_sent);
        writer.i32(self.last_received);
        writer.bytes(&[0; CHECKSUM_BYTES.end - FLAGS_OFFSET]);
        writer.bits(self.inbox.state, 1 << self.dialect.subchannel_bits);
        if self.choked > 0 {
            flags |= HAS_CHOKED;
            writer.u8(std::mem::take(&mut self.choked));
        }
        writer.u32(self.challenge.unwrap_or_default());
        if self
            .outbox
            .write(&mut writer, self.last_sent, &self.dialect)
        {
            flags |= HAS_RELIABLE;
        }
        if (writer.len() + unreliable.len()) / 8 + 2 <= MAX_PACKET {
            writer.append(unreliable);
        }
        seal(writer, flags)
    }

    /// Reads a packet; `None` if it is a duplicate or was overtaken.
    ///
    /// A packet that fails is not acknowledged, so its reliable data will come again.
    pub fn receive<'a>(&mut self, packet: &'a [u8]) -> Result<Option<Received<'a>>> {
        let mut reader = BitReader::new(packet);
        let (sequence, acknowledged) = (reader.i32(), reader.i32());
        let (flags, claimed_checksum) = (reader.u8(), reader.u16());
        let peer_state = reader.bits(1 << self.dialect.subchannel_bits);
        let choked = if flags & HAS_CHOKED != 0 {
            reader.u8()
        } else {
            0
        };
        let challenge = (flags & HAS_CHALLENGE != 0).then(|| reader.u32());
        reader.check(WHAT)?;
        require!(
            claimed_checksum == checksum(packet),
            WHAT,
            "its checksum is wrong"
        );
        require!(
            self.challenge.is_none() || challenge == self.challenge,
            WHAT,
            "its challenge is wrong"
        );
        if sequence <= self.last_received {
            return Ok(None);
        }

        let mut received = Received {
            sequence,
            acknowledged,
            lost: (sequence.abs_diff(self.last_received) - 1).saturating_sub(choked.into()),
            reliable: Vec::new(),
            file: None,
            has_reliable_part: flags & HAS_RELIABLE != 0,
            unreliable: BitReader::default(),
        };
        if received.has_reliable_part {
            (received.reliable, received.file) = self.inbox.read(&mut reader, &self.dialect)?;
            self.owes_acknowledgement = true;
        }
        self.outbox.acknowledge(peer_state, acknowledged);
        self.last_received = sequence;
        received.unreliable = reader;
        Ok(Some(received))
    }
}

/// Pads a packet so that the filler cannot be read as a message, and completes its header.
fn seal(mut writer: BitWriter, flags: u8) -> Vec<u8> {
    let nop = |writer: &mut BitWriter| writer.bits(0, message::ID_BITS);
    while writer.len() < MIN_PACKET_BITS {
        nop(&mut writer);
    }
    if matches!(writer.len() % 8, 1 | 2) {
        nop(&mut writer);
    }
    let filler = writer.len().next_multiple_of(8) - writer.len();
    writer.bits(u32::MAX, filler as u32);
    let mut packet = writer.into_bytes();
    packet[FLAGS_OFFSET] = flags | (filler as u8) << 5;
    let checksum = checksum(&packet);
    packet[CHECKSUM_BYTES].copy_from_slice(&checksum.to_le_bytes());
    packet
}

fn checksum(packet: &[u8]) -> u16 {
    let crc = crc32fast::hash(&packet[CHECKSUM_BYTES.end..]);
    crc as u16 ^ (crc >> 16) as u16
}
