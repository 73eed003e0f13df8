//! The names of entities, and tables that are kept by them.

const INDEX_BITS: u32 = 13;
const SERIAL_BITS: u32 = 10;
/// Above all that a server's handle has.
const CLIENT_BIT: u32 = 1 << (INDEX_BITS + SERIAL_BITS);
/// Networked entities have the indices below this, and the client's own the rest.
pub const ENTITY_LIMIT: usize = 1 << INDEX_BITS;
pub const SLOT_LIMIT: usize = 2 * ENTITY_LIMIT;

/// Names one entity and never a later one at its index: the index, with a serial number above it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityHandle(pub u32);

impl EntityHandle {
    pub const NONE: Self = Self(CLIENT_BIT - 1);

    pub fn new(index: u16, serial: u16) -> Self {
        let (index, serial) = (usize::from(index), u32::from(serial) % (1 << SERIAL_BITS));
        let side = if index < ENTITY_LIMIT { 0 } else { CLIENT_BIT };
        Self((index % ENTITY_LIMIT) as u32 | serial << INDEX_BITS | side)
    }

    /// Below [`SLOT_LIMIT`].
    pub fn index(self) -> usize {
        self.0 as usize % ENTITY_LIMIT + usize::from(self.is_client()) * ENTITY_LIMIT
    }

    /// Whether the client made the entity, and no server knows of it.
    pub fn is_client(self) -> bool {
        self.0 & CLIENT_BIT != 0
    }

    /// Whether it is neither the world's nor the handle of nothing, which is all ones.
    pub fn names_a_thing(self) -> bool {
        self.index() != 0 && self.index() % ENTITY_LIMIT != ENTITY_LIMIT - 1
    }
}

/// A value for each of some entities. A later entity at the same index does not inherit it.
#[derive(Debug, Clone)]
pub struct PerEntity<T> {
    /// By index: a place in `values`, plus one.
    places: Vec<u16>,
    values: Vec<(EntityHandle, T)>,
}

impl<T> Default for PerEntity<T> {
    fn default() -> Self {
        let (places, values) = (Vec::new(), Vec::new());
        Self { places, values }
    }
}

impl<T> PerEntity<T> {
    fn at(&self, index: usize) -> Option<usize> {
        usize::from(*self.places.get(index)?).checked_sub(1)
    }

    fn place(&self, handle: EntityHandle) -> Option<usize> {
        self.at(handle.index())
            .filter(|&it| self.values[it].0 == handle)
    }

    pub fn get(&self, handle: EntityHandle) -> Option<&T> {
        Some(&self.values[self.place(handle)?].1)
    }

    pub fn get_mut(&mut self, handle: EntityHandle) -> Option<&mut T> {
        self.place(handle).map(|it| &mut self.values[it].1)
    }

    pub fn insert(&mut self, handle: EntityHandle, value: T) -> &mut T {
        let (index, place) = (handle.index(), self.at(handle.index()));
        if let Some(place) = place {
            self.values[place] = (handle, value);
        } else {
            self.values.push((handle, value));
            self.places.resize(self.places.len().max(index + 1), 0);
            self.places[index] = self.values.len() as u16;
        }
        &mut self.values[usize::from(self.places[index]) - 1].1
    }

    pub fn entry(&mut self, handle: EntityHandle) -> &mut T
    where
        T: Default,
    {
        match self.place(handle) {
            Some(place) => &mut self.values[place].1,
            None => self.insert(handle, T::default()),
        }
    }

    pub fn remove(&mut self, handle: EntityHandle) -> Option<T> {
        let place = self.place(handle)?;
        let (_, value) = self.values.swap_remove(place);
        if let Some((moved, _)) = self.values.get(place) {
            self.places[moved.index()] = place as u16 + 1;
        }
        self.places[handle.index()] = 0;
        Some(value)
    }

    /// In an order that depends only on what was done to the table.
    pub fn iter(&self) -> impl Iterator<Item = (EntityHandle, &T)> {
        self.values.iter().map(|(handle, value)| (*handle, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (EntityHandle, &mut T)> {
        (self.values.iter_mut()).map(|(handle, value)| (*handle, value))
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }
}

/// A set of indices that allocates nothing once it has been as large.
#[derive(Debug, Default)]
pub(crate) struct Indices {
    list: Vec<u16>,
    is_listed: Vec<bool>,
}

impl Indices {
    pub fn insert(&mut self, index: usize) {
        if self.is_listed.len() <= index {
            self.is_listed.resize(index + 1, false);
        }
        if !std::mem::replace(&mut self.is_listed[index], true) {
            self.list.push(index as u16);
        }
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn contains(&self, index: usize) -> bool {
        self.is_listed.get(index) == Some(&true)
    }

    pub fn sort(&mut self) {
        self.list.sort_unstable();
    }

    pub fn pop(&mut self) -> Option<usize> {
        let index = usize::from(self.list.pop()?);
        self.is_listed[index] = false;
        Some(index)
    }

    /// It must be run to its end.
    pub fn drain(&mut self) -> impl Iterator<Item = usize> {
        let indices = self.list.drain(..).map(usize::from);
        indices.inspect(|&index| self.is_listed[index] = false)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(usize) -> bool) {
        self.list.retain(|&index| {
            let index = usize::from(index);
            self.is_listed[index] = keep(index);
            self.is_listed[index]
        });
    }
}
