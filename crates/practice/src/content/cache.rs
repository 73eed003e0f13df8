//! Keeps one complete copy of the generated files on disk.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{File, MAP_PATH};

/// Returns `folder/version`. If that lacks the map, it is made anew and other versions are removed.
pub fn install(
    folder: &Path,
    version: &str,
    generate: impl FnOnce() -> io::Result<Vec<File>>,
) -> io::Result<PathBuf> {
    let game = folder.join(version);
    let is_installed = || game.join(MAP_PATH).is_file();
    if is_installed() {
        return Ok(game);
    }
    fs::create_dir_all(folder)?;
    let lock = fs::File::create(folder.join("lock"))?;
    lock.lock()?;
    if is_installed() {
        return Ok(game);
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        }
    }
    // The folder gets its name last, so that nobody sees half of it.
    let staging = folder.join("incomplete");
    for (path, bytes) in generate()? {
        write(&staging.join(path), &bytes)?;
    }
    fs::rename(staging, &game)?;
    Ok(game)
}

/// Adds files to what [`install`] returned, unless the `last` of them is there.
pub fn add(game: &Path, last: &str, generate: fn() -> io::Result<Vec<File>>) -> io::Result<()> {
    let lock = fs::File::create(game.with_file_name("lock"))?;
    lock.lock()?;
    if game.join(last).is_file() {
        return Ok(());
    }
    let staged = game.with_file_name("incomplete.file");
    for (path, bytes) in generate()? {
        let path = game.join(path);
        write(&staged, &bytes)?;
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::rename(&staged, path)?;
    }
    Ok(())
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = fs::File::create(path)?;
    file.write_all(bytes)?;
    file.sync_data()
}
