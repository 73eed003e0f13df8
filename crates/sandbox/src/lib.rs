//! Landlock, seccomp and resource limits, from one table per role.
//!
//! The tables are in [`policy`]. A worker confines itself in two steps:
//!
//! 1. [`Policy::restrict_files`], before any thread starts: limits, capabilities and Landlock.
//! 2. [`Policy::restrict_calls`], before the first untrusted byte: seccomp on every thread.
//!
//! The broker runs a [`monitor`] on each filter, which learns the name of every refused call.

mod calls;
pub mod descriptors;
mod files;
mod limits;
pub mod monitor;
pub mod policy;

use std::os::fd::RawFd;
use std::path::PathBuf;

pub use calls::is_call;
pub use files::check_support;
pub use policy::Policy;

/// What one worker may reach beyond its role's table.
#[derive(Debug, Clone, Default)]
pub struct Grants {
    /// Files and folders to read, for roles that read content.
    pub content: Vec<PathBuf>,
    /// Folders that stay closed even where they lie inside a readable one.
    pub private: Vec<PathBuf>,
    /// A folder to write in.
    pub cache: Option<PathBuf>,
    /// More of them, for what scripts store.
    pub storage: Vec<PathBuf>,
    /// The sockets that lead to the broker.
    pub control: Vec<RawFd>,
    /// System calls that the player allowed, by name.
    pub extra_calls: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "this system cannot confine the game's workers ({0}); \
     --no-sandbox runs them without protection"
)]
pub struct Error(String);

impl Error {
    fn during<E: std::fmt::Display>(step: &str) -> impl Fn(E) -> Self {
        move |error| Self(format!("{step}: {error}"))
    }
}
