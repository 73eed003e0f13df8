//! Steam's voice packets.
//!
//! A packet is a `u64` SteamID, records, and the CRC-32 of all before it. A record is a `u8` kind
//! and a `u16` value. In one of Opus, the value counts the bytes of the frames that follow: each a
//! `u16` length, a `u16` sequence number and the frame.

use crate::error::require;
use crate::{Error, Result};

const WHAT: &str = "a voice packet";
const SILENCE: u8 = 0;
const OPUS: u8 = 6;
const SAMPLE_RATE: u8 = 11;
/// In place of a frame's length.
const RESET: u16 = u16::MAX;
const ID_BYTES: usize = size_of::<u64>();

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part<'a> {
    SampleRate(u16),
    /// So many samples.
    Silence(u16),
    Frame {
        sequence: u16,
        opus: &'a [u8],
    },
    /// The speaker has stopped, and will number frames from zero again.
    Reset,
}

fn take<'a>(bytes: &mut &'a [u8], length: usize) -> Result<&'a [u8]> {
    (bytes.split_off(..length)).ok_or_else(|| Error::invalid(WHAT, "it is cut short"))
}

fn take_u16(bytes: &mut &[u8]) -> Result<u16> {
    take(bytes, 2).map(|two| u16::from_le_bytes([two[0], two[1]]))
}

pub fn read(packet: &[u8]) -> Result<Vec<Part<'_>>> {
    let (mut records, crc) =
        (packet.split_last_chunk()).ok_or_else(|| Error::invalid(WHAT, "it has no checksum"))?;
    let is_whole = crc32fast::hash(records) == u32::from_le_bytes(*crc);
    require!(is_whole, WHAT, "its checksum is wrong");
    take(&mut records, ID_BYTES)?;
    let mut parts = Vec::new();
    while let Some(&kind) = records.split_off_first() {
        let value = take_u16(&mut records)?;
        match kind {
            SILENCE => parts.push(Part::Silence(value)),
            SAMPLE_RATE => parts.push(Part::SampleRate(value)),
            OPUS => read_frames(take(&mut records, value.into())?, &mut parts)?,
            _ => return Err(Error::invalid(WHAT, format!("codec {kind} is not Opus"))),
        }
    }
    Ok(parts)
}

fn read_frames<'a>(mut frames: &'a [u8], parts: &mut Vec<Part<'a>>) -> Result<()> {
    while !frames.is_empty() {
        parts.push(match take_u16(&mut frames)? {
            RESET => Part::Reset,
            length => Part::Frame {
                sequence: take_u16(&mut frames)?,
                opus: take(&mut frames, length.into())?,
            },
        });
    }
    Ok(())
}

/// A packet of SteamID zero. The frames that stand together must fit in 64 KiB.
pub fn write(parts: &[Part<'_>]) -> Vec<u8> {
    let mut packet = vec![0; ID_BYTES];
    let is_opus = |part: &Part<'_>| matches!(part, Part::Frame { .. } | Part::Reset);
    for run in parts.chunk_by(|a, b| is_opus(a) && is_opus(b)) {
        let mut frames = Vec::new();
        for part in run {
            match *part {
                Part::Frame { sequence, opus } => {
                    frames.extend([opus.len() as u16, sequence].map(u16::to_le_bytes).concat());
                    frames.extend(opus);
                }
                Part::Reset => frames.extend(RESET.to_le_bytes()),
                Part::SampleRate(_) | Part::Silence(_) => {}
            }
        }
        let (kind, value) = match run[0] {
            Part::SampleRate(rate) => (SAMPLE_RATE, rate),
            Part::Silence(samples) => (SILENCE, samples),
            Part::Frame { .. } | Part::Reset => (OPUS, frames.len() as u16),
        };
        packet.push(kind);
        packet.extend(value.to_le_bytes());
        packet.extend(frames);
    }
    packet.extend([0; size_of::<u32>()]);
    sign(&mut packet, 0);
    packet
}

/// Makes a packet this speaker's. One that is too short to be a packet is left as it is.
pub fn sign(packet: &mut [u8], steam_id: u64) {
    if let Some((body, crc)) = packet.split_last_chunk_mut()
        && let Some(id) = body.first_chunk_mut()
    {
        *id = steam_id.to_le_bytes();
        *crc = crc32fast::hash(body).to_le_bytes();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Laid out by hand; the checksum is zlib's.
    const PACKET: [u8; 30] = [
        7, 0, 0, 0, 1, 0, 0x10, 1, 11, 0xc0, 0x5d, 6, 9, 0, 3, 0, 2, 1, 0xaa, 0xbb, 0xcc, 0xff,
        0xff, 0, 0xe0, 1, 0xc, 0xdc, 0x5c, 0x26,
    ];
    const PARTS: [Part<'_>; 4] = [
        Part::SampleRate(24_000),
        Part::Frame {
            sequence: 258,
            opus: &[0xaa, 0xbb, 0xcc],
        },
        Part::Reset,
        Part::Silence(480),
    ];

    #[test]
    fn a_packet_has_the_documented_layout() {
        assert_eq!(read(&PACKET).unwrap(), PARTS);
        let mut written = write(&PARTS);
        sign(&mut written, 0x0110_0001_0000_0007);
        assert_eq!(written, PACKET);
    }

    #[test]
    fn damage_is_an_error() {
        for length in 0..PACKET.len() {
            assert!(read(&PACKET[..length]).is_err());
        }
        let mut cut = [&PACKET[..20], &[0; 4]].concat();
        sign(&mut cut, 7);
        assert!(read(&cut).unwrap_err().to_string().contains("cut short"));
    }
}
