//! The mounts that a server brought, as of one version of the table.

use std::sync::Arc;

use tier::mounts::{Mount, MountTable};

use crate::index::Key;
use crate::layer::{File, Layer};

#[derive(Default)]
pub(crate) struct Late {
    pub version: u32,
    map: Option<Arc<Layer>>,
    /// As the table lists them, with `None` for one that did not open.
    addons: Vec<(Mount, Option<Arc<Layer>>)>,
    downloads: Option<Arc<Layer>>,
}

impl Late {
    /// Addons never change and stay open. The two folders are listed afresh.
    pub fn follow(&self, table: &MountTable) -> Self {
        let indexes = table.late_index_cache();
        let open = |mount: &Mount| {
            let opened = Layer::open(mount, indexes.as_deref(), Arc::default());
            opened
                .map_err(|error| tracing::warn!("not mounted: {error}"))
                .ok()
        };
        let addon = |(at, mount): (usize, &Mount)| match self.addons.get(at) {
            Some(known) if known.0 == *mount => known.clone(),
            _ => (mount.clone(), open(mount)),
        };
        Self {
            version: table.version,
            map: table.late.map.as_ref().and_then(open),
            addons: table.late.addons.iter().enumerate().map(addon).collect(),
            downloads: table.late.downloads.as_ref().and_then(open),
        }
    }

    /// In the order in which they follow the player's own mounts.
    pub fn layers(&self) -> impl Iterator<Item = &Arc<Layer>> {
        let addons = self.addons.iter().flat_map(|(_, layer)| layer);
        addons.chain(&self.downloads).chain(&self.map)
    }

    pub fn map_file(&self, path_id: &str, key: Key<'_>) -> Option<File> {
        let layer = self.map.as_ref().filter(|it| it.answers_to(path_id))?;
        layer.find(key).filter(|_| key.path.starts_with("maps/"))
    }

    pub fn copies(&self, key: Key<'_>) -> Vec<(usize, File)> {
        let addons = self.addons.iter().enumerate();
        let found = addons.filter_map(|(at, (_, layer))| Some((at, layer.as_ref()?.find(key)?)));
        found.collect()
    }
}
