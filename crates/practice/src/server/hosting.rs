//! What a server demands of its clients and offers them, besides the game itself.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use protocol::bits::BitWriter;
use protocol::entity::Variable;
use protocol::gmod::{LuaFile, LuaHash, lua_hash};
use protocol::send_table::{ClassName, Classes};

use super::BUILD;

/// What a server that is not logged on to Steam gives as its SteamID.
const NOT_LOGGED_ON: u64 = 1;

/// The default admits any client of the shipped version, without Steam.
#[derive(Debug, Clone)]
pub struct Hosting {
    /// In place of "Practice".
    pub name: Option<String>,
    pub password: String,
    pub version: String,
    pub send_table_crc: u32,
    /// As with `sv_sendtables 1`: a client with another CRC is sent the tables, and not dropped.
    pub send_tables: bool,
    pub steam_id: u64,
    pub vac_secure: bool,
    /// Refuse a client that brings no Steam ticket. What a ticket says cannot be checked here.
    pub needs_ticket: bool,
    /// Some real servers ignore queries.
    pub answers_queries: bool,
    /// Compress whole datagrams too, and not only reliable data.
    pub compresses_packets: bool,
    pub download_url: String,
    /// Paths and Workshop ids. The map is listed before them.
    pub downloadables: Vec<String>,
    /// What is sent on request, by its path with forward slashes. Any other file is refused.
    pub files: BTreeMap<String, Vec<u8>>,
    /// As some real servers do, neither send a file nor refuse it.
    pub ignores_file_requests: bool,
    /// Sources by their paths, such as `lua/autorun/hello.lua`.
    pub lua: Vec<(String, Vec<u8>)>,
    /// Names of net messages. One that a client sends under these comes back to it.
    pub echoed_net_messages: Vec<String>,
    /// By console command, in lower case: the code that is sent to whoever gives it.
    pub sent_lua: BTreeMap<String, String>,
    /// Each is set on the world, both as an NW and as an NW2 variable.
    pub globals: Vec<(String, Variable)>,
}

impl Default for Hosting {
    fn default() -> Self {
        Self {
            name: None,
            password: String::new(),
            version: BUILD.version.into(),
            send_table_crc: BUILD.send_table_crc,
            send_tables: false,
            steam_id: NOT_LOGGED_ON,
            vac_secure: false,
            needs_ticket: false,
            answers_queries: true,
            ignores_file_requests: false,
            compresses_packets: false,
            download_url: String::new(),
            downloadables: Vec::new(),
            files: BTreeMap::new(),
            lua: Vec::new(),
            echoed_net_messages: Vec::new(),
            sent_lua: BTreeMap::new(),
            globals: Vec::new(),
        }
    }
}

/// A [`Hosting`], with what it sends made ready.
#[derive(Default)]
pub(super) struct Offer {
    pub hosting: Hosting,
    /// Each Lua file's hash and packed form, in the hosting's order.
    pub lua: Vec<(LuaHash, Vec<u8>)>,
    /// Empty unless the hosting sends them.
    pub send_tables: Vec<BitWriter>,
    pub class_names: Vec<ClassName>,
}

impl Offer {
    pub fn new(hosting: Hosting, classes: &Classes) -> Result<Self> {
        let pack = |(path, source): &(String, Vec<u8>)| {
            let packed = LuaFile::pack(source).with_context(|| format!("cannot serve {path}"))?;
            Ok((lua_hash(source), packed))
        };
        let tables = classes.tables().iter().filter(|_| hosting.send_tables);
        let send_tables = tables.map(|table| {
            let mut writer = BitWriter::new();
            table.write(&mut writer);
            writer
        });
        Ok(Self {
            lua: hosting.lua.iter().map(pack).collect::<Result<_>>()?,
            send_tables: send_tables.collect(),
            class_names: classes.class_list(),
            hosting,
        })
    }
}
