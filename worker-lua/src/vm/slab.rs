//! Lua's smallest blocks, which are mostly vectors, in pages of equal slots.
//!
//! `malloc` scatters them, and then the collector waits for memory at each one.

use std::alloc::{Layout, alloc, dealloc};
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr::null_mut;

pub(super) const SLOT_BYTES: usize = 32;
const PAGE_BYTES: usize = 1 << 16;
const PREFETCH_BYTES: usize = 2048;
/// Empty pages beyond these go back to the system.
const EMPTY_PAGES: usize = 768;
const LAYOUT: Layout = match Layout::from_size_align(PAGE_BYTES, PAGE_BYTES) {
    Ok(layout) => layout,
    Err(_) => unreachable!(),
};

/// In a page's first slot.
struct Page {
    /// Each free slot begins with the address of the next.
    free: *mut c_void,
    used: usize,
}

pub(super) struct Slab {
    /// The one that slots are taken from, or null.
    current: Cell<*mut Page>,
    /// The current page's first slot that was never handed out, or else the start of a page. Those
    /// from here on count as used.
    fresh: Cell<*mut c_void>,
    /// The others that have a free slot. A full one is in no list.
    open: RefCell<Vec<*mut Page>>,
}

pub(super) fn share_a_page(slot: *mut c_void, other: *mut c_void) -> bool {
    slot.addr() ^ other.addr() < PAGE_BYTES
}

/// The collector frees the newest first, so it is about to read the slots below.
#[inline(always)]
pub(super) fn prefetch_below(slot: *mut c_void) {
    let _ahead = slot.wrapping_byte_sub(PREFETCH_BYTES);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch may name any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_ahead.cast());
    }
}

impl Slab {
    pub fn new() -> Self {
        Self {
            current: Cell::new(null_mut()),
            fresh: Cell::new(null_mut()),
            open: RefCell::default(),
        }
    }

    /// Null if the system has no memory.
    pub fn take(&self) -> *mut c_void {
        let later = || {
            self.turn_page();
            self.take_at_hand()
        };
        self.take_at_hand().or_else(later).unwrap_or(null_mut())
    }

    /// `None` if the current page is full.
    #[inline(always)]
    pub fn take_at_hand(&self) -> Option<*mut c_void> {
        let fresh = self.fresh.get();
        if !fresh.addr().is_multiple_of(PAGE_BYTES) {
            self.fresh.set(fresh.wrapping_byte_add(SLOT_BYTES));
            return Some(fresh);
        }
        // SAFETY: the current page is allocated, and its list holds free slots.
        unsafe {
            let page = self.current.get().as_mut()?;
            let slot = Some(page.free).filter(|it| !it.is_null())?;
            (page.free, page.used) = (slot.cast::<*mut c_void>().read(), page.used + 1);
            Some(slot)
        }
    }

    #[cold]
    fn turn_page(&self) {
        // SAFETY: the layout is not empty, and a page without used slots is ours to write all over.
        unsafe {
            let open = self.open.borrow_mut().pop();
            let page = open.unwrap_or_else(|| alloc(LAYOUT).cast());
            if !page.is_null() && (open.is_none() || (*page).used == 0) {
                let (free, used) = (null_mut(), PAGE_BYTES / SLOT_BYTES - 1);
                page.write(Page { free, used });
                self.fresh.set(page.byte_add(SLOT_BYTES).cast());
            }
            self.current.set(page);
        }
    }

    /// `slot` must have come from [`Self::take`], and be no longer in use.
    #[inline]
    pub unsafe fn give_back(&self, slot: *mut c_void) {
        prefetch_below(slot);
        // SAFETY: one slot is a chain.
        unsafe { self.give_back_chain(slot, slot, 1) }
    }

    /// The same for `count` slots of one page, of which each but `last` begins with the next's address.
    #[inline]
    pub unsafe fn give_back_chain(&self, first: *mut c_void, last: *mut c_void, count: usize) {
        let page = first.map_addr(|it| it & !(PAGE_BYTES - 1)).cast::<Page>();
        // SAFETY: a page is aligned to its size, and stays allocated while a slot of it is used.
        unsafe {
            let next = std::mem::replace(&mut (*page).free, first);
            last.cast::<*mut c_void>().write(next);
            (*page).used -= count;
            if next.is_null() && page != self.current.get() {
                self.reopen(page);
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn reopen(&self, page: *mut Page) {
        self.open.borrow_mut().push(page);
    }

    /// Frees the empty pages that are more than are likely to be wanted again.
    pub fn trim(&self) {
        if self.open.borrow().len() > EMPTY_PAGES {
            self.free_empty(EMPTY_PAGES);
        }
    }

    fn free_empty(&self, kept: usize) {
        // SAFETY: the pages in `open` are allocated.
        let is_empty = |page: &mut *mut Page| unsafe { (**page).used == 0 };
        let mut open = self.open.borrow_mut();
        let mut empty: Vec<_> = open.extract_if(.., is_empty).collect();
        for page in empty.drain(kept.min(empty.len())..) {
            // SAFETY: it came from `alloc` with this layout, and nothing refers to it any more.
            unsafe { dealloc(page.cast(), LAYOUT) };
        }
        // Those that are partly used are filled first.
        open.splice(..0, empty);
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        while !self.fresh.get().addr().is_multiple_of(PAGE_BYTES) {
            // SAFETY: it was taken just now.
            unsafe { self.give_back(self.take()) };
        }
        let current = Some(self.current.get()).filter(|it| !it.is_null());
        self.open.get_mut().extend(current);
        self.free_empty(0);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn slots_are_distinct_used_again_and_given_back_to_the_system() {
        let (slab, count) = (
            Slab::new(),
            (EMPTY_PAGES + 9) * (PAGE_BYTES / SLOT_BYTES - 1),
        );
        let slots: Vec<_> = (0..count).map(|_| slab.take()).collect();
        // SAFETY: each is given back once.
        let give_back = |slot: &*mut c_void| unsafe { slab.give_back(*slot) };
        let freed: BTreeSet<_> = slots.iter().copied().step_by(1000).collect();
        assert_eq!(freed.len(), count.div_ceil(1000));
        freed.iter().for_each(give_back);
        assert_eq!(freed, freed.iter().map(|_| slab.take()).collect());
        slots.iter().for_each(give_back);
        slab.trim();
        assert_eq!(slab.open.borrow().len(), EMPTY_PAGES);
    }
}
