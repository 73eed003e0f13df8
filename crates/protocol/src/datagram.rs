//! The layer under everything else: splitting, reassembling and unpacking UDP datagrams.

use std::borrow::Cow;
use std::time::Duration;

use crate::bits::BitReader;
use crate::error::require;
use crate::{Result, compression};

/// The longest datagram that is sent whole.
pub const MAX_ROUTABLE: usize = 1260;
/// The longest packet, before splitting or after reassembly.
pub const MAX_PACKET: usize = 288_000;

pub(crate) const CONNECTIONLESS: [u8; 4] = (-1i32).to_le_bytes();
const SPLIT: [u8; 4] = (-2i32).to_le_bytes();
const COMPRESSED: [u8; 4] = (-3i32).to_le_bytes();
const MAX_PART: usize = 1248;
const MIN_PART: usize = 564;
const PATIENCE: Duration = Duration::from_secs(2);
/// Split packets that can be incomplete at once; their parts interleave on a jittery line.
const MAX_INCOMPLETE: usize = 32;
const WHAT: &str = "a part of a split datagram";

/// Whether a whole packet belongs to the handshake or a query, and not to a netchannel.
pub fn is_connectionless(packet: &[u8]) -> bool {
    packet.starts_with(&CONNECTIONLESS)
}

/// Cuts long packets into datagrams.
#[derive(Default)]
pub struct Splitter {
    last_id: u32,
}

impl Splitter {
    /// `packet` is at most [`MAX_PACKET`] bytes.
    pub fn split(&mut self, packet: &[u8], mut send: impl FnMut(&[u8])) {
        if packet.len() <= MAX_ROUTABLE {
            return send(packet);
        }
        // Bit 31 once marked bzip2.
        self.last_id = (self.last_id + 1) & 0x7FFF_FFFF;
        let total = packet.len().div_ceil(MAX_PART) as u8;
        let (id, size) = (self.last_id.to_le_bytes(), (MAX_PART as u16).to_le_bytes());
        for (number, part) in (0..total).zip(packet.chunks(MAX_PART)) {
            send(&[&SPLIT[..], &id, &[total, number], &size, part].concat());
        }
    }
}

/// A packet in the compressed form, if that is shorter.
pub fn compressed(packet: &[u8]) -> Option<Vec<u8>> {
    Some([&COMPRESSED[..], &compression::compress(packet)].concat())
        .filter(|packed| packed.len() < packet.len())
}

/// Turns the datagrams of one peer back into packets.
#[derive(Default)]
pub struct Reassembler {
    incomplete: Vec<Incomplete>,
    spare_buffers: Vec<Vec<u8>>,
}

struct Incomplete {
    /// The id, the number of parts and their size.
    key: (u32, usize, usize),
    began: Duration,
    arrived: [bool; 256],
    missing: usize,
    bytes: Vec<u8>,
}

