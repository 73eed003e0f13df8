//! Lua's allocator: it enforces the memory limit and knows which script holds how much.
//!
//! Each block ends in the id of the script that allocated it. The collector frees small blocks in
//! bursts, at which `malloc` is slow, so some are kept for the next use.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;

use super::slab::{self, SLOT_BYTES, Slab};
use super::{OwnerId, watchdog};

const TAG: usize = size_of::<OwnerId>();
/// What the engine may allocate beyond the limit, to clear up after a script that reached it.
const ENGINE_RESERVE: usize = 16 << 20;
/// After so many bytes, a callback that runs others' code is asked whose it is running.
const SAMPLE_BYTES: usize = 1 << 20;

/// Small blocks come in the sizes that `malloc` does: 24 bytes, 40, 56 and so on.
const CLASSES: usize = 8;
const SPARE_LIMIT: usize = 1 << 16;

/// A class, or more than any, and the bytes of a block in it.
fn class_of(size: usize) -> (usize, usize) {
    let class = (size + TAG + 7) / 16;
    (class, class * 16 + 8)
}

fn is_tiny(size: usize) -> bool {
    size <= SLOT_BYTES - TAG
}

pub(super) struct Ledger {
    pub slab: Slab,
    pub limit: Cell<usize>,
    /// The script that pays for new blocks.
    pub payer: Cell<OwnerId>,
    /// What has been allocated since the payer was last made sure of. `None` where it is certain.
    pub unsampled: Cell<Option<usize>>,
    used: Cell<usize>,
    held: Box<[Cell<usize>; OwnerId::LIMIT]>,
    /// Who asked for the last block that was refused, and for how many more bytes.
    refused: Cell<Option<(OwnerId, usize)>>,
    /// By class, the first free block. Each begins with the address of the next.
    spares: [Cell<*mut c_void>; CLASSES],
    spare_count: Cell<usize>,
}

impl Drop for Ledger {
    fn drop(&mut self) {
        for class in 0..CLASSES {
            while let Some(block) = self.take_spare(class) {
                // SAFETY: it came from `realloc`, and is in no list any more.
                unsafe { libc::free(block) };
            }
        }
    }
}

impl Ledger {
    pub fn new() -> Self {
        Self {
            slab: Slab::new(),
            limit: Cell::new(0),
            payer: Cell::new(OwnerId::ENGINE),
            unsampled: Cell::new(None),
            used: Cell::new(0),
            held: Box::new([const { Cell::new(0) }; OwnerId::LIMIT]),
            refused: Cell::new(None),
            spares: [const { Cell::new(null_mut()) }; CLASSES],
            spare_count: Cell::new(0),
        }
    }

    pub fn held_by(&self, owner: OwnerId) -> usize {
        self.held[owner.index()].get()
    }

    /// If a block was refused since the last call: the script that holds or wanted the most.
    pub fn take_culprit(&self) -> Option<OwnerId> {
        let (asker, wanted) = self.refused.take()?;
        let claim = |&owner: &OwnerId| {
            let wanted = if owner == asker { wanted } else { 0 };
            self.held_by(owner).saturating_add(wanted)
        };
        OwnerId::scripts().max_by_key(claim)
    }

    fn take_spare(&self, class: usize) -> Option<*mut c_void> {
        let list = self.spares.get(class).filter(|it| !it.get().is_null())?;
        self.spare_count.update(|count| count - 1);
        // SAFETY: see `spares`.
        Some(list.replace(unsafe { list.get().cast::<*mut c_void>().read() }))
    }

    /// `block` must be one of this allocator's, of this size, and no longer in use.
    #[inline]
    unsafe fn release(&self, block: *mut c_void, size: usize) {
        // SAFETY: the smallest block has room for an address.
        unsafe {
            match self.spares.get(class_of(size).0) {
                _ if is_tiny(size) => self.slab.give_back(block),
                Some(list) if self.spare_count.get() < SPARE_LIMIT => {
                    block.cast::<*mut c_void>().write(list.replace(block));
                    self.spare_count.update(|count| count + 1);
                }
                _ => libc::free(block),
            }
        }
    }

