//! Source's file formats: bytes in, values out.

#![forbid(unsafe_code)]

pub mod bsp;
mod compression;
mod cursor;
mod error;
pub mod gma;
pub mod json;
pub mod keyvalues;
mod manifest;
pub mod mdl;
mod offsets;
pub mod pcf;
pub mod phy;
pub mod picture;
pub mod properties;
pub mod reader;
pub mod sound;
pub mod surfaces;
pub mod text;
pub mod vhv;
pub mod vmt;
pub mod vpk;
pub mod vtf;
pub mod vtx;
pub mod vvd;

pub use bytes::Bytes;
pub use compression::unpack_script_data;
pub use error::{Error, Result};
