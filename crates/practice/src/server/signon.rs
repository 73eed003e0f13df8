//! The server's steps in bringing a client into the level, in the order of a real server.

use anyhow::{Result, ensure};
use collision::movement::Settings;
use protocol::bits::{BitReader, BitWriter};
use protocol::game_event::{Descriptor, FieldType};
use protocol::message::{
    ClassList, ClientInfo, FileRequest, GmodMessage, ServerMessage, SignonState,
};

use super::Hosting;
use super::client::Client;
use super::level::Level;
use super::snapshots::Snapshots;

const NO_SPAWN_COUNT: i32 = -1;

impl Client {
    /// A client may start over at any time. Any other step out of order makes it do so.
    pub(super) fn follow_signon(
        &mut self,
        state: SignonState,
        spawn_count: i32,
        level: &mut Level,
    ) -> Result<()> {
        let in_order = self.awaited == Some(state) && spawn_count == level.info.spawn_count;
        match state {
            SignonState::Connected => {
                self.leave_level(level);
                self.describe_level(level);
                self.announce(SignonState::New, level.info.spawn_count);
            }
            SignonState::New if in_order && self.introduction.is_some() => {
                self.describe_classes(level);
                self.announce(SignonState::Prespawn, spawn_count);
            }
            SignonState::Prespawn if in_order => {
                ensure!(
                    self.wanted_lua.is_some(),
                    "The client did not ask for Lua files"
                );
                let entity = self.slot as u16 + 1;
                self.channel
                    .send_reliable(&ServerMessage::SetView { entity });
                self.announce(SignonState::Spawn, spawn_count);
            }
            SignonState::Spawn if in_order => {
                level.add_player(self.slot, &self.info());
                for (name, value) in &self.userinfo {
                    level.set_userinfo(self.slot, name, value);
                }
                self.snapshots = Some(Snapshots::new(self.slot));
                self.awaited = Some(SignonState::Full);
                level.tables.send_variables(&mut self.channel);
                self.rank_players(level);
            }
            SignonState::Full if in_order => self.awaited = None,
            _ => self.start_over(level),
        }
        Ok(())
    }

    fn start_over(&mut self, level: &mut Level) {
        // Unless it has been told to already.
        if self.awaited != Some(SignonState::Connected) {
            self.leave_level(level);
            self.announce(SignonState::Connected, NO_SPAWN_COUNT);
        }
    }

    pub(super) fn check_introduction(
        &mut self,
        info: &ClientInfo,
        level: &mut Level,
    ) -> Result<()> {
        let hosting = &self.offer.hosting;
        ensure!(
            info.send_table_crc == hosting.send_table_crc || hosting.send_tables,
            "Server uses different class tables"
        );
        ensure!(
            info.friends_id == self.steam_id as u32,
            "The friends id does not match the SteamID"
        );
        if self.awaited == Some(SignonState::New) && info.spawn_count == level.info.spawn_count {
            self.introduction = Some(info.send_table_crc);
        } else {
            self.start_over(level);
        }
        Ok(())
    }

    pub(super) fn announce_level_change(&mut self) {
        self.forget_level();
        self.announce(SignonState::ChangeLevel, NO_SPAWN_COUNT);
        self.announce(SignonState::Connected, NO_SPAWN_COUNT);
    }

    fn leave_level(&mut self, level: &mut Level) {
        level.remove_player(self.slot);
        self.forget_level();
    }

    fn forget_level(&mut self) {
        self.snapshots = None;
        self.table_revisions.clear();
        (self.introduction, self.wanted_lua, self.file_bytes) = (None, None, 0);
    }

    fn announce(&mut self, state: SignonState, spawn_count: i32) {
        self.awaited = Some(state);
        self.channel
            .send_reliable(&ServerMessage::Signon { state, spawn_count });
    }

    fn describe_level(&mut self, level: &Level) {
        self.print(&format!("Practice server, map {}", level.info.map));
        let mut info = Box::new(level.info.clone());
        info.player_slot = self.slot as u8;
        self.channel
            .send_reliable(&ServerMessage::ServerInfo { info });
        self.table_revisions = level.tables.send_all(&mut self.channel);
        let message = GmodMessage {
            kind: GmodMessage::ASK_FOR_LUA_REQUESTS,
            data: BitReader::default(),
        };
        self.channel.send_reliable(&ServerMessage::Gmod { message });
        let values = replicated_convars(&self.offer.hosting);
        self.channel
            .send_reliable(&ServerMessage::SetConVars { values });
    }

    fn describe_classes(&mut self, level: &Level) {
        // A real server asks for the player's spray here, and a client must cope with that.
        self.channel.send_reliable(&ServerMessage::File {
            transfer_id: 1,
            request: FileRequest::CustomFile(0),
        });
        let mut classes = ClassList::Known(level.info.class_count);
        if self.introduction != Some(self.offer.hosting.send_table_crc) {
            for table in &self.offer.send_tables {
                self.channel.send_reliable(&ServerMessage::SendTable {
                    needs_decoder: true,
                    data: table.reader(),
                });
            }
            classes = ClassList::Named(self.offer.class_names.clone());
        }
        self.channel
            .send_reliable(&ServerMessage::ClassInfo { classes });
        let mut events = BitWriter::new();
        player_say().write(&mut events);
        super::weapons::player_death().write(&mut events);
        self.channel.send_reliable(&ServerMessage::GameEventList {
            count: 2,
            data: events.reader(),
        });
    }
}

pub(super) fn player_say() -> Descriptor {
    let fields = [("userid", FieldType::Short), ("text", FieldType::Text)];
    Descriptor {
        id: 37,
        name: "player_say".into(),
        fields: fields.map(|(name, kind)| (name.into(), kind)).into(),
    }
}

pub(super) fn replicated_convars(hosting: &Hosting) -> Vec<(String, String)> {
    let settings = Settings::SANDBOX;
    let convars = [
        ("sv_gravity", settings.gravity),
        ("sv_friction", settings.friction),
        ("sv_stopspeed", settings.stop_speed),
        ("sv_accelerate", settings.accelerate),
        ("sv_airaccelerate", settings.air_accelerate),
        ("sv_allowcslua", 1.0),
    ];
    let convars = convars.map(|(name, value)| (name.into(), value.to_string()));
    let url = ("sv_downloadurl".into(), hosting.download_url.clone());
    convars.into_iter().chain([url]).collect()
}