    /// With room for the tag. Null if the system has no memory.
    #[inline]
    fn obtain(&self, size: usize) -> *mut c_void {
        if is_tiny(size) {
            return self.slab.take();
        }
        let (class, bytes) = class_of(size);
        // SAFETY: `malloc` has no conditions.
        (self.take_spare(class)).unwrap_or_else(|| unsafe { libc::malloc(bytes) })
    }

    /// `block` must be one of this allocator's, of the old size. It stays if null is returned.
    #[inline(never)]
    unsafe fn resize(&self, block: *mut c_void, old: usize, new: usize) -> *mut c_void {
        // SAFETY: only tiny blocks are not `malloc`'s, and both blocks hold what is copied.
        unsafe {
            if !is_tiny(old) && !is_tiny(new) {
                return libc::realloc(block, class_of(new).1);
            }
            let moved = self.obtain(new);
            if !moved.is_null() {
                (moved.cast::<u8>()).copy_from_nonoverlapping(block.cast(), old.min(new));
                self.release(block, old);
            }
            moved
        }
    }

    #[inline]
    fn allows(&self, growth: usize) -> bool {
        if growth == 0 {
            return true;
        }
        if let Some(bytes) = self
            .unsampled
            .get()
            .map(|bytes| bytes.saturating_add(growth))
        {
            self.unsampled.set(Some(bytes % SAMPLE_BYTES));
            if bytes >= SAMPLE_BYTES {
                watchdog::request_sample();
            }
        }
        let current = self.payer.get();
        let reserve = usize::from(current == OwnerId::ENGINE) * ENGINE_RESERVE;
        let allowed = growth <= (self.limit.get() + reserve).saturating_sub(self.used.get());
        if !allowed {
            self.refused.set(Some((current, growth)));
        }
        allowed
    }
}

/// A `lua_Alloc` whose user data is a [`Ledger`].
#[unsafe(export_name = "gmod_allocate")]
pub(super) unsafe extern "C" fn allocate(
    ledger: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    // SAFETY: the ledger outlives its state.
    let ledger = unsafe { &*ledger.cast::<Ledger>() };
    // SAFETY: as for `allocate_any`, of which these are the two cases that vectors take.
    unsafe {
        if new_size == 0 && !block.is_null() && is_tiny(old_size) {
            let owner = tag(block, old_size).read_unaligned();
            ledger.held[owner.index() % OwnerId::LIMIT].update(|held| held - old_size);
            ledger.used.update(|used| used - old_size);
            ledger.slab.give_back(block);
            return null_mut();
        }
        let (used, owner) = (ledger.used.get().wrapping_add(new_size), ledger.payer.get());
        let unsampled = ledger
            .unsampled
            .get()
            .map(|bytes| bytes.wrapping_add(new_size));
        if block.is_null()
            && (1..=SLOT_BYTES - TAG).contains(&new_size)
            && used <= ledger.limit.get()
            && unsampled.is_none_or(|bytes| bytes < SAMPLE_BYTES)
            && let Some(slot) = ledger.slab.take_at_hand()
        {
            tag(slot, new_size).write_unaligned(owner);
            ledger.held[owner.index() % OwnerId::LIMIT].update(|held| held + new_size);
            ledger.used.set(used);
            ledger.unsampled.set(unsampled);
            return slot;
        }
        allocate_any(ledger, block, old_size, new_size)
    }
}

#[repr(C)]
struct Released {
    /// What the last of them linked to.
    rest: *mut c_void,
    count: usize,
}

