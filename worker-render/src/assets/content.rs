//! The mounted files, read under a breadcrumb so that one which crashes the renderer is blamed.

use anyhow::Result;
use cache::{Cache, Key, Kind};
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
    /// An earlier renderer wrote it, so what it gives is checked like a stranger's file.
    pub cache: Cache,
}

impl Content {
    pub fn new(mounts: &MountTable) -> Self {
        Self {
            files: Vfs::open(mounts).with_stand_ins(vgui::STAND_INS),
            cache: Cache::default(),
        }
    }

    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache, ..self }
    }

    /// For what is made from these files, present or not, and from `settings`.
    pub fn key(
        &self,
        kind: Kind,
        paths: impl IntoIterator<Item = impl AsRef<str>>,
        settings: &[u8],
    ) -> Key {
        let files = (paths.into_iter()).map(|it| self.files.read(it.as_ref()).unwrap_or_default());
        Key::new(kind, files.chain([Bytes::copy_from_slice(settings)]))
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
