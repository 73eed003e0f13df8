//! Mapped shared memory, reached only through atomics and bounds-checked copies.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use memmap2::MmapRaw;

use crate::ring::{Storage, Word};

/// A mapping that another process may write at any moment, so no slice of it is ever made.
pub struct Segment(MmapRaw);

impl Segment {
    /// Maps the whole file, which must be `length` bytes. Workers cannot shrink it afterwards:
    /// their filters refuse `ftruncate`.
    pub fn map(file: &File, length: usize) -> io::Result<Self> {
        let map = MmapRaw::map_raw(file)?;
        if map.len() != length {
            let found = map.len();
            return Err(io::Error::other(format!(
                "a shared segment has {found} bytes instead of {length}"
            )));
        }
        Ok(Self(map))
    }

    fn pointer(&self, offset: usize, length: usize) -> *mut u8 {
        assert!(offset <= self.0.len() && length <= self.0.len() - offset);
        self.0.as_mut_ptr().wrapping_add(offset)
    }

    pub fn word(&self, offset: usize) -> &AtomicU32 {
        assert!(offset.is_multiple_of(4));
        // SAFETY: in bounds, aligned because mappings start on a page, and alive as long as `self`.
        unsafe { AtomicU32::from_ptr(self.pointer(offset, 4).cast()) }
    }

    pub fn long_word(&self, offset: usize) -> &AtomicU64 {
        assert!(offset.is_multiple_of(8));
        // SAFETY: as in `word`.
        unsafe { AtomicU64::from_ptr(self.pointer(offset, 8).cast()) }
    }
}

/// One ring inside a segment: a header with each word on a cache line of its own, then the bytes.
pub struct SharedRing {
    segment: Arc<Segment>,
    start: usize,
    capacity: usize,
}

impl SharedRing {
    const LINE: usize = 128;
    pub const HEADER: usize = 4 * Self::LINE;

    pub fn new(segment: Arc<Segment>, start: usize, capacity: usize) -> Self {
        assert!(capacity.is_power_of_two() && capacity <= 1 << 31);
        Self {
            segment,
            start,
            capacity,
        }
    }

    #[inline]
    fn word(&self, word: Word) -> &AtomicU32 {
        self.segment.word(self.start + word as usize * Self::LINE)
    }

    #[inline]
    fn bytes(&self, offset: usize, length: usize) -> *mut u8 {
        self.segment
            .pointer(self.start + Self::HEADER + offset, length)
    }
}

impl Storage for SharedRing {
    #[inline]
    fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    fn load(&self, word: Word, order: Ordering) -> u32 {
        self.word(word).load(order)
    }

    #[inline]
    fn store(&self, word: Word, value: u32, order: Ordering) {
        self.word(word).store(value, order);
    }

    #[inline]
    fn read(&self, offset: usize, into: &mut [u8]) {
        let from = self.bytes(offset, into.len());
        // SAFETY: in bounds, and `into` is private memory. An honest peer does not touch these
        // bytes now; a hostile one can only change which values the private copy ends up with.
        unsafe { from.copy_to_nonoverlapping(into.as_mut_ptr(), into.len()) }
    }

    #[inline]
    fn write(&self, offset: usize, from: &[u8]) {
        let into = self.bytes(offset, from.len());
        // SAFETY: in bounds, `from` is private memory, and no reference into the mapping exists.
        unsafe { into.copy_from_nonoverlapping(from.as_ptr(), from.len()) }
    }
}
