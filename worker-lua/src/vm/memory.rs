//! Lua's allocator: it enforces the memory limit and knows which script holds how much.
//!
//! Each block ends in the id of the script that allocated it.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;

use super::luajit::gmod_is_stack_low;
use super::{OwnerId, watchdog};

const TAG: usize = size_of::<OwnerId>();
/// What the engine may allocate beyond the limit, to clear up after a script that reached it.
const ENGINE_RESERVE: usize = 16 << 20;
/// After so many bytes, a callback that runs others' code is asked whose it is running.
const SAMPLE_BYTES: usize = 1 << 20;

pub(super) struct Ledger {
    pub limit: Cell<usize>,
    /// The script that pays for new blocks.
    pub payer: Cell<OwnerId>,
    /// What has been allocated since the payer was last made sure of. `None` where it is certain.
    pub unsampled: Cell<Option<usize>>,
    used: Cell<usize>,
    held: Box<[Cell<usize>]>,
    /// Who asked for the last block that was refused, and for how many more bytes.
    refused: Cell<Option<(OwnerId, usize)>>,
}

impl Ledger {
    pub fn new() -> Self {
        Self {
            limit: Cell::new(0),
            payer: Cell::new(OwnerId::ENGINE),
            unsampled: Cell::new(None),
            used: Cell::new(0),
            held: vec![Cell::new(0); OwnerId::LIMIT].into(),
            refused: Cell::new(None),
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
        // Endlessly nested coroutines end here, with an error.
        allowed && gmod_is_stack_low() == 0
    }
}

/// A `lua_Alloc` whose user data is a [`Ledger`].
pub(super) unsafe extern "C" fn allocate(
    ledger: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    // SAFETY: the ledger outlives its state.
    let ledger = unsafe { &*ledger.cast::<Ledger>() };
    if !ledger.allows(new_size.saturating_sub(old_size)) {
        return null_mut();
    }
    let (mut old_owner, new_owner) = (OwnerId::ENGINE, ledger.payer.get());
    // SAFETY: LuaJIT passes null and zero, or a block from here with the size it asked for, and
    // each such block has room for its tag.
    let moved = unsafe {
        if !block.is_null() {
            old_owner = block.byte_add(old_size).cast::<OwnerId>().read_unaligned();
        }
        if new_size == 0 {
            libc::free(block);
            null_mut()
        } else {
            let moved = libc::realloc(block, new_size + TAG);
            if moved.is_null() {
                return moved;
            }
            (moved.byte_add(new_size).cast::<OwnerId>()).write_unaligned(new_owner);
            moved
        }
    };
    ledger.held[old_owner.index()].update(|held| held - old_size);
    ledger.held[new_owner.index()].update(|held| held + new_size);
    ledger.used.update(|used| used - old_size + new_size);
    moved
}