impl Reassembler {
    /// The packet that `datagram` is or completes, unpacked.
    pub fn receive<'a>(
        &mut self,
        datagram: &'a [u8],
        now: Duration,
    ) -> Result<Option<Cow<'a, [u8]>>> {
        let packet = match datagram.strip_prefix(&SPLIT) {
            None => Cow::Borrowed(datagram),
            Some(part) => match self.add_part(part, now)? {
                Some(packet) => Cow::Owned(packet),
                None => return Ok(None),
            },
        };
        let Some(block) = packet.strip_prefix(&COMPRESSED) else {
            return Ok(Some(packet));
        };
        let buffer = self.spare_buffers.pop().unwrap_or_default();
        let plain = compression::decompress_into(buffer, block, MAX_PACKET);
        self.recycle(packet);
        plain.map(|plain| Some(Cow::Owned(plain)))
    }

    /// Whether parts of a packet have come since `time`, and others have yet to.
    pub fn awaits_parts_since(&self, time: Duration) -> bool {
        self.incomplete.iter().any(|it| it.began >= time)
    }

    /// Takes back a packet that has been read, so that later ones allocate nothing.
    pub fn recycle(&mut self, packet: Cow<[u8]>) {
        if let Cow::Owned(mut buffer) = packet
            && self.spare_buffers.len() < MAX_INCOMPLETE
        {
            buffer.clear();
            self.spare_buffers.push(buffer);
        }
    }

    fn add_part(&mut self, part: &[u8], now: Duration) -> Result<Option<Vec<u8>>> {
        let mut reader = BitReader::new(part);
        let id = reader.u32();
        let (total, number) = (usize::from(reader.u8()), usize::from(reader.u8()));
        let size = usize::from(reader.u16());
        reader.check(WHAT)?;
        let payload = &part[part.len() - reader.len() / 8..];
        require!(number < total, WHAT, "it is number {number} of {total}");
        let fits = payload.len() == size || (number == total - 1 && payload.len() < size);
        let sized = (MIN_PART..=MAX_PART).contains(&size) && (total - 1) * size < MAX_PACKET;
        require!(
            fits && sized,
            WHAT,
            "it holds {} bytes of {size}",
            payload.len()
        );

        let place = self.place_for((id, total, size), now);
        let set = &mut self.incomplete[place];
        if !std::mem::replace(&mut set.arrived[number], true) {
            let range = number * size..number * size + payload.len();
            set.bytes.resize(set.bytes.len().max(range.end), 0);
            set.bytes[range].copy_from_slice(payload);
            set.missing -= 1;
        }
        Ok((set.missing == 0).then(|| self.incomplete.remove(place).bytes))
    }

    fn place_for(&mut self, key: (u32, usize, usize), now: Duration) -> usize {
        let is_stale = |set: &Incomplete| now.saturating_sub(set.began) >= PATIENCE;
        while self.incomplete.first().is_some_and(is_stale) {
            self.forget_oldest();
        }
        if let Some(place) = self.incomplete.iter().position(|set| set.key == key) {
            return place;
        }
        if self.incomplete.len() == MAX_INCOMPLETE {
            self.forget_oldest();
        }
        self.incomplete.push(Incomplete {
            key,
            began: now,
            arrived: [false; 256],
            missing: key.1,
            bytes: self.spare_buffers.pop().unwrap_or_default(),
        });
        self.incomplete.len() - 1
    }

    fn forget_oldest(&mut self) {
        let oldest = self.incomplete.remove(0);
        self.recycle(Cow::Owned(oldest.bytes));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts_of(packet: &[u8]) -> Vec<Vec<u8>> {
        let mut parts = Vec::new();
        Splitter::default().split(packet, |part| parts.push(part.to_vec()));
        parts
    }

    #[test]
    fn a_compressed_packet_returns_from_parts_in_any_order() {
        let plain: Vec<u8> = (0..2000u32).flat_map(|n| (n * n).to_le_bytes()).collect();
        let mut parts = parts_of(&[&COMPRESSED[..], &compression::compress(&plain)].concat());
        assert!(parts.len() > 2 && parts.iter().all(|part| part.len() <= MAX_ROUTABLE));
        let mut reassembler = Reassembler::default();
        let first = parts.remove(0);
        for part in parts.iter().rev().chain(&parts) {
            assert_eq!(reassembler.receive(part, Duration::ZERO), Ok(None));
        }
        let whole = reassembler.receive(&first, Duration::ZERO).unwrap();
        assert_eq!(whole.unwrap(), plain);
    }

    #[test]
    fn an_incomplete_packet_is_forgotten() {
        let parts = parts_of(&[1; 2000]);
        let mut reassembler = Reassembler::default();
        assert_eq!(reassembler.receive(&parts[0], Duration::ZERO), Ok(None));
        assert_eq!(reassembler.receive(&parts[1], PATIENCE), Ok(None));
    }
}