/// Frees `first`, if it is tiny, and those of the collector's list after it that have the same header,
/// owner and page: `limit` in all, at most. They are chained as free slots are, so only one is written.
#[unsafe(export_name = "gmod_release_alike")]
unsafe extern "C" fn release_alike(
    ledger: *mut c_void,
    first: *mut c_void,
    size: usize,
    limit: usize,
) -> Released {
    if !is_tiny(size) {
        let (rest, count) = (first, 0);
        return Released { rest, count };
    }
    // SAFETY: the ledger outlives its state. Each block is a whole slot, since it is in the page
    // of one, and begins as luajit.c asserts. The same header means the same size, and as dead.
    unsafe {
        let ledger = &*ledger.cast::<Ledger>();
        let next = |block: *mut c_void| block.cast::<*mut c_void>().read();
        let header = |block: *mut c_void| block.byte_add(8).cast::<u32>().read();
        let (kind, owner) = (header(first), tag(first, size).read_unaligned());
        let (mut last, mut rest, mut count) = (first, next(first), 1);
        while count < limit
            && slab::share_a_page(first, rest)
            && header(rest) == kind
            && tag(rest, size).read_unaligned() == owner
        {
            slab::prefetch_below(rest);
            (last, rest, count) = (rest, next(rest), count + 1);
        }
        ledger.held[owner.index() % OwnerId::LIMIT].update(|held| held - count * size);
        ledger.used.update(|used| used - count * size);
        ledger.slab.give_back_chain(first, last, count);
        Released { rest, count }
    }
}

fn tag(block: *mut c_void, size: usize) -> *mut OwnerId {
    block.wrapping_byte_add(size).cast()
}

#[inline(never)]
unsafe fn allocate_any(
    ledger: &Ledger,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    if !ledger.allows(new_size.saturating_sub(old_size)) {
        return null_mut();
    }
    // SAFETY: LuaJIT passes null and zero, or a block from here with the size it asked for, and
    // each such block has room for its tag.
    unsafe {
        let old_owner = (!block.is_null()).then(|| tag(block, old_size).read_unaligned());
        let moved = match (old_owner, new_size) {
            (None, 0) => return null_mut(),
            (None, _) => ledger.obtain(new_size),
            (_, 0) => {
                ledger.release(block, old_size);
                null_mut()
            }
            _ => ledger.resize(block, old_size, new_size),
        };
        if new_size > 0 {
            if moved.is_null() {
                return moved;
            }
            tag(moved, new_size).write_unaligned(ledger.payer.get());
            ledger.held[ledger.payer.get().index()].update(|held| held + new_size);
        }
        if let Some(owner) = old_owner {
            ledger.held[owner.index()].update(|held| held - old_size);
        }
        ledger.used.update(|used| used - old_size + new_size);
        moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: usize = 28;

    #[test]
    fn a_chain_is_released_up_to_another_header_owner_or_page() {
        let ledger = Ledger::new();
        ledger.limit.set(1 << 20);
        let data = (&raw const ledger).cast_mut().cast();
        let owners = Vec::from_iter(OwnerId::scripts().take(2));
        let mut list = null_mut();
        // The newest is first. The first page has 2,047 slots.
        for (count, owner, header) in [(2050, 0, 7), (5, 0, 8), (9, 1, 8)] {
            ledger.payer.set(owners[owner]);
            for _ in 0..count {
                // SAFETY: the block has room for a link and a header.
                unsafe {
                    let block = allocate(data, null_mut(), 0, SIZE);
                    block.cast::<*mut c_void>().write(list);
                    block.byte_add(8).cast::<u32>().write(header);
                    list = block;
                }
            }
        }
        let mut release = |limit| {
            // SAFETY: the list's blocks are in use until they are released here.
            let Released { rest, count } = unsafe { release_alike(data, list, SIZE, limit) };
            list = rest;
            (count, [0, 1].map(|at| ledger.held_by(owners[at]) / SIZE))
        };
        assert_eq!(release(4), (4, [2055, 5]));
        assert_eq!(release(9999), (5, [2055, 0]));
        assert_eq!(release(9999), (5, [2050, 0]));
        assert_eq!(release(9999), (3, [2047, 0]));
        assert_eq!(release(9999), (2047, [0, 0]));
        assert_eq!((list, ledger.used.get()), (null_mut(), 0));
    }
}
