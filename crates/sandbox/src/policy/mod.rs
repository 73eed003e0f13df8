//! What each role may reach: one table a file, over the calls in `common`.

mod audio;
mod common;
mod fetch;
mod indexer;
mod net;
mod practice;
mod realm;
mod render;

use shm_protocol::setup::Role;

pub use indexer::INDEXER;

pub struct Policy {
    /// Variables that the worker keeps. A final `*` matches any ending.
    pub(crate) environment: &'static [&'static str],
    /// Whether the mounts are readable.
    pub(crate) reads_content: bool,
    /// Readable paths. They may start with a `$VARIABLE`.
    pub(crate) reads: &'static [&'static str],
    /// Devices that can be read, written and controlled. A final `*` matches any ending.
    pub(crate) devices: &'static [&'static str],
    pub(crate) memory_mb: u64,
    pub(crate) file_size_mb: u64,
    pub(crate) calls: &'static [&'static [Call]],
    pub refusal: Refusal,
}

impl Policy {
    pub fn of(role: Role) -> &'static Self {
        match role {
            Role::Net => &net::NET,
            Role::Fetch => &fetch::FETCH,
            Role::Game | Role::Guest(_) => &realm::REALM,
            Role::Render => &render::RENDER,
            Role::Audio => &audio::AUDIO,
            Role::Practice => &practice::PRACTICE,
        }
    }

    /// Whether its table lets it open connections, which Landlock must then leave alone.
    pub(crate) fn connects(&self) -> bool {
        let mut calls = self.calls.iter().copied().flatten();
        calls.any(|call| call.names == "connect")
    }

    pub fn keeps_variable(&self, name: &str) -> bool {
        self.environment
            .iter()
            .any(|kept| match kept.strip_suffix('*') {
                Some(prefix) => name.starts_with(prefix),
                None => name == *kept,
            })
    }
}

/// What happens on a call that is not listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// The worker is killed: only a compromised one would try.
    Kill,
    /// The call fails with `EPERM`: drivers differ, and most carry on.
    Fail,
}

/// Drivers tune their threads' priorities and compare descriptors with these, and carry on when
/// refused. They stay refused, because an id may be another process's, but are not worth the
/// player's notice.
pub(crate) const EXPECTED_FAILURES: [i64; 5] = [
    libc::SYS_kcmp,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setattr,
    libc::SYS_sched_setscheduler,
    libc::SYS_setpriority,
];

/// Allows system calls, named with spaces between.
pub(crate) struct Call {
    pub names: &'static str,
    pub only: Only,
}

/// A condition on a call's arguments, which count from 0.
pub(crate) enum Only {
    Always,
    /// Not made at all, and reported as a success.
    Pretend,
    OneOf(u8, &'static [i32]),
    /// The argument's bits under `mask` are one of `values`.
    Masked {
        at: u8,
        mask: i32,
        values: &'static [i32],
    },
    Null(u8),
    Below(u8, i32),
    All(&'static [Only]),
    /// The first argument is the worker's own process id.
    ThisProcess,
    /// The first argument is a socket that leads to the broker.
    OnControl,
    NotOnControl,
}

/// Every entry has to give its reason, which is for whoever reads the table.
const fn allow(names: &'static str, reason: &'static str) -> Call {
    assert!(!reason.is_empty());
    Call {
        names,
        only: Only::Always,
    }
}

impl Call {
    const fn only(self, only: Only) -> Self {
        Self { only, ..self }
    }

    const fn only_bits(self, at: u8, mask: i32, values: &'static [i32]) -> Self {
        self.only(Only::Masked { at, mask, values })
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    #[test]
    fn every_listed_name_is_a_system_call() {
        let policies = Role::ALL.map(Policy::of).into_iter().chain([&INDEXER]);
        for call in policies.flat_map(|policy| policy.calls).copied().flatten() {
            for name in call.names.split_whitespace() {
                assert!(crate::is_call(name), "{name}");
            }
        }
    }
}
