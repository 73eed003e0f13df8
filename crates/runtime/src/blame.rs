//! Breadcrumbs, which name the script or asset in hand, and the quarantine that follows from them.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};
use shm_protocol::control::{ContentHash, Principal, PrincipalId, Report, clip};

use crate::report;
use crate::status::PAGE;

struct Known {
    quarantine: Vec<ContentHash>,
    declared: BTreeMap<ContentHash, PrincipalId>,
}

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: Mutex<Known> = Mutex::new(Known {
        quarantine: Vec::new(),
        declared: BTreeMap::new(),
    });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn slot() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static SLOT: usize = NEXT.fetch_add(1, Ordering::Relaxed));
    SLOT.with(|slot| *slot)
}

pub(crate) fn set_quarantine(hashes: &[ContentHash]) {
    known().quarantine = hashes.to_vec();
}

pub(crate) fn mark_panicked() {
    if let Some(page) = PAGE.get() {
        page.mark_panicked(slot());
    }
}

/// A principal that the broker knows of. The game's own files are never made one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Suspect(PrincipalId);

impl Suspect {
    /// Declares a file before it is parsed or run. `None` means that it is quarantined: skip it.
    pub fn admit(name: &str, content: &[u8]) -> Option<Self> {
        let hash: ContentHash = Sha256::digest(content).into();
        let mut known = known();
        if known.quarantine.contains(&hash) {
            tracing::warn!("skipped {name}: it is quarantined (quarantine_clear undoes that)");
            return None;
        }
        let next = PrincipalId::MIN.saturating_add(known.declared.len() as u32);
        let id = *known.declared.entry(hash).or_insert_with(|| {
            let name = clip(name.to_owned());
            report(Report::Declare(next, Principal { name, hash }));
            next
        });
        Some(Self(id))
    }

    pub fn is_quarantined(content: &[u8]) -> bool {
        known().quarantine.contains(&Sha256::digest(content).into())
    }

    /// Blames this principal if the worker dies before the result is dropped.
    pub fn in_hand(self) -> Breadcrumb {
        Breadcrumb::of(Some(self))
    }

    /// Has it quarantined, and the player told. `reason` follows the name: "ran for too long".
    pub fn disable(self, reason: &str) {
        report(Report::Disable(self.0, clip(reason.to_owned())));
    }
}

/// Restores the thread's previous breadcrumb when dropped.
#[must_use = "the breadcrumb is cleared when this is dropped"]
pub struct Breadcrumb {
    before: Option<PrincipalId>,
    this_thread: PhantomData<*const ()>,
}

impl Breadcrumb {
    /// With `None`, nobody is blamed meanwhile. Costs two stores.
    pub fn of(suspect: Option<Suspect>) -> Self {
        let id = suspect.map(|suspect| suspect.0);
        Self {
            before: PAGE.get().and_then(|page| page.swap_breadcrumb(slot(), id)),
            this_thread: PhantomData,
        }
    }
}

impl Drop for Breadcrumb {
    fn drop(&mut self) {
        if let Some(page) = PAGE.get() {
            page.swap_breadcrumb(slot(), self.before);
        }
    }
}
