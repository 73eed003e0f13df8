//! Convars, keys, folders, the mount table and the clock: what every process agrees on.

#![forbid(unsafe_code)]

pub mod clock;
pub mod convars;
pub mod folders;
pub mod keys;
pub mod mounts;
pub mod privilege;
mod raw_paths;
pub mod text;
