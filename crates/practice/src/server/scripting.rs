//! What a real server's scripts would do, for whoever holds this one: net messages, networked
//! variables, kicks and any other message.

use anyhow::{Result, ensure};
use protocol::EntityIndex;
use protocol::bits::{BitReader, BitWriter};
use protocol::entity::Variable;
use protocol::message::{GmodMessage, ServerMessage};
use protocol::user_message::UserMessage;

use super::client::Client;
use super::{DIALECT, Server};

/// The most that a user message's length field holds.
const USER_MESSAGE_BITS: usize = (1 << 11) - 1;
/// The most that an NW2 string's length field holds.
const NW2_TEXT_BYTES: usize = (1 << 9) - 1;

impl Server {
    fn clients_in_game(&mut self) -> impl Iterator<Item = &mut Client> {
        let clients = self.clients.values_mut();
        clients.filter(|client| client.snapshots.is_some())
    }

    /// Sends reliably to everyone in the game, after the string tables' changes.
    pub fn broadcast(&mut self, message: &ServerMessage) {
        for client in self
            .clients
            .values_mut()
            .filter(|it| it.snapshots.is_some())
        {
            let tables = &self.level.tables;
            tables.send_updates(&mut client.table_revisions, &mut client.channel);
            client.channel.send_reliable(message);
        }
    }

    /// The name is pooled if it was not.
    pub fn send_net_message(&mut self, name: &str, body: BitReader) -> Result<()> {
        let mut data = BitWriter::new();
        data.u16(self.level.tables.network_string(name)?);
        data.append(body);
        let (kind, data) = (GmodMessage::NET, data.reader());
        let message = GmodMessage { kind, data };
        self.broadcast(&ServerMessage::Gmod { message });
        Ok(())
    }

    /// An NW variable of any entity. Players who join later are told too.
    pub fn set_variable(
        &mut self,
        index: EntityIndex,
        name: &str,
        value: Option<Variable>,
    ) -> Result<()> {
        let serial = self.level.copies_of(index.into())?[0].serial;
        let variable = UserMessage::Variable {
            entity: DIALECT.handle(index, serial),
            name: name.into(),
            value,
        };
        let body = &mut BitWriter::new();
        let message = variable.message(body);
        let fits = matches!(message, ServerMessage::UserMessage { data, .. } if data.len() <= USER_MESSAGE_BITS);
        ensure!(fits, "the networked variable {name} is too long");
        self.broadcast(&message);
        (self.level.tables.variables).insert((index, name.into()), variable);
        Ok(())
    }

    /// The same for an NW2 variable.
    pub fn set_variable2(
        &mut self,
        index: EntityIndex,
        name: &str,
        value: Option<Variable>,
    ) -> Result<()> {
        let is_long = matches!(&value, Some(Variable::Text(text)) if text.len() > NW2_TEXT_BYTES);
        ensure!(!is_long, "the networked variable {name} is too long");
        let key = self.level.tables.variable_key(name)?;
        for entity in self.level.copies_of(index.into())? {
            match &value {
                Some(value) => entity.variables_mut().insert(key, value.clone()),
                None => entity.variables_mut().remove(&key),
            };
        }
        Ok(())
    }

    /// Drops the players of this name.
    pub fn kick(&mut self, name: &str, reason: &str) {
        for client in self.clients.values_mut().filter(|it| it.name == name) {
            client.ending = Some(reason.into());
        }
    }

    /// The SteamID and the ticket that each client connected with.
    pub fn tickets(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let clients = self.clients.values();
        clients.map(|client| (client.steam_id, &client.ticket[..]))
    }

    /// How many Lua files each request of the present clients has asked for.
    pub fn lua_requests(&self) -> impl Iterator<Item = usize> {
        let clients = self.clients.values();
        clients.flat_map(|client| client.lua_requests.iter().copied())
    }

    /// Sends a game event to those who listen for it.
    pub(super) fn fire(&mut self, event: &protocol::game_event::GameEvent) {
        let (id, mut data) = (usize::from(event.descriptor.id), BitWriter::new());
        event.write(&mut data);
        let data = data.reader();
        for client in self.clients_in_game() {
            if client.wanted_events[id / 32] >> (id % 32) & 1 == 1 {
                (client.channel).send_reliable(&ServerMessage::GameEvent { data });
            }
        }
    }
}
