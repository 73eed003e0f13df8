//! The `file` library: finding and opening files, and changing those in `data/`.
//!
//! Most natives take a path and then a path id, where `false` is the engine's own settings folder.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::time::UNIX_EPOCH;

use shm_protocol::setup::Storage;
use tier::mounts::MountKind;
use vfs::Listing;

use super::Library;
use crate::store::{Handle, Store};
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.file_about", about),
    ("engine.file_find", find),
    ("engine.file_open", open),
    ("engine.file_create_folder", |call| change(call, Store::create_folder)),
    ("engine.file_delete", |call| change(call, Store::delete)),
    ("engine.file_rename", rename),
    ("engine.file_read", read),
    ("engine.file_write", write),
    ("engine.file_extent", extent),
    ("engine.file_seek", seek),
    ("engine.file_flush", flush),
    ("engine.file_close", close),
];

/// Well short of the descriptors that a worker may have.
const OPEN_LIMIT: usize = 512;
/// These can hold passwords, or other servers' data.
const SECRET_EXTENSIONS: [&str; 4] = [".cfg", ".db", ".dmp", ".mdmp"];
const LINE_LIMIT: u64 = 8191;

trait Source: BufRead + Seek {}
impl<T: BufRead + Seek> Source for T {}

#[derive(Clone, Copy)]
enum Folder {
    Data,
    Settings,
}

enum Open {
    Reading { source: Box<dyn Source>, size: u64 },
    Writing(Folder),
}

#[derive(Default)]
pub(crate) struct Files {
    /// By [`Folder`].
    stores: Option<[Store; 2]>,
    open: BTreeMap<Handle, Open>,
    opened: u32,
}

impl Files {
    pub fn new(storage: Option<Storage>) -> Self {
        Self {
            stores: storage.map(|it| [it.data, it.settings].map(Store::new)),
            ..Self::default()
        }
    }
}

/// Where a path and a path id lead.
enum Place {
    Stored(Folder, String),
    Lua(String),
    Mounted(String, String),
}

/// `None` for a path that leaves its tree.
fn places(call: &Call<'_>) -> Outcome<Option<Vec<Place>>> {
    let Some(path) = vfs::normalize(&call.text(1)?).map(String::from) else {
        return Ok(None);
    };
    if !call.is_true(2) {
        return Ok(Some(vec![Place::Stored(Folder::Settings, path)]));
    }
    let id = call.text(2)?.to_uppercase();
    let (id, path) = match id.as_str() {
        "DATA" => return Ok(Some(vec![Place::Stored(Folder::Data, path)])),
        "LUA" | "LCL" => return Ok(Some(vec![Place::Lua(path)])),
        "GARRYSMOD" | "MOD_WRITE" | "GAME_WRITE" | "DEFAULT_WRITE_PATH" => ("MOD", &*path),
        "BASE_PATH" if let Some(inside) = path.strip_prefix("garrysmod/") => ("MOD", inside),
        id => (id, &*path),
    };
    let in_data = path
        .strip_prefix("data/")
        .or((path == "data").then_some(""));
    let in_data = in_data.filter(|_| ["GAME", "MOD"].contains(&id));
    let in_data = in_data.map(|path| Place::Stored(Folder::Data, path.to_owned()));
    let mounted = Place::Mounted(id.to_owned(), path.to_owned());
    Ok(Some(in_data.into_iter().chain([mounted]).collect()))
}

fn store<'a>(call: &'a mut Call<'_>, folder: Folder) -> Option<&'a mut Store> {
    let store = &mut call.host.disk.stores.as_mut()?[folder as usize];
    store.quota = (call.game.convars.number("lua_data_quota_mb") as u64) << 20;
    Some(store)
}

fn modified(place: &std::path::Path) -> f64 {
    let time = place.metadata().and_then(|about| about.modified()).ok();
    let age = time.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    age.map_or(1.0, |age| age.as_secs() as f64)
}

