//! Decals by the names of their groups, such as `Scorch`, from the game's scripts and from Lua.

use std::collections::BTreeMap;
use std::sync::Arc;

use formats::keyvalues::KeyValues;
use glam::Vec3;
use shm_protocol::effects::{Decal, NAME_LIMIT};
use vfs::Vfs;

use super::material_name;
use crate::Game;

const SCRIPTS: [&str; 2] = ["scripts/decals_subrect.txt", "scripts/decals/gmod.txt"];
/// Says which group marks each kind of surface.
const TRANSLATIONS: &str = "TranslationData";
const ADDED_LIMIT: usize = 1024;

/// Names are in lower case.
#[derive(Debug, Default)]
pub(super) struct Groups {
    is_read: bool,
    materials: BTreeMap<String, Vec<Arc<str>>>,
    by_surface: BTreeMap<u8, String>,
    added: usize,
}

impl Groups {
    fn read(&mut self, vfs: &Vfs) -> &mut Self {
        if std::mem::replace(&mut self.is_read, true) {
            return self;
        }
        let files = SCRIPTS.iter().filter_map(|path| vfs.read(path).ok());
        for file in files.filter_map(|bytes| KeyValues::parse(&bytes).ok()) {
            for (letter, group) in file.block(TRANSLATIONS).iter().flat_map(|it| it.pairs()) {
                let letter = letter.bytes().next().unwrap_or_default();
                (self.by_surface).insert(letter.to_ascii_uppercase(), group.to_owned());
            }
            for (group, block) in file.blocks() {
                let names = block.pairs().map(|(path, _)| material_name(path));
                let present = names.filter(|name| vfs.exists(&format!("materials/{name}.vmt")));
                (self
                    .materials
                    .entry(group.to_ascii_lowercase())
                    .or_default())
                .extend(present);
            }
        }
        self
    }
}

/// Our own picture for a group whose materials are not installed.
fn stand_in(group: &str) -> Option<&'static str> {
    Some(match group {
        _ if group.contains("blood") || group.contains("flesh") => "practice/blood",
        _ if group.contains("scorch") => "practice/scorch",
        _ if group.starts_with("impact.") || group.ends_with("shot") => "practice/bullet_hole",
        _ => return None,
    })
}

impl Game {
    pub fn add_decal_material(&mut self, group: &str, material: &str) {
        let groups = &mut self.fleeting.decals;
        if groups.added < ADDED_LIMIT && group.len().max(material.len()) <= NAME_LIMIT {
            groups.added += 1;
            let known = groups.materials.entry(group.to_ascii_lowercase());
            known.or_default().push(material_name(material));
        }
    }

    /// Any one of a group's materials.
    pub fn decal_material(&mut self, group: &str) -> Option<Arc<str>> {
        let group = group.to_ascii_lowercase();
        let groups = self.fleeting.decals.read(self.models.vfs());
        let known = groups.materials.get(&group).into_iter().flatten();
        let chosen = self.fleeting.random.choice(known.collect::<Vec<_>>());
        chosen.cloned().or_else(|| Some(stand_in(&group)?.into()))
    }

    pub fn paint_decal(&mut self, group: &str, origin: Vec3) {
        if let Some(material) = self.decal_material(group) {
            self.scene.effects.add_decal(Decal {
                material,
                origin,
                scale: 1.0,
            });
        }
    }

    /// The mark of a bullet on a surface with this letter for its game material.
    pub(super) fn paint_impact(&mut self, letter: u8, origin: Vec3) {
        let groups = self.fleeting.decals.read(self.models.vfs());
        let group = groups.by_surface.get(&letter).cloned();
        self.paint_decal(group.as_deref().unwrap_or("Impact.Concrete"), origin);
    }
}
