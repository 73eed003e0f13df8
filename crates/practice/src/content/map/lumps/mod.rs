//! Writes the compiled map as a version 20 `.bsp`.

mod leaves;
mod props;
mod scenery;
mod surfaces;

use collision::Bounds;
use formats::bsp::{self, Lump, LumpEntry};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::faces::Face;
use super::light::Light;
use super::terrain::Patch;
use super::tree::Tree;
use super::{Design, entities};
use crate::content::blob::Blob;
use crate::content::models::Model;

const VERSION: u32 = 20;

pub struct Compiled<'a> {
    pub air: Bounds,
    /// It has the hills, the pool and the cubemap.
    pub is_yard: bool,
    /// For each cluster, whether it sees each.
    pub visibility: &'a [Vec<bool>],
    pub design: &'a Design,
    pub models: &'a [Model],
    pub tree: &'a Tree,
    pub patches: &'a [Patch],
    pub faces: &'a [Face],
    pub light: &'a Light,
}

struct Writer<'a> {
    file: &'a mut Blob,
    header: &'a mut bsp::Header,
}

impl Writer<'_> {
    fn lump<T: IntoBytes + Immutable>(&mut self, lump: Lump, records: &[T]) {
        let revised = matches!(
            lump,
            Lump::Faces | Lump::Lighting | Lump::Leaves | Lump::AmbientLighting
        );
        self.header.lumps[lump as usize] = LumpEntry {
            offset: (self.file.push(records).0 as u32).into(),
            length: (size_of_val(records) as u32).into(),
            version: u32::from(revised).into(),
            unpacked_length: 0.into(),
        };
    }
}

pub fn write(map: &Compiled) -> Vec<u8> {
    let mut file = Blob::default();
    file.record(|file, _, header: &mut bsp::Header| {
        (header.signature, header.version) = (bsp::SIGNATURE, VERSION.into());
        let out = &mut Writer { file, header };
        let mut shared = surfaces::Shared::default();
        out.lump(
            Lump::Entities,
            entities::text(map.design, map.air).as_bytes(),
        );
        out.lump(Lump::WorldLights, &entities::world_lights(map.design));
        surfaces::write_faces(map, &mut shared, out);
        surfaces::write_terrain(map, out);
        surfaces::write_brushes(map, &mut shared, out);
        leaves::write(map, &mut shared, out);
        props::write(map, out);
        if map.is_yard {
            scenery::write(map, &mut shared, out);
        }
        shared.write(out);
    });
    file.0
}

/// What a map is like when its author has not run vis.
pub fn without_vis(mut file: Vec<u8>) -> Vec<u8> {
    if let Ok((header, _)) = bsp::Header::mut_from_prefix(&mut file) {
        header.lumps[Lump::Visibility as usize].length = 0.into();
    }
    file
}
