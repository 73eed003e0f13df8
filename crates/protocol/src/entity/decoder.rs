//! Decodes snapshots into entities.
//!
//! For each entity mentioned: a `ubitvar` count of indices to skip and two bits for the kind of
//! change. An entering entity has a class, a serial and a prop list; an updated one has a prop
//! list. A delta then lists further deletions, each after a 1 bit.
//!
//! Entities have no lengths, so nothing after an unreadable one can be found. Those before it can be
//! salvaged: the decoder then has a horizon, and stops reading there until the next full update.

use super::baselines::Baselines;
use super::history::{History, Mark};
use super::number::split_ubitvar;
use super::pool::Pool;
use super::{Entity, SERIAL_BITS, change, prop_list, slot};
use crate::bits::BitReader;
use crate::message::PacketEntities;
use crate::send_table::{Class, Classes};
use crate::string_table::StringTable;
use crate::{ClassId, Dialect, EntityIndex, Error, Result, Tick};

const WHAT: &str = "a snapshot";
/// Data may be padded to a whole byte. More than that is left only by a misreading.
const PADDING_BITS: usize = 7;

/// What a snapshot held.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    pub entered: u64,
    pub updated: u64,
    pub props: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.entered += other.entered;
        self.updated += other.updated;
        self.props += other.props;
    }
}

/// A client's view of the entities of one level.
#[derive(Default)]
pub struct SnapshotDecoder {
    history: History,
    baselines: Baselines,
    /// By class, decoded on first use.
    class_baselines: Vec<Option<Entity>>,
    pool: Pool,
    /// Those that enter in the snapshot being read.
    entered: Vec<EntityIndex>,
    horizon: Option<EntityIndex>,
    /// The last entity whose props were begun in the snapshot being read.
    reached: Option<(EntityIndex, ClassId)>,
    /// The first entity that the last snapshot left in doubt, if it failed.
    damage: Option<EntityIndex>,
}

/// What reading a snapshot needs besides the decoder.
struct Source<'a> {
    snapshot: &'a PacketEntities<'a>,
    classes: &'a Classes,
    class_baselines: Option<&'a StringTable>,
    horizon: Option<EntityIndex>,
}

impl SnapshotDecoder {
    /// The entities of the newest snapshot, by index.
    pub fn entities(&self) -> &[Option<Entity>] {
        &self.history.current
    }

    /// The present moment, for [`Self::changed_since`].
    pub fn mark(&self) -> Mark {
        self.history.mark()
    }

    /// Those that may have changed, some of them more than once. `None` if that is too long ago to tell.
    pub fn changed_since(&self, mark: Mark) -> Option<impl Iterator<Item = EntityIndex>> {
        self.history.changed_since(mark)
    }

    /// The tick of the newest snapshot.
    pub fn tick(&self) -> Option<Tick> {
        self.history.newest_tick()
    }

    /// The index from which entities are missing, since a snapshot was salvaged. While there is one,
    /// baselines are not updated, and so must not be acknowledged.
    pub fn horizon(&self) -> Option<EntityIndex> {
        self.horizon
    }

    /// To be called when the `instancebaseline` table changes.
    pub fn forget_class_baselines(&mut self) {
        self.class_baselines.clear();
    }

    /// Applies the snapshot of `tick`, or returns `None` if it is a delta from one that is not held.
    ///
    /// After an error the entities are as they were. `classes` must be the same in every call.
    pub fn decode(
        &mut self,
        tick: Tick,
        snapshot: &PacketEntities,
        classes: &Classes,
        class_baselines: Option<&StringTable>,
        dialect: &Dialect,
    ) -> Result<Option<Counts>> {
        let source = Source {
            snapshot,
            classes,
            class_baselines,
            horizon: snapshot.delta_from.and(self.horizon),
        };
        self.apply(tick, &source, dialect)
    }

    /// Applies what lies before the damage in the snapshot that [`Self::decode`] has just refused,
    /// and drops all other entities. Does nothing, and returns false, if `needed` would be dropped.
    pub fn salvage(
        &mut self,
        (tick, snapshot): (Tick, &PacketEntities),
        needed: EntityIndex,
        classes: &Classes,
        class_baselines: Option<&StringTable>,
        dialect: &Dialect,
    ) -> bool {
        let source = Source {
            snapshot,
            classes,
            class_baselines,
            horizon: self.damage,
        };
        self.damage > Some(needed) && matches!(self.apply(tick, &source, dialect), Ok(Some(_)))
    }

    fn apply(&mut self, tick: Tick, source: &Source, dialect: &Dialect) -> Result<Option<Counts>> {
        let snapshot = source.snapshot;
        (self.reached, self.damage) = (None, None);
        let before = match snapshot.delta_from {
            Some(base) if self.history.rewind(base, &mut self.pool) => None,
            Some(_) => return Ok(None),
            None => Some(Box::new(self.start_over(snapshot))),
        };
        self.entered.clear();
        let copied_before = self.pool.copied_words;
        let counts = self.read_changes(source, dialect);
        let copied = self.pool.copied_words - copied_before;
        match (counts.is_ok(), before) {
            (true, None) => self.history.commit(tick, copied, &mut self.pool),
            (true, Some(_)) => self.history.commit_first(tick),
            (false, None) => self.history.abandon(),
            (false, Some(before)) => self.history = *before,
        }
        let counts = counts.map_err(|error| self.locate(error, source.classes))?;
        self.horizon = source.horizon;

        if snapshot.update_baseline && self.horizon.is_none() {
            let now = |&index| Some((index, self.history.current[usize::from(index)].as_ref()?));
            let entered = self.entered.iter().filter_map(now);
            let recycle = |index, entity| self.pool.recycle(index, &entity);
            self.baselines.update(snapshot.baseline, entered, recycle);
        }
        Ok(Some(counts))
    }

