//! The system's allocator, counting for the [status page](crate::status).

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static TOTAL: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static OWN: Cell<u64> = const { Cell::new(0) };
}

/// How often the process has allocated or grown a block, if [`Counting`] is its allocator.
pub fn total() -> u64 {
    TOTAL.load(Relaxed)
}

/// The same for the calling thread.
pub fn of_this_thread() -> u64 {
    OWN.get()
}

/// Gives the system back the pages that are free. Otherwise each thread's heap stays as large as it
/// has ever been.
pub fn release_unused() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it has no preconditions.
    unsafe {
        nix::libc::malloc_trim(0);
    }
}

#[inline]
fn count() {
    TOTAL.fetch_add(1, Relaxed);
    OWN.set(OWN.get() + 1);
}

pub struct Counting;

// SAFETY: every call goes to `System` unchanged, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count();
        // SAFETY: the caller's promises are those that `System` asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count();
        // SAFETY: as in `alloc`.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count();
        // SAFETY: as in `alloc`, and the block is `System`'s.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `realloc`.
        unsafe { System.dealloc(block, layout) }
    }
}
