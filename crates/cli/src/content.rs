//! Gathers the content that a command works with.

use std::path::Path;

use anyhow::{Context, Result};
use tier::folders::Folders;
use tier::mounts::MountTable;

use crate::arguments::Flags;

/// What the flags and the configuration name, over the generated content if `built_in`.
pub fn plan(flags: &Flags, commands: &[Vec<String>], built_in: bool) -> Result<MountTable> {
    let folders = Folders::locate(flags.home.as_deref())?;
    let given = commands
        .iter()
        .rev()
        .find_map(|words| match words.as_slice() {
            [name, value] if name == "game_path" => Some(value.clone()),
            _ => None,
        });
    let install = given.or_else(|| broker::saved_value(&folders.config, "game_path"));
    let index_cache = folders.index_cache();
    if built_in {
        folders.create()?;
    }
    let built_in = built_in.then(|| {
        std::fs::create_dir_all(&index_cache)?;
        practice::content::install(&folders.cache)
    });
    Ok(vfs::plan(&vfs::Sources {
        games: flags.games.clone(),
        addons: flags.addons.clone(),
        configured_install: install.filter(|path| !path.is_empty()).map(Into::into),
        user_home: std::env::home_dir(),
        built_in: built_in
            .transpose()
            .context("writing the built-in content")?,
        index_cache: Some(index_cache),
    })?)
}

/// Generates a built-in map that is made only on demand, if this is one.
pub fn provide_map(name: &str, flags: &Flags) -> Result<()> {
    if practice::content::TOWN_NAMES.contains(&name) {
        let folders = Folders::locate(flags.home.as_deref())?;
        practice::content::install_town(&folders.cache).context("writing the built-in town")?;
    }
    Ok(())
}

pub fn log(table: &MountTable) {
    for mount in &table.mounts {
        tracing::info!("content: {}", mount.path.display());
    }
    for warning in &table.warnings {
        tracing::warn!("{warning}");
    }
}

/// The name by which workers open a map. A file becomes readable to them, by its absolute path.
pub fn admit_map(name: &str, table: &mut MountTable) -> String {
    let looks_like_path = name.contains('/') || name.to_lowercase().ends_with(".bsp");
    match Path::new(name).canonicalize() {
        Ok(path) if looks_like_path && path.is_file() => {
            let name = path.to_string_lossy().into_owned();
            table.roots.push(path);
            name
        }
        _ => name.to_owned(),
    }
}
