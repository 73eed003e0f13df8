//! The server's side of `netstream`, with which Starfall sends what is too long for a net message.

use std::collections::VecDeque;
use std::io::Write;
use std::net::SocketAddr;

use anyhow::Result;
use lzma_rust2::{LzmaOptions, LzmaWriter};
use protocol::bits::BitWriter;
use protocol::message::{GmodMessage, ServerMessage};

use super::Server;

pub(super) const REQUEST: &str = "NetStreamWrite";
pub(super) const ANSWER: &str = "NetStreamRead";
const PART_BYTES: usize = 20_000;
/// The oldest is forgotten beyond this many.
const STREAM_LIMIT: usize = 64;

#[derive(Default)]
pub(super) struct Streams {
    last: u32,
    open: VecDeque<(u32, Vec<u8>)>,
}

/// As `util.Compress` does.
pub(super) fn compress(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut options = LzmaOptions::with_preset(1);
    options.dict_size = 1 << 16;
    let mut packer = LzmaWriter::new_use_header(Vec::new(), &options, Some(bytes.len() as u64))?;
    packer.write_all(bytes)?;
    Ok(packer.finish()?)
}

impl Server {
    /// Ends a net message with the offer of these bytes, which clients then ask for.
    pub(super) fn write_stream(&mut self, message: &mut BitWriter, bytes: Vec<u8>) -> Result<()> {
        self.write_stream_of(message, bytes, false)
    }

    /// `is_compressed` has the client unpack them.
    pub(super) fn write_stream_of(
        &mut self,
        message: &mut BitWriter,
        bytes: Vec<u8>,
        is_compressed: bool,
    ) -> Result<()> {
        for name in [REQUEST, ANSWER] {
            self.level.tables.network_string(name)?;
        }
        let streams = &mut self.streams;
        streams.last += 1;
        message.u32(bytes.len().div_ceil(PART_BYTES) as u32);
        message.u32(streams.last);
        message.bit(is_compressed);
        if streams.open.len() == STREAM_LIMIT {
            streams.open.pop_front();
        }
        streams.open.push_back((streams.last, bytes));
        Ok(())
    }

    pub(super) fn answer_streams(&mut self, from: SocketAddr) -> Option<()> {
        let client = self.clients.get_mut(&from)?;
        for [id, number] in std::mem::take(&mut client.stream_requests) {
            let stream = self.streams.open.iter().find(|it| it.0 == id);
            let mut data = BitWriter::new();
            data.u16(self.level.tables.network_string(ANSWER).ok()?);
            data.u32(id);
            match stream.map(|it| it.1.chunks(PART_BYTES).nth(number.wrapping_sub(1) as usize)) {
                None => data.u32(0),
                // Asking for one past the last says that all have come.
                Some(None) => continue,
                Some(Some(part)) => {
                    data.u32(part.len() as u32);
                    data.u32(number);
                    data.string(crc32fast::hash(part).to_string());
                    data.bytes(part);
                }
            }
            let (kind, data) = (GmodMessage::NET, data.reader());
            let message = GmodMessage { kind, data };
            (client.channel).send_reliable(&ServerMessage::Gmod { message });
        }
        Some(())
    }
}
