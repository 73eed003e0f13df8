//! The string tables of a level: those of a real server, in its order and sizes.

use std::collections::BTreeMap;

use anyhow::Result;
use protocol::EntityIndex;
use protocol::bits::BitWriter;
use protocol::entity::Entity;
use protocol::netchannel::Channel;
use protocol::player_info::PlayerInfo;
use protocol::string_table::StringTable;
use protocol::user_message::UserMessage;

use super::DIALECT;
use super::classes::Blueprints;
use super::hosting::Offer;

/// Each table's name, the width of its indices, and that of its user data if that is fixed.
const TABLES: [(&str, u32, Option<u8>); 19] = [
    ("downloadables", 13, None),
    ("modelprecache", 13, Some(2)),
    ("genericprecache", 9, Some(2)),
    ("soundprecache", 14, Some(2)),
    ("decalprecache", 9, Some(2)),
    ("instancebaseline", 10, None),
    ("lightstyles", 7, None),
    ("userinfo", 8, None),
    ("DynamicModels", 11, Some(1)),
    ("server_query_info", 2, None),
    ("ParticleEffectNames", 12, None),
    ("EffectDispatch", 10, None),
    ("VguiScreen", 8, None),
    ("Materials", 10, None),
    ("Scenes", 12, None),
    ("GameRulesCreation", 0, None),
    ("networkstring", 12, None),
    ("networkvars", 12, None),
    ("client_lua_files", 13, None),
];
const DOWNLOADABLES: usize = 0;
const MODELS: usize = 1;
const SOUNDS: usize = 3;
const CLASS_BASELINES: usize = 5;
const PLAYERS: usize = 7;
const EFFECTS: usize = 11;
const NETWORK_STRINGS: usize = 16;
const VARIABLE_NAMES: usize = 17;
const LUA_FILES: usize = 18;

pub(super) struct Tables {
    all: [StringTable; TABLES.len()],
    /// The NW variables, by entity and name. They travel as user messages.
    pub variables: BTreeMap<(EntityIndex, String), UserMessage>,
}

impl Tables {
    pub fn new(blueprints: &Blueprints) -> Result<Self> {
        let mut tables = TABLES.map(|(name, bits, fixed)| StringTable::new(name, bits, fixed));
        // Index 0 means "none".
        tables[MODELS].push("", Vec::new())?;
        tables[SOUNDS].push("", Vec::new())?;
        for baseline in blueprints.all.iter().map(|it| &it.baseline) {
            let class = &blueprints.classes.all()[usize::from(baseline.class())];
            let mut data = BitWriter::new();
            baseline.write_changes(&Entity::blank(class), class, &mut data);
            tables[CLASS_BASELINES].push(class.id.to_string(), data.into_bytes())?;
        }
        tables[NETWORK_STRINGS].push("", Vec::new())?;
        tables[VARIABLE_NAMES].push("", Vec::new())?;
        Ok(Self {
            all: tables,
            variables: BTreeMap::new(),
        })
    }

    /// Lists what a client can download, and the names of net messages.
    pub fn list(&mut self, offer: &Offer, map: &str) -> Result<()> {
        let hosting = &offer.hosting;
        // A map that was given by its path is not the client's to download.
        let map = (!map.contains('/')).then(|| format!("maps\\{map}.bsp"));
        for (index, path) in map.iter().chain(&hosting.downloadables).enumerate() {
            self.all[DOWNLOADABLES].set(index, Some(path.clone().into()), Vec::new())?;
        }
        let lua = &mut self.all[LUA_FILES];
        lua.set(0, Some("paths".into()), b"lua;gamemodes\0".into())?;
        for (((path, _), (hash, _)), index) in hosting.lua.iter().zip(&offer.lua).zip(1..) {
            lua.set(index, Some(path.to_ascii_lowercase().into()), hash.into())?;
        }
        let mut names = hosting.echoed_net_messages.iter();
        names.try_for_each(|name| self.network_string(name).map(drop))
    }

    pub fn downloadable(&self, index: u32) -> Option<&str> {
        let entry = self.all[DOWNLOADABLES].entries().get(index as usize)?;
        str::from_utf8(&entry.text).ok()
    }

    pub fn network_string(&mut self, name: &str) -> Result<u16> {
        precache(&mut self.all[NETWORK_STRINGS], name)
    }

    pub fn network_string_at(&self, index: u16) -> Option<&[u8]> {
        Some(
            &self.all[NETWORK_STRINGS]
                .entries()
                .get(usize::from(index))?
                .text,
        )
    }

    pub fn variable_key(&mut self, name: &str) -> Result<u16> {
        precache(&mut self.all[VARIABLE_NAMES], name)
    }

    pub fn send_variables(&self, channel: &mut Channel) {
        let buffer = &mut BitWriter::new();
        for variable in self.variables.values() {
            channel.send_reliable(&variable.message(buffer));
        }
    }

    pub fn model(&mut self, path: &str) -> Result<u16> {
        precache(&mut self.all[MODELS], path)
    }

    pub fn model_name(&self, index: u32) -> Option<&str> {
        str::from_utf8(&self.all[MODELS].entries().get(index as usize)?.text).ok()
    }

    pub fn sound(&mut self, path: &str) -> Result<u16> {
        precache(&mut self.all[SOUNDS], path)
    }

    pub fn effect(&mut self, name: &str) -> Result<u16> {
        precache(&mut self.all[EFFECTS], name)
    }

    pub fn player(&self, slot: usize) -> Option<PlayerInfo> {
        PlayerInfo::read(&self.all[PLAYERS].entries().get(slot)?.data, &DIALECT)
    }

    pub fn set_player(&mut self, slot: usize, info: Option<&PlayerInfo>) {
        let data = info.map(|info| info.to_bytes(&DIALECT)).unwrap_or_default();
        if let Err(error) = self.all[PLAYERS].set(slot, Some(slot.to_string().into()), data) {
            tracing::warn!("{error}");
        }
    }

    pub fn players(&self) -> impl Iterator<Item = PlayerInfo> {
        (self.all[PLAYERS].entries().iter()).filter_map(|it| PlayerInfo::read(&it.data, &DIALECT))
    }

    /// Returns the revisions sent.
    pub fn send_all(&self, channel: &mut Channel) -> Vec<u64> {
        let buffer = &mut BitWriter::new();
        for table in &self.all {
            channel.send_reliable(&table.creation(buffer, &DIALECT));
        }
        self.all.iter().map(StringTable::revision).collect()
    }

    pub fn send_updates(&self, revisions: &mut [u64], channel: &mut Channel) {
        let buffer = &mut BitWriter::new();
        for ((table, sent), id) in self.all.iter().zip(revisions).zip(0..) {
            let sent = std::mem::replace(sent, table.revision());
            if let Some(update) = table.update(id, sent, buffer, &DIALECT) {
                channel.send_reliable(&update);
            }
        }
    }
}

fn precache(table: &mut StringTable, path: &str) -> Result<u16> {
    let index = match table
        .entries()
        .iter()
        .position(|entry| entry.text == path.as_bytes())
    {
        Some(index) => index,
        None => table.push(path, Vec::new())?,
    };
    Ok(index as u16)
}
