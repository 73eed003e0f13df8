//! The mounted files, read under a breadcrumb so that one which crashes the renderer is blamed.

use anyhow::Result;
use formats::bsp::Bsp;
use formats::vmt;
use runtime::Breadcrumb;
use tier::mounts::MountTable;
use vfs::{Bytes, Vfs};

/// Without its folder and its extension.
pub fn material_name(path: &str) -> &str {
    let name = path.strip_prefix("materials/").unwrap_or(path);
    name.strip_suffix(".vmt").unwrap_or(name)
}

pub struct Content {
    pub files: Vfs,
}

impl Content {
    pub fn new(mounts: &MountTable) -> Self {
        Self {
            files: Vfs::open(mounts).with_stand_ins(vgui::STAND_INS),
        }
    }

    pub fn read(&self, path: &str) -> Result<(Bytes, Breadcrumb)> {
        let file = self.files.file(path);
        runtime::read_in_hand(&file.ok_or_else(|| vfs::Error::NotFound(path.into()))?)
    }

    /// With its patches applied.
    pub fn material(&self, name: &str) -> Result<vmt::Material> {
        let path = format!("materials/{}.vmt", material_name(name));
        let _in_hand = (self.files.exists(&path).then(|| self.read(&path))).transpose()?;
        Ok(draw_list::built_in::choose(
            name,
            self.files.material(name),
        )?)
    }

    /// Takes a mounted name or an absolute path.
    pub fn open_map(&self, name: &str) -> Result<(Bsp, Breadcrumb)> {
        let crumb = runtime::map_in_hand(&self.files, name)?;
        Ok((self.files.open_map(name)?, crumb))
    }
}
