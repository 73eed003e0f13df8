//! One file's way from the web server or the netchannel into the store.

use std::io;

use sha2::{Digest, Sha256};
use shm_protocol::control::clip;
use shm_protocol::download::{ContentPath, DownloadOrder, DownloadReport, FileId, Job};
use shm_protocol::setup::Role;

use super::level::{File, Source, State};
use super::progress::amount;
use super::store;
use crate::main_loop::Broker;

/// A file from the netchannel is held in memory.
const PARTS_LIMIT: u64 = 256 << 20;

const SPENT: &str = "this server has sent all that cl_download_server_mb allows";
const TOO_LARGE: &str = "it is over what cl_download_file_mb and cl_download_server_mb leave";

/// What a file costs besides its bytes. Empty files and their folders use up a disk too.
fn overhead(path: &ContentPath) -> u64 {
    store::BLOCK * path.as_str().split('/').count() as u64
}

fn staged_name(path: &ContentPath) -> String {
    store::hex(&Sha256::digest(path.as_str())[..16])
}

impl Broker {
    pub fn megabytes(&self, convar: &str) -> u64 {
        (self.console.variables.number(convar) as u64) << 20
    }

    /// The most that this file may have. `None` if there is no room even for an empty one.
    fn size_limit(&self, id: FileId) -> Option<u64> {
        let path = &self.downloads.level.as_ref()?.files.get(&id)?.path;
        let total = self.megabytes("cl_download_server_mb");
        let left = total.checked_sub(self.downloads.stored_bytes + overhead(path))?;
        Some(self.megabytes("cl_download_file_mb").min(left))
    }

    fn file_in(&mut self, id: FileId, state: State) -> Option<&mut File> {
        self.downloads.level.as_mut()?.file_in(id, state)
    }

    /// Trims the store, once in a session that adds to it.
    pub(super) fn make_room(&mut self) {
        if !std::mem::replace(&mut self.downloads.has_made_room, true) {
            let (store, staging) = (self.downloads.store.clone(), self.launch.folders.staging());
            let limit = self.megabytes("cl_download_cache_mb");
            let pruner = std::thread::Builder::new().name("pruning".into());
            let _ = pruner.spawn(move || store::prune(&store, &staging, limit));
        }
    }

    pub(super) fn get(&mut self, id: FileId, source: Source) {
        self.make_room();
        let Some(limit) = self.size_limit(id) else {
            return self.fail(id, source, SPENT);
        };
        let server = self.session.server_address();
        let (Some(level), Some(server)) = (&self.downloads.level, server) else {
            return;
        };
        let (offer, path) = (&level.offer, level.files[&id].path.clone());
        match source {
            Source::Web => {
                let job = Job {
                    id,
                    url: clip(offer.url.clone()),
                    staged: staged_name(&path),
                    path,
                    limit,
                    server,
                };
                self.order(Role::Fetch, DownloadOrder::Get(job));
            }
            Source::Server => {
                self.order(Role::Net, DownloadOrder::Ask(offer.level, id));
                self.downloads.parts = Vec::new();
            }
        }
    }

    pub(super) fn on_transfer(&mut self, source: Source, report: DownloadReport) {
        let arriving = State::Arriving(source);
        match report {
            DownloadReport::Progress {
                id,
                bytes,
                size,
                fresh,
            } if let Some(file) = self.file_in(id, arriving) => {
                (file.bytes, file.size) = (bytes, size);
                self.downloads.meter.add(fresh);
            }
            DownloadReport::Part(id, bytes)
                if source == Source::Server && self.file_in(id, arriving).is_some() =>
            {
                let size = (self.downloads.parts.len() + bytes.len()) as u64;
                match size <= PARTS_LIMIT && Some(size) <= self.size_limit(id) {
                    true => self.downloads.parts.extend(bytes),
                    false => self.fail(id, source, TOO_LARGE),
                }
            }
            DownloadReport::Arrived(id) if let Some(file) = self.file_in(id, arriving) => {
                file.state = State::Storing(source);
                let path = file.path.clone();
                self.count_silence(id, source, false);
                self.store_file(id, source, &path);
            }
            DownloadReport::Failed {
                id,
                reason,
                host_is_down,
            } if self.file_in(id, arriving).is_some() => {
                self.fail(id, source, &clip(reason));
                self.count_silence(id, source, host_is_down);
            }
            _ => {}
        }
    }

    fn count_silence(&mut self, id: FileId, source: Source, is_silent: bool) {
        match &mut self.downloads.level {
            Some(level) if is_silent => level.unanswered(id, source, self.workers.clock.now()),
            Some(level) => level.answered(id, source),
            None => {}
        }
    }

    fn store_file(&mut self, id: FileId, source: Source, path: &ContentPath) {
        let (limit, staged) = (
            self.size_limit(id),
            self.staging_folder().join(staged_name(path)),
        );
        let downloads = &mut self.downloads;
        let (store, place) = (
            downloads.store.clone(),
            downloads.mount_for(id).path.join(path.key()),
        );
        let (parts, size) = match source {
            Source::Web => (
                Vec::new(),
                staged.symlink_metadata().map_or(0, |it| it.len()),
            ),
            Source::Server => {
                let parts = std::mem::take(&mut downloads.parts);
                let size = parts.len() as u64;
                (parts, size)
            }
        };
        // Charged now, or a server could outrun the store's thread.
        let fits = Some(size) <= limit;
        if fits {
            downloads.stored_bytes += size + overhead(path);
        }
        downloads.has_news = true;
        let keep = move || match source {
            _ if !fits => {
                let _ = std::fs::remove_file(&staged);
                Err(io::Error::other(TOO_LARGE))
            }
            Source::Web => {
                let file = store::open_plain(&staged)?;
                std::fs::remove_file(&staged)?;
                store::keep(&store, file, &place, size)
            }
            Source::Server => store::keep(&store, parts.as_slice(), &place, size),
        };
        let added = downloads.file_errands.add(move || (id, source, keep()));
        if let Err(error) = added {
            self.on_file_stored(id, source, Err(error));
        }
    }

    pub(super) fn on_file_stored(&mut self, id: FileId, source: Source, size: io::Result<u64>) {
        let Some(file) = self.file_in(id, State::Storing(source)) else {
            return;
        };
        let size = match size {
            Ok(size) => size,
            Err(error) => {
                let store = self.downloads.store.display();
                return self.fail(id, source, &format!("cannot store it in {store}: {error}"));
            }
        };
        // The others can be thousands, and are only counted.
        if file.is_needed {
            tracing::info!("downloaded {} ({}) from {source}", file.path, amount(size));
        }
        let downloads = &mut self.downloads;
        (downloads.level.iter_mut()).for_each(|level| level.stored(id, source, size));
        downloads.note_new_files();
        downloads.has_news = true;
    }

    fn fail(&mut self, id: FileId, source: Source, reason: &str) {
        let level = self.downloads.level.as_mut();
        if let Some(file) = level.and_then(|level| level.files.get_mut(&id)) {
            tracing::warn!("cannot download {} from {source}: {reason}", file.path);
            (file.bytes, file.size) = (0, 0);
            file.state = source.fallback();
        }
        self.downloads.has_news = true;
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::Web => "the web server",
            Self::Server => "the game server",
        })
    }
}
