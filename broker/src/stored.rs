//! Reads and writes the broker's own small files.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::NamedTempFile;

pub const TEXT_LIMIT: u64 = 4 << 20;

/// A temporary file beside `path`, which `persist` can put in its place.
pub fn draft(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    tempfile::Builder::new()
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(folder)
}

/// Replaces a file in one step, so that a crash leaves the old content or the new.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    // A pipe or a device such as /dev/stdout must be written, not replaced.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return std::fs::write(path, content);
    }
    // A configuration that is a link into a dotfiles folder stays one.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut file = draft(&path)?;
    file.write_all(content)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}

/// Renames a JSON file that cannot be understood, so that it is not overwritten.
pub fn set_aside(path: &Path, error: &io::Error) {
    let aside = (1..)
        .map(|number| path.with_extension(format!("unread-{number}.json")))
        .find(|aside| !aside.exists())
        .unwrap_or_default();
    let _ = std::fs::rename(path, &aside);
    let (path, aside) = (path.display(), aside.display());
    tracing::warn!("cannot read {path} ({error}); it is kept as {aside}");
}

/// Text as editors save it: UTF-8 or UTF-16 with any line ending. Other bytes read as Latin-1.
pub fn read_text(path: &Path) -> io::Result<String> {
    read_text_up_to(path, TEXT_LIMIT)
}

pub fn read_text_up_to(path: &Path, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(format!("it is over {} MiB", limit >> 20)));
    }
    let utf16 = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = units.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    let text = match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => str::from_utf8(rest).map_or_else(
            |_| rest.iter().copied().map(char::from).collect(),
            str::to_owned,
        ),
    };
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