    /// What lies between entities is the same whatever the tables, so a fault there is blamed on
    /// the entity before it.
    #[cold]
    fn locate(&mut self, error: Error, classes: &Classes) -> Error {
        let Some((index, class)) = self.reached else {
            return error;
        };
        self.damage.get_or_insert(index);
        let Error::Invalid { what, why } = error else {
            return error;
        };
        let class = &classes.all()[usize::from(class)].name;
        Error::invalid(
            what,
            format!("{why}, after entity {index} of class {class}"),
        )
    }

    /// Returns the history that a full update replaces.
    #[cold]
    fn start_over(&mut self, snapshot: &PacketEntities) -> History {
        self.entered.reserve(snapshot.updated_entities.into());
        let empty = History::with_capacity(snapshot.updated_entities.into());
        std::mem::replace(&mut self.history, empty)
    }

    #[inline]
    fn read_changes(&mut self, source: &Source, dialect: &Dialect) -> Result<Counts> {
        let mut reader = source.snapshot.data;
        let mut counts = Counts::default();
        let mut first_possible = 0;
        let end = source.horizon.map_or(dialect.max_entities(), usize::from);
        for _ in 0..source.snapshot.updated_entities {
            let window = reader.peek();
            let (skipped, width) = split_ubitvar(window);
            let kind = (window >> width) as u32 & 3;
            reader.skip(width + 2);
            let index = first_possible + skipped as usize;
            if index >= end {
                if source.horizon.is_some() {
                    break;
                }
                return Err(invalid_entity(index, "there cannot be so many"));
            }
            first_possible = index + 1;
            let index = index as EntityIndex;
            let entity = if kind == change::UPDATE {
                counts.updated += 1;
                self.history.edit(index)
            } else if kind == change::ENTER {
                counts.entered += 1;
                self.entered.push(index);
                let (class, serial) = (source.classes.id_bits(), SERIAL_BITS);
                let (class, serial) = (reader.bits(class), reader.bits(serial) as u16);
                let baseline = self.baseline(index, class, serial, source)?;
                self.history.set(index, Some(baseline))
            } else {
                self.leave(index, kind);
                continue;
            };
            let Some(entity) = entity else {
                // A misreading can pass over entities before it shows, and they are missed now.
                self.damage = source.horizon.and(Some(index));
                return Err(invalid_entity(index.into(), "it does not exist"));
            };
            entity.dormant = false;
            self.reached = Some((index, entity.class));
            let class = &source.classes.all()[usize::from(entity.class)];
            let props = prop_list::read(entity, index, class, &mut reader, &mut self.pool);
            counts.props += u64::from(props.map_err(|it| it.blame(index, class, source.classes))?);
        }
        if source.horizon.is_some() {
            for index in end..self.history.current.len() {
                self.history.set(index as EntityIndex, None);
            }
            return reader.check(WHAT).map(|()| counts);
        }
        while source.snapshot.delta_from.is_some() && reader.bit() {
            let index = reader.bits(dialect.entity_bits) as EntityIndex;
            self.history.set(index, None);
        }
        reader.check(WHAT)?;
        match reader.len() {
            0..=PADDING_BITS => Ok(counts),
            left => Err(Error::invalid(WHAT, format!("{left} bits are left over"))),
        }
    }

    #[inline(never)]
    fn leave(&mut self, index: EntityIndex, kind: u32) {
        if kind == change::DELETE {
            self.history.set(index, None);
        } else if let Some(entity) = self.history.edit(index) {
            entity.dormant = true;
        }
    }

    /// What an entering entity starts from.
    #[inline(never)]
    fn baseline(
        &mut self,
        index: EntityIndex,
        id: u32,
        serial: u16,
        source: &Source,
    ) -> Result<Entity> {
        let unknown = || Error::invalid(WHAT, format!("entity {index} has the unknown class {id}"));
        let class = source.classes.all().get(id as usize).ok_or_else(unknown)?;
        self.reached = Some((index, class.id));
        let snapshot = source.snapshot;
        let own = snapshot
            .delta_from
            .and(self.baselines.get(snapshot.baseline, index, class.id));
        let mut entity = match own {
            Some(baseline) => baseline.clone(),
            None => self.class_baseline(index, class, source)?,
        };
        entity.serial = serial;
        Ok(entity)
    }

    fn class_baseline(
        &mut self,
        index: EntityIndex,
        class: &Class,
        source: &Source,
    ) -> Result<Entity> {
        let cached = slot(&mut self.class_baselines, class.id.into());
        if let Some(baseline) = cached {
            return Ok(baseline.clone());
        }
        let mut baseline = Entity::blank(class);
        let name = class.id.to_string();
        let mut entries = source
            .class_baselines
            .iter()
            .flat_map(|table| table.entries());
        if let Some(entry) = entries.find(|entry| entry.text == name.as_bytes()) {
            let reader = &mut BitReader::new(&entry.data);
            prop_list::read(&mut baseline, index, class, reader, &mut self.pool)
                .map_err(|damage| damage.blame(index, class, source.classes))?;
            if reader.len() > PADDING_BITS {
                return Err(Error::Entity {
                    entity: index,
                    class: class.name.as_str().into(),
                    prop: "list's end".into(),
                    why: "its class's baseline has bits left over",
                });
            }
        }
        Ok(cached.insert(baseline).clone())
    }
}

#[cold]
fn invalid_entity(index: usize, why: &str) -> Error {
    Error::invalid(WHAT, format!("it updates entity {index}, and {why}"))
}
