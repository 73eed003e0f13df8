//! What a client asks the server to send: Lua files, other files, and its own net messages back.

use anyhow::Result;
use protocol::bits::BitWriter;
use protocol::gmod::read_lua_request;
use protocol::message::{FileRequest, GmodMessage, ServerMessage, SignonState};

use super::client::Client;
use super::level::Level;

/// Lua files are queued while less than this waits, so that other messages get their turn.
const LUA_BACKLOG: usize = 128 << 10;
/// Each request costs a copy of its file.
const FILE_BYTES_PER_LEVEL: usize = 1 << 30;

impl Client {
    pub(super) fn take_gmod_message(&mut self, message: GmodMessage, level: &Level) -> Result<()> {
        match message.kind {
            GmodMessage::LUA_FILES => {
                let indices = read_lua_request(message.data)?;
                tracing::info!("{} requests {} Lua files", self.name, indices.len());
                if self.lua_requests.len() < usize::from(u8::MAX) {
                    self.lua_requests.push(indices.len());
                }
                // Only the first request is answered.
                self.wanted_lua.get_or_insert(indices.into());
            }
            GmodMessage::NET if self.snapshots.is_some() => {
                let name = level.tables.network_string_at({ message.data }.u16());
                if name == Some(super::streams::REQUEST.as_bytes()) {
                    let mut data = message.data;
                    data.u16();
                    self.stream_requests.push([data.u32(), data.u32()]);
                }
                let echoed = &self.offer.hosting.echoed_net_messages;
                if echoed.iter().any(|echoed| Some(echoed.as_bytes()) == name) {
                    self.channel.send_reliable(&ServerMessage::Gmod { message });
                } else if name.is_some_and(super::wiremod::is_request) {
                    let mut request = BitWriter::new();
                    request.append(message.data);
                    self.wire_requests.push(request);
                } else if name.is_some_and(super::starfall::is_from_chip) {
                    let mut copy = BitWriter::new();
                    copy.append(message.data);
                    self.chip_messages.push(copy);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// False unless the host has Lua for this console command.
    pub(super) fn answer_with_lua(&mut self, command: &str) -> bool {
        let code = self.offer.hosting.sent_lua.get(command).cloned();
        code.map(|code| self.send_lua(&code)).is_some()
    }

    pub(super) fn send_lua(&mut self, code: &str) {
        let mut data = BitWriter::new();
        data.string(code);
        let (kind, data) = (GmodMessage::RUN_LUA, data.reader());
        let message = GmodMessage { kind, data };
        self.channel.send_reliable(&ServerMessage::Gmod { message });
    }

    /// They follow the class list.
    pub(super) fn send_lua_files(&mut self) {
        if matches!(
            self.awaited,
            Some(SignonState::Connected | SignonState::New)
        ) {
            return;
        }
        while self.channel.backlog() < LUA_BACKLOG
            && let Some(index) = self.wanted_lua.as_mut().and_then(|it| it.pop_front())
        {
            // Entry 0 of the table is not a file.
            if let Some((_, packed)) = self.offer.lua.get(usize::from(index) - 1) {
                let mut data = BitWriter::new();
                data.u16(index);
                data.bytes(packed);
                let (kind, data) = (GmodMessage::LUA_FILES, data.reader());
                let message = GmodMessage { kind, data };
                self.channel.send_reliable(&ServerMessage::Gmod { message });
            }
        }
    }

    pub(super) fn answer_file_request(
        &mut self,
        transfer_id: u32,
        request: &FileRequest,
        level: &Level,
    ) {
        let path = match *request {
            _ if self.offer.hosting.ignores_file_requests => return,
            FileRequest::Refused { .. } => return,
            FileRequest::Downloadable(index) => level.tables.downloadable(index),
            FileRequest::Named(_) | FileRequest::CustomFile(_) => None,
        };
        let files = &self.offer.hosting.files;
        let file = path.and_then(|path| files.get_key_value(&path.replace('\\', "/")));
        match file.filter(|_| self.file_bytes < FILE_BYTES_PER_LEVEL) {
            Some((path, bytes)) => {
                tracing::info!("sending {path} to {}", self.name);
                self.file_bytes += bytes.len() + path.len();
                self.channel.send_file(transfer_id, path, bytes.clone());
            }
            None => self.channel.send_reliable(&ServerMessage::File {
                transfer_id,
                request: FileRequest::Refused {
                    name: String::new(),
                },
            }),
        }
    }
}