/// Returns whether it is a folder, its size and its time; nothing if there is no such thing.
fn about(call: &mut Call<'_>) -> Outcome {
    let mut places = places(call)?.into_iter().flatten();
    let found = places.find_map(|place| match place {
        Place::Stored(folder, path) => {
            let place = store(call, folder)?.place(&path);
            let about = place.metadata().ok()?;
            let size = if about.is_dir() { 0 } else { about.len() };
            Some((about.is_dir(), size, modified(&place)))
        }
        Place::Lua(path) => match call.host.files.read(&path, &call.game.server_lua) {
            Ok(source) => Some((false, source.len() as u64, 1.0)),
            Err(_) => {
                (call.host.files.tree.below(&format!("{path}/")).next()).map(|_| (true, 0, 1.0))
            }
        },
        Place::Mounted(id, path) => {
            let search = call.host.files.vfs.path_id(&id);
            let Some(file) = search.file(&path) else {
                return search.is_folder(&path).then_some((true, 0, 1.0));
            };
            let time = match file.mount().kind {
                MountKind::Folder => modified(&file.mount().path.join(&path)),
                MountKind::Vpk | MountKind::Gma => 1.0,
            };
            Some((false, file.size(), time))
        }
    });
    found.map_or(Ok(()), |(is_folder, size, time)| {
        call.push_bool(is_folder)?;
        call.push_number(size as f64)?;
        call.push_number(time)
    })
}

/// Returns the files' names and the folders', each sorted and with a slash after every name.
fn find(call: &mut Call<'_>) -> Outcome {
    let Some(places) = places(call)? else {
        return Ok(());
    };
    let mut all = Listing::default();
    for place in places {
        let found = match place {
            Place::Stored(folder, pattern) => {
                store(call, folder).map_or_else(Listing::default, |it| it.find(&pattern))
            }
            Place::Lua(pattern) => call.host.files.tree.find(&pattern),
            Place::Mounted(id, pattern) => call.host.files.vfs.path_id(&id).find(&pattern),
        };
        all.files.extend(found.files);
        all.folders.extend(found.folders);
    }
    [all.files, all.folders]
        .into_iter()
        .try_for_each(|mut names| {
            names.sort();
            names.dedup();
            call.push_text(&String::from_iter(names.into_iter().map(|name| name + "/")))
        })
}

fn open_to_read(call: &mut Call<'_>, place: Place) -> Option<Open> {
    let bytes = match place {
        Place::Stored(folder, path) => {
            let file = std::fs::File::open(store(call, folder)?.place(&path)).ok()?;
            let size = file.metadata().ok().filter(|it| it.is_file())?.len();
            let source = Box::new(BufReader::new(file));
            return Some(Open::Reading { source, size });
        }
        Place::Lua(path) => call.host.files.read(&path, &call.game.server_lua).ok()?,
        Place::Mounted(_, path) if SECRET_EXTENSIONS.iter().any(|it| path.ends_with(it)) => {
            return None;
        }
        Place::Mounted(id, path) => call.host.files.vfs.path_id(&id).read(&path).ok()?,
    };
    Some(Open::Reading {
        size: bytes.len() as u64,
        source: Box::new(Cursor::new(bytes)),
    })
}

/// `(path, id, "r" | "w" | "a")`: returns a handle, or nothing.
fn open(call: &mut Call<'_>) -> Outcome {
    if call.host.disk.open.len() >= OPEN_LIMIT {
        return Err("scripts have too many files open".to_owned());
    }
    call.host.disk.opened = call.host.disk.opened.wrapping_add(1);
    let (handle, mode) = (Handle(call.host.disk.opened), call.bytes(3)?);
    let mut places = places(call)?.into_iter().flatten();
    let opened = places.find_map(|place| match (mode, place) {
        (b"r", place) => open_to_read(call, place),
        (_, Place::Stored(folder, path)) => {
            store(call, folder)?
                .open(handle, &path, mode == b"a")
                .ok()?;
            Some(Open::Writing(folder))
        }
        _ => None,
    });
    opened.map_or(Ok(()), |opened| {
        call.host.disk.open.insert(handle, opened);
        call.push_number(handle.0)
    })
}

