//! Tells the game realm what it does not know yet.
//!
//! The feed remembers what it last said and sends the difference, so any number of snapshots
//! coalesce into one, and a keyframe is simply what a new feed says first.

mod entities;

use protocol::gmod::{LUA_TABLE, LuaHash};
use protocol::level::Level;
use protocol::message::ServerInfo;
use protocol::player_info::PlayerInfo;
use protocol::send_table::Classes;
use protocol::string_table::{Entry, StringTable};
use shm_protocol::control::clip;
use shm_protocol::feed::{self, Event, FromNet, LuaListId, PropName, StringEntry};

use crate::Client;
use crate::client::View;
use entities::Known;
pub(crate) use entities::{changed_props, variable};

/// Lists are sent in messages of about this size, since a link limits their length.
const PART_BYTES: usize = 1 << 20;
/// About the most of tables, files and events that one call sends, since a link limits its backlog
/// too. It is more than the ring holds, so the caller comes back soon for the rest.
const CALL_BYTES: usize = 4 << 20;
const ENTRY_BYTES: usize = 16;
const PLAYER_TABLE: &str = "userinfo";
const PLAYER_SLOTS: usize = 255;

/// What one realm has been told. The default has told it nothing.
#[derive(Default)]
pub struct Feed {
    lua_list: Option<LuaListId>,
    lua_files: usize,
    has_spoken: bool,
    level: Option<u64>,
    has_classes: bool,
    /// By table id.
    table_revisions: Vec<u64>,
    player_revision: u64,
    convar_revision: u64,
    variable_revision: u64,
    decal_revision: u64,
    view_entity: Option<u16>,
    paused: bool,
    snapshot: Option<protocol::Tick>,
    last_tick: protocol::Tick,
    numbering: u32,
    entities: Known,
}

/// Where messages go, and how much has gone there in this call.
struct Outlet<F> {
    send: F,
    bytes: usize,
}

impl<F: FnMut(FromNet)> Outlet<F> {
    fn is_full(&self) -> bool {
        self.bytes >= CALL_BYTES
    }

    fn send(&mut self, message: FromNet, bytes: usize) {
        self.bytes += bytes;
        (self.send)(message);
    }

    /// Sends changes, oldest first, each with its revision and size, while there is room.
    fn send_changes<T>(
        &mut self,
        told: &mut u64,
        changes: impl Iterator<Item = (u64, usize, T)>,
        message: impl Fn(Vec<T>) -> FromNet,
    ) {
        let mut changes = changes.peekable();
        while !self.is_full() && changes.peek().is_some() {
            let (mut part, mut bytes) = (Vec::new(), 0);
            while let Some((revision, size, change)) = changes.next_if(|_| bytes < PART_BYTES) {
                (*told, bytes) = (revision, bytes + size + ENTRY_BYTES);
                part.push(change);
            }
            self.send(message(part), bytes);
        }
    }
}

impl Feed {
    /// Says a few megabytes at most. The rest comes with the next call.
    pub fn publish(&mut self, client: &mut Client, send: impl FnMut(FromNet)) {
        let out = &mut Outlet { send, bytes: 0 };
        let view = client.view();
        let shown = view.as_ref().filter(|view| view.has_content);
        let level = shown.map(|view| view.id);
        if !self.has_spoken || self.level != level {
            *self = Self {
                has_spoken: true,
                level,
                lua_list: self.lua_list,
                lua_files: self.lua_files,
                ..Self::default()
            };
            // At once, so that the realm loads the map while the signon goes on.
            let about = shown.and_then(|view| Some(describe(view.id, view.level.info()?)));
            out.send(FromNet::Level(about), 0);
        }
        let Some(view) = view else { return };
        self.publish_lua(&view, out);
        let Some(classes) = view.level.classes().filter(|_| view.has_content) else {
            return;
        };
        if !std::mem::replace(&mut self.has_classes, true) {
            out.send(FromNet::Classes(class_list(classes)), 0);
        }
        self.publish_tables(view.level, out);
        self.publish_settings(&view, out);
        // The first snapshot starts the scripts, which must find all of the above.
        if out.is_full() {
            return;
        }
        // Scripts ask for a player's name while its entity is being made, and being removed.
        let (came, left) = self.changed_players(view.level);
        came.into_iter().for_each(&mut out.send);
        self.publish_snapshot(&view, classes, &mut out.send);
        left.into_iter().for_each(&mut out.send);
        self.publish_scenery(&view, &mut out.send);
        while !out.is_full()
            && !self.entities.is_spawning()
            && let Some((tick, event)) = client.next_event()
        {
            let size = event.size();
            out.send(FromNet::Event { tick, event }, size);
        }
    }

    fn publish_lua(&mut self, view: &View, out: &mut Outlet<impl FnMut(FromNet)>) {
        let Some(id) = view.lua_list else { return };
        let told = self.lua_list.replace(id);
        if told != Some(id) {
            if told.is_none_or(|(level, _)| level != view.id) {
                self.lua_files = 0;
            }
            out.send(FromNet::LuaList(crate::client::lua_list(id, view.level)), 0);
        }
        while let Some(source) = view
            .lua_files
            .get(self.lua_files)
            .filter(|_| !out.is_full())
        {
            self.lua_files += 1;
            out.send(FromNet::LuaFile(source.clone()), source.len() + ENTRY_BYTES);
        }
    }

