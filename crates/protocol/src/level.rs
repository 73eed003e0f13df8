//! All that a server has said about the level in play, whether live or in a demo.

use std::rc::Rc;

use crate::bits::BitReader;
use crate::entity::{Counts, Entity, SnapshotDecoder};
use crate::error::require;
use crate::game_event::Descriptor;
use crate::message::{ClassList, PacketEntities, ServerInfo, ServerMessage};
use crate::player_info::PlayerInfo;
use crate::send_table::{Classes, Collector};
use crate::string_table::StringTables;
use crate::{Dialect, EntityIndex, Error, Result, Tick};

const CLASS_BASELINES: &str = "instancebaseline";

pub struct Level {
    dialect: Dialect,
    info: Option<ServerInfo>,
    /// The classes to use when the server sends none.
    known_classes: Option<Rc<Classes>>,
    classes: Option<Rc<Classes>>,
    sent_tables: Collector,
    tables: StringTables,
    class_baseline_table: Option<usize>,
    events: Vec<Descriptor>,
    snapshots: SnapshotDecoder,
    tick: Tick,
}

impl Level {
    pub fn new(dialect: Dialect, known_classes: Option<Rc<Classes>>) -> Self {
        Self {
            dialect,
            info: None,
            known_classes,
            classes: None,
            sent_tables: Collector::default(),
            tables: StringTables::default(),
            class_baseline_table: None,
            events: Vec::new(),
            snapshots: SnapshotDecoder::default(),
            tick: 0,
        }
    }

    /// Forgets the level.
    pub fn clear(&mut self) {
        *self = Self::new(self.dialect, self.known_classes.take());
    }

    pub fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    pub fn info(&self) -> Option<&ServerInfo> {
        self.info.as_ref()
    }

    pub fn classes(&self) -> Option<&Classes> {
        self.classes.as_deref()
    }

    pub fn tables(&self) -> &StringTables {
        &self.tables
    }

    pub fn events(&self) -> &[Descriptor] {
        &self.events
    }

    pub fn snapshots(&self) -> &SnapshotDecoder {
        &self.snapshots
    }

    /// The entities of the newest snapshot, by index.
    pub fn entities(&self) -> &[Option<Entity>] {
        self.snapshots.entities()
    }

    /// The tick that the server last stated.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The tick of the newest snapshot that was decoded.
    pub fn snapshot_tick(&self) -> Option<Tick> {
        self.snapshots.tick()
    }

    /// See [`SnapshotDecoder::horizon`].
    pub fn horizon(&self) -> Option<EntityIndex> {
        self.snapshots.horizon()
    }

    /// Who is in a player slot.
    pub fn player(&self, slot: usize) -> Option<PlayerInfo> {
        let entry = self.tables.named("userinfo")?.entries().get(slot)?;
        PlayerInfo::read(&entry.data, &self.dialect)
    }

    /// Takes in what a message says about the level. Returns the counts of a snapshot that was
    /// applied; one that is a delta from a snapshot no longer held is passed over.
    #[inline]
    pub fn apply(&mut self, message: &ServerMessage) -> Result<Option<Counts>> {
        match message {
            ServerMessage::Tick { tick, .. } => self.tick = *tick,
            ServerMessage::PacketEntities { snapshot } => return self.apply_snapshot(snapshot),
            _ => self.apply_description(message)?,
        }
        Ok(None)
    }

    fn apply_snapshot(&mut self, snapshot: &PacketEntities) -> Result<Option<Counts>> {
        let early = || Error::invalid("a snapshot", "it comes before the class list");
        let classes = self.classes.as_deref().ok_or_else(early)?;
        let baselines = self.class_baseline_table.map(|id| &self.tables.all()[id]);
        self.snapshots
            .decode(self.tick, snapshot, classes, baselines, &self.dialect)
    }

    /// See [`SnapshotDecoder::salvage`].
    pub fn salvage(&mut self, snapshot: &PacketEntities, needed: EntityIndex) -> bool {
        let baselines = self.class_baseline_table.map(|id| &self.tables.all()[id]);
        self.classes.as_deref().is_some_and(|classes| {
            let refused = (self.tick, snapshot);
            (self.snapshots).salvage(refused, needed, classes, baselines, &self.dialect)
        })
    }

    fn apply_description(&mut self, message: &ServerMessage) -> Result<()> {
        match message {
            ServerMessage::ServerInfo { info } => {
                self.clear();
                self.info = Some(ServerInfo::clone(info));
            }
            ServerMessage::SendTable { data, .. } => self.sent_tables.read(&mut { *data })?,
            ServerMessage::ClassInfo { classes } => self.apply_class_list(classes)?,
            ServerMessage::CreateStringTable { table } => {
                self.tables.create(table, &self.dialect)?;
                let mut tables = self.tables.all().iter();
                self.class_baseline_table = tables.position(|it| it.name() == CLASS_BASELINES);
            }
            ServerMessage::UpdateStringTable { table, count, data } => {
                if self.class_baseline_table == Some((*table).into()) {
                    self.snapshots.forget_class_baselines();
                }
                self.tables
                    .update(*table, count.unwrap_or(1), *data, &self.dialect)?;
            }
            ServerMessage::GameEventList { count, data } => {
                self.events = Descriptor::read_all(*count, *data)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn apply_class_list(&mut self, list: &ClassList) -> Result<()> {
        match list {
            ClassList::Named(names) => {
                require!(self.classes.is_none(), "the class list", "it comes twice");
                let tables = std::mem::take(&mut self.sent_tables).tables;
                self.set_classes(Rc::new(Classes::new(tables, names.clone())?));
            }
            // A demo brings its classes in a frame of their own.
            ClassList::Known(count) => {
                if let (Some(known), None) = (self.known_classes.clone(), &self.classes) {
                    let ours = known.all().len();
                    require!(
                        ours == usize::from(*count),
                        "the class list",
                        "the server has {count} classes and this client knows {ours}, \
                         so it runs another version of the game"
                    );
                    self.set_classes(known);
                }
            }
        }
        Ok(())
    }

    pub fn set_classes(&mut self, classes: Rc<Classes>) {
        self.classes = Some(classes);
        self.snapshots = SnapshotDecoder::default();
    }

    pub fn restore_tables(&mut self, saved: BitReader) -> Result<()> {
        self.snapshots.forget_class_baselines();
        self.tables.restore(saved)
    }
}
