//! The game's file system: folders and archives, searched in order as one tree.
//!
//! The launcher calls [`plan`], which reads no stranger's data, and hands the table to workers.
//! Each of them calls [`Vfs::open`] on it. [`refresh_cache`] makes that faster.
//! [`Vfs::remount`] follows what a server adds later.

mod archive;
mod assets;
mod cache;
mod error;
mod folder;
mod index;
mod late;
mod layer;
mod mapping;
mod path;
mod plan;
mod search;

pub use cache::{CacheReport, refresh_cache};
pub use error::{Error, Result};
pub use formats::Bytes;
pub use layer::{File, Generator};
pub use mapping::read_file;
pub use path::{matches, normalize};
pub use plan::{Sources, plan};
pub use search::{Listing, Search, Vfs};