    fn publish_tables(&mut self, level: &Level, out: &mut Outlet<impl FnMut(FromNet)>) {
        let tables = level.tables().all();
        self.table_revisions.resize(tables.len(), 0);
        for (table, told) in tables.iter().zip(&mut self.table_revisions) {
            let mut changed: Vec<_> = table.changed_since(*told).collect();
            changed.sort_unstable_by_key(|(_, entry)| entry.revision);
            let changes = changed.into_iter().map(|(index, entry)| {
                let told = string_entry(table, index, entry);
                (entry.revision, told.text.len() + told.data.len(), told)
            });
            out.send_changes(told, changes, |entries| {
                let name = clip(table.name().into());
                FromNet::StringTable { name, entries }
            });
        }
    }

    fn publish_settings(&mut self, view: &View, out: &mut Outlet<impl FnMut(FromNet)>) {
        let convars = view.memory.convars.changed_since(self.convar_revision);
        let convars = convars
            .map(|(revision, size, name, value)| (revision, size, (name.clone(), value.clone())));
        out.send_changes(&mut self.convar_revision, convars, FromNet::ConVars);
        let variables = view.memory.variables.changed_since(self.variable_revision);
        let variables = variables.map(|(revision, size, _, it)| (revision, size, it.clone()));
        out.send_changes(&mut self.variable_revision, variables, FromNet::Variables);
    }

    fn publish_scenery(&mut self, view: &View, send: &mut impl FnMut(FromNet)) {
        let (tick, memory) = (view.level.tick() as u32, view.memory);
        let mut send = |event| send(FromNet::Event { tick, event });
        for (revision, _, _, decal) in memory.decals.changed_since(self.decal_revision) {
            self.decal_revision = revision;
            send(decal.clone());
        }
        if std::mem::replace(&mut self.view_entity, memory.view_entity) != memory.view_entity {
            memory
                .view_entity
                .map(Event::View)
                .into_iter()
                .for_each(&mut send);
        }
        if std::mem::replace(&mut self.paused, memory.paused) != memory.paused {
            send(Event::Paused(memory.paused));
        }
    }

    fn publish_snapshot(&mut self, view: &View, classes: &Classes, send: &mut impl FnMut(FromNet)) {
        let newest = view.level.snapshot_tick();
        let is_overdue = self.entities.is_spawning() && !view.is_flowing;
        let Some(tick) = newest.filter(|_| self.snapshot != newest || is_overdue) else {
            return;
        };
        if std::mem::replace(&mut self.numbering, view.numbering) != view.numbering {
            send(FromNet::Numbering(view.numbering));
        }
        let interval = view.level.info().map_or(1.0, |it| it.tick_interval);
        let (stride, before) = (
            ((feed::SLOW_SECONDS / interval) as u32).max(1),
            self.last_tick,
        );
        // Entities take turns, so that each snapshot has its share.
        let turn =
            |tick: protocol::Tick, index: u16| (tick as u32).wrapping_add(index.into()) / stride;
        let may_wait = |index| {
            view.is_flowing
                && view.memory.is_slow(index, tick)
                && turn(tick, index) == turn(before, index)
        };
        let (changes, is_complete) =
            self.entities
                .follow(view.level.snapshots(), classes, view.is_flowing, may_wait);
        self.last_tick = tick;
        self.snapshot = newest.filter(|_| is_complete);
        send(FromNet::Snapshot(feed::Snapshot {
            tick: tick as u32,
            last_command: view.last_command,
            changes,
        }));
    }

    /// Those who have come or changed, and those who have left.
    fn changed_players(&mut self, level: &Level) -> (Vec<FromNet>, Vec<FromNet>) {
        let (mut came, mut left) = (Vec::new(), Vec::new());
        let Some(table) = level.tables().named(PLAYER_TABLE) else {
            return (came, left);
        };
        let told = std::mem::replace(&mut self.player_revision, table.revision());
        for (slot, entry) in table
            .changed_since(told)
            .filter(|(slot, _)| *slot < PLAYER_SLOTS)
        {
            let info =
                PlayerInfo::read(&entry.data, level.dialect()).map(|player| feed::PlayerInfo {
                    name: player.name,
                    user_id: player.user_id,
                    is_bot: player.is_bot,
                });
            if info.is_some() || told > 0 {
                let (tick, index) = (level.tick() as u32, slot as u16 + 1);
                let list = if info.is_some() { &mut came } else { &mut left };
                let event = Event::Player { index, info };
                list.push(FromNet::Event { tick, event });
            }
        }
        (came, left)
    }
}

fn describe(id: u64, info: &ServerInfo) -> feed::Level {
    feed::Level {
        id,
        map: clip(info.map.clone()),
        sky: clip(info.sky.clone()),
        host_name: clip(info.host_name.clone()),
        gamemode: clip(info.gamemode.clone()),
        tick_interval: info.tick_interval,
        max_players: info.max_players.into(),
        player: u16::from(info.player_slot) + 1,
    }
}

fn class_list(classes: &Classes) -> Vec<feed::Class> {
    let name = |prop| {
        let (table, name) = classes.name_of(prop);
        PropName {
            table: table.into(),
            name: name.into(),
        }
    };
    let classes = classes.all().iter();
    classes
        .map(|class| feed::Class {
            name: class.name.clone(),
            props: class.props().iter().map(name).collect(),
        })
        .collect()
}

fn string_entry(table: &StringTable, index: usize, entry: &Entry) -> StringEntry {
    // In a demo, each Lua file follows its hash.
    let has_file = table.name() == LUA_TABLE && index > 0;
    let kept = if has_file {
        size_of::<LuaHash>()
    } else {
        usize::MAX
    };
    StringEntry {
        index: index as u16,
        text: clip(String::from_utf8_lossy(&entry.text).into_owned()),
        data: entry.data[..entry.data.len().min(kept)].to_vec(),
    }
}