/// Returns whether it was done.
fn change(call: &mut Call<'_>, act: impl Fn(&mut Store, &str) -> io::Result<()>) -> Outcome {
    let is_done = match places(call)?.as_deref() {
        Some([Place::Stored(folder, path)]) => {
            store(call, *folder).is_some_and(|store| act(store, path).is_ok())
        }
        _ => false,
    };
    call.push_bool(is_done)
}

/// `(path, id, new path)`.
fn rename(call: &mut Call<'_>) -> Outcome {
    let to = vfs::normalize(&call.text(3)?).map(String::from);
    change(call, |store, from| {
        store.rename(from, to.as_deref().unwrap_or_default())
    })
}

fn handle(call: &Call<'_>) -> Outcome<Handle> {
    Ok(Handle(call.number(1)? as u32))
}

/// Acts on the first argument's file, if it is open for writing.
fn writing<T>(call: &mut Call<'_>, act: impl FnOnce(&mut Store, Handle) -> T) -> Option<T> {
    let handle = handle(call).ok()?;
    match *call.host.disk.open.get(&handle)? {
        Open::Writing(folder) => Some(act(store(call, folder)?, handle)),
        Open::Reading { .. } => None,
    }
}

fn reading<'a>(call: &'a mut Call<'_>) -> Option<(&'a mut Box<dyn Source>, u64)> {
    let handle = handle(call).ok()?;
    match call.host.disk.open.get_mut(&handle)? {
        Open::Reading { source, size } => Some((source, *size)),
        Open::Writing(_) => None,
    }
}

/// `(handle, length)`, or a line without the length. Returns nothing at the end.
fn read(call: &mut Call<'_>) -> Outcome {
    let room = (call.game.convars.number("lua_memory_limit_mb") as u64) << 20;
    let length = call.is_true(2).then(|| call.number(2)).transpose()?;
    let mut bytes = Vec::new();
    let _ = reading(call).map(|(source, _)| match length {
        Some(length) => (source.take(room.min(length as u64))).read_to_end(&mut bytes),
        None => source.take(LINE_LIMIT).read_until(b'\n', &mut bytes),
    });
    match bytes.is_empty() {
        true => Ok(()),
        false => call.push_bytes(&bytes),
    }
}

fn write(call: &mut Call<'_>) -> Outcome {
    let bytes = call.bytes(2)?;
    writing(call, |store, handle| drop(store.write(handle, bytes)));
    Ok(())
}

/// Returns the position, the size, and whether it is open for reading.
fn extent(call: &mut Call<'_>) -> Outcome {
    let read = reading(call).and_then(|(it, size)| Some([it.stream_position().ok()?, size]));
    let found = read.or_else(|| writing(call, |store, handle| store.extent(handle))?);
    (found.unwrap_or_default().into_iter()).try_for_each(|it| call.push_number(it as f64))?;
    call.push_bool(read.is_some())
}

fn seek(call: &mut Call<'_>) -> Outcome {
    let position = call.number(2)? as u64;
    let _ = reading(call).map(|(source, size)| source.seek(SeekFrom::Start(position.min(size))));
    writing(call, |store, handle| drop(store.seek(handle, position)));
    Ok(())
}

fn flush(call: &mut Call<'_>) -> Outcome {
    writing(call, |store, handle| drop(store.flush(handle)));
    Ok(())
}

/// Returns whether all that was written is in the file.
fn close(call: &mut Call<'_>) -> Outcome {
    let is_whole = writing(call, Store::close).unwrap_or(false);
    call.host.disk.open.remove(&handle(call)?);
    call.push_bool(is_whole)
}
