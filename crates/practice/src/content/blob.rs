//! Writes files whose records point at each other by offset.

use formats::mdl::raw::Table;
use zerocopy::{FromZeros, Immutable, IntoBytes};

#[derive(Default)]
pub struct Blob(pub Vec<u8>);

/// Where a record is in a [`Blob`]. The offsets inside the record count from there.
#[derive(Clone, Copy)]
pub struct Place(pub i32);

impl Place {
    pub fn to(self, other: Self) -> i32 {
        other.0 - self.0
    }

    /// The table of one record at `other`.
    pub fn one(self, other: Self) -> Table {
        Table::new(1, self.to(other))
    }
}

impl Blob {
    pub fn end(&self) -> Place {
        Place(self.0.len() as i32)
    }

    /// Appends at the next multiple of four bytes.
    pub fn push<T: IntoBytes + Immutable + ?Sized>(&mut self, value: &T) -> Place {
        self.0.resize(self.0.len().next_multiple_of(4), 0);
        let place = self.end();
        self.0.extend_from_slice(value.as_bytes());
        place
    }

    pub fn text(&mut self, text: &str) -> Place {
        let place = self.push(text);
        self.0.push(0);
        place
    }

    /// Appends a record, and after it whatever `fill` adds for the record to point at.
    pub fn record<T: FromZeros + IntoBytes + Immutable>(
        &mut self,
        fill: impl FnOnce(&mut Self, Place, &mut T),
    ) -> Place {
        let mut record = T::new_zeroed();
        let place = self.push(&record);
        fill(self, place, &mut record);
        self.0[place.0 as usize..][..size_of::<T>()].copy_from_slice(record.as_bytes());
        place
    }

    /// The same for an array with a record for each item. Its table counts from `owner`.
    pub fn table<I, T: FromZeros + IntoBytes + Immutable>(
        &mut self,
        owner: Place,
        items: impl IntoIterator<Item = I>,
        mut fill: impl FnMut(&mut Self, Place, I, &mut T),
    ) -> Table {
        let (items, size) = (Vec::from_iter(items), size_of::<T>());
        let (count, first) = (items.len(), self.push(&vec![0u8; items.len() * size][..]));
        for (start, item) in (first.0 as usize..).step_by(size).zip(items) {
            let mut record = T::new_zeroed();
            fill(self, Place(start as i32), item, &mut record);
            self.0[start..][..size].copy_from_slice(record.as_bytes());
        }
        Table::new(count as i32, owner.to(first))
    }
}

/// A name in a field of fixed size.
pub fn padded<const SIZE: usize>(name: &str) -> [u8; SIZE] {
    std::array::from_fn(|at| name.as_bytes().get(at).copied().unwrap_or(0))
}
