//! Brings what a server's level needs, and mounts it while the game runs.

mod archives;
mod level;
mod progress;
mod store;
#[cfg(test)]
mod tests;
mod transfers;
mod workshop;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use shm_protocol::control::Order;
use shm_protocol::download::{
    ContentPath, DownloadOrder, DownloadReport, FileId, Findings, MapState, PATHS_PER_MESSAGE,
};
use shm_protocol::setup::{Mode, Role};
use tier::folders::Folders;
use tier::mounts::{Mount, MountChange, MountKind, Provenance};

use crate::main_loop::Broker;
use level::{Conditions, Level, Source, State, Step};
pub use progress::Progress;
use progress::{Meter, Shown};
use store::Errands;
use workshop::{ITEM_LIMIT, Item};

/// Workers look again for all that they miss each time that the mounts change.
const MOUNT_INTERVAL: Duration = Duration::from_millis(500);

/// All of one session's downloads.
#[derive(Default)]
pub struct Downloads {
    store: PathBuf,
    /// The name of this server's folders.
    server: String,
    level: Option<Level>,
    items: BTreeMap<u64, Item>,
    /// The Workshop items of the level being listed.
    listed_items: Vec<u64>,
    /// The file that is coming over the netchannel.
    parts: Vec<u8>,
    file_errands: Errands<(FileId, Source, io::Result<u64>)>,
    addon_errands: Errands<(u64, anyhow::Result<Mount>)>,
    archives: archives::Archives,
    has_made_room: bool,
    /// Whether a script has made a web request, which keeps fetch running.
    serves_scripts: bool,
    stored_bytes: u64,
    unannounced: Vec<MountChange>,
    announced_at: Option<Instant>,
    has_news: bool,
    meter: Meter,
    shown: Shown,
}

impl Downloads {
    pub fn new(store: PathBuf) -> Self {
        Self {
            store,
            ..Self::default()
        }
    }

    fn mount(&self, folder: &str) -> Mount {
        Mount {
            kind: MountKind::Folder,
            path: self.store.join("servers").join(&self.server).join(folder),
            path_ids: vec!["GAME".into(), "DOWNLOAD".into()],
            provenance: Provenance::Download,
        }
    }

    /// Each version of a map has its own folder, so that an old one never hides the right one.
    fn mount_for(&self, id: FileId) -> Mount {
        match self.level.as_ref().filter(|_| id == FileId::MAP) {
            Some(level) => self.mount(&store::hex(&level.offer.map_md5)),
            None => self.mount("files"),
        }
    }

    /// Whether a level was entered without the server's map.
    pub fn lacks_map(&self) -> bool {
        self.level.as_ref().is_some_and(|level| !level.has_map())
    }

    fn note_new_files(&mut self) {
        let change = MountChange::Downloads(self.mount("files"));
        if !self.unannounced.contains(&change) {
            self.unannounced.push(change);
        }
    }
}

/// Creates the store, which must be there when the first worker confines itself.
pub fn open_store(folders: &Folders) -> io::Result<PathBuf> {
    let store = folders.store().join(store::VERSION);
    std::fs::create_dir_all(&store)?;
    store.canonicalize()
}

impl Broker {
    /// For a new session: nothing of the last server's stays mounted.
    pub fn reset_downloads(&mut self) {
        let before = std::mem::take(&mut self.downloads);
        self.downloads = Downloads {
            server: self.session.quarantine_scope().replace(':', "_"),
            shown: before.shown.for_next_session(),
            ..Downloads::new(before.store)
        };
        self.workers.stop(Role::Fetch);
        self.steam.end_session();
        if self.launch.mounts.late != Default::default() {
            self.change_mounts(MountChange::Clear);
        }
    }

    /// Fetch's one writable folder.
    pub fn staging_folder(&self) -> PathBuf {
        self.launch.folders.staging().join(&self.downloads.server)
    }

    fn change_mounts(&mut self, change: MountChange) {
        self.launch.mounts.apply(change.clone());
        self.workers.broadcast(&Order::Mount(change));
    }

    fn announce_mounts(&mut self) {
        for change in std::mem::take(&mut self.downloads.unannounced) {
            self.change_mounts(change);
            self.downloads.announced_at = Some(Instant::now());
        }
    }

    fn order(&mut self, role: Role, order: DownloadOrder) {
        self.workers.send(role, &Order::Download(order));
    }

    /// What the role's last process was asked, its new one has not heard.
    pub fn resume_downloads(&mut self, role: Role) {
        let downloads = &mut self.downloads;
        downloads.has_news = true;
        match (role, &mut downloads.level) {
            (Role::Render, _) => downloads.shown = Shown::default(),
            (Role::Game, Some(level)) => level.forget_survey(),
            (Role::Fetch, Some(level)) => level.forget_jobs(),
            (Role::Net, Some(_)) => self.end_level(),
            _ => {}
        }
    }

    /// Keeps fetch running for the rest of the session.
    pub fn fetch_for_scripts(&mut self) {
        // A scenario must not depend on the web.
        self.downloads.serves_scripts = !self.scrutiny.has_tap();
        if self.downloads.serves_scripts && !self.workers.is_wanted(Role::Fetch) {
            self.workers.replace(Role::Fetch);
        }
    }

    fn end_level(&mut self) {
        match (self.downloads.serves_scripts, &self.downloads.level) {
            (false, _) => self.workers.stop(Role::Fetch),
            (true, Some(_)) => self.workers.replace(Role::Fetch),
            (true, None) => {}
        }
        let downloads = &mut self.downloads;
        (downloads.level, downloads.parts) = (None, Vec::new());
        downloads.file_errands = Errands::default();
        downloads.listed_items.clear();
    }

    pub fn on_download_report(&mut self, role: Role, report: DownloadReport) {
        let downloads = &mut self.downloads;
        match (role, report, &mut downloads.level) {
            (Role::Net, DownloadReport::Level(offer), _) => {
                self.end_level();
                let downloads = &mut self.downloads;
                downloads.level = Some(Level::new(offer));
                let map = downloads.mount_for(FileId::MAP);
                store::touch(&downloads.mount("").path);
                downloads.unannounced.push(MountChange::Map(map));
                downloads.note_new_files();
            }
            (Role::Net, DownloadReport::Files(files), Some(level)) => {
                files.into_iter().for_each(|(id, path)| level.add(id, path));
            }
            (Role::Net, DownloadReport::Workshop(ids), Some(_)) => {
                downloads.listed_items.extend(ids);
                downloads.listed_items.truncate(ITEM_LIMIT);
            }
            (Role::Net, DownloadReport::Listed, Some(level)) => {
                level.is_listed = true;
                self.ask_for_items();
                self.take_steps();
            }
            (Role::Game, DownloadReport::Surveyed(findings), _) => self.on_findings(&findings),
            (Role::Net, report, _) => self.on_transfer(Source::Server, report),
            (Role::Fetch, report, _) => self.on_transfer(Source::Web, report),
            _ => {}
        }
    }

    fn ask_for_items(&mut self) {
        let is_wanted = self.filter() != "none";
        let (downloads, mounts) = (&mut self.downloads, &self.launch.mounts.mounts);
        let mut ids = std::mem::take(&mut downloads.listed_items);
        ids.retain(|id| {
            let addon = Provenance::Addon(id.to_string());
            let is_new = is_wanted
                && downloads.items.len() < ITEM_LIMIT
                && !downloads.items.contains_key(id)
                && !mounts.iter().any(|mount| mount.provenance == addon);
            if is_new {
                downloads.items.insert(*id, Item::default());
            }
            is_new
        });
        if !ids.is_empty() {
            let map = self.downloads.level.as_ref().map(map_name);
            self.want_workshop(&ids, &map.unwrap_or_default());
        }
    }

    fn filter(&self) -> String {
        let variables = &self.console.variables;
        match variables.number("cl_allowdownload") != 0.0 {
            true => variables.text("cl_downloadfilter").to_lowercase(),
            false => "none".into(),
        }
    }

    fn on_findings(&mut self, findings: &Findings) {
        let filter = self.filter();
        let is_wanted = |path: &ContentPath| match filter.as_str() {
            "none" => false,
            "mapsonly" => path.is_in("maps"),
            "nosounds" => !path.is_in("sound"),
            _ => true,
        };
        let Some(level) = &mut self.downloads.level else {
            return;
        };
        let map_state = |level: &Level| level.files.get(&FileId::MAP).map(|file| file.state);
        let before = map_state(level);
        if !level.learn(findings, is_wanted) {
            return;
        }
        level.is_stale |= matches!(findings.map, Some(MapState::InAddon(_)));
        let (name, after) = (map_name(level), map_state(level));
        match (before, after, findings.map) {
            (Some(State::Arriving(Source::Web)), Some(State::Skipped), _) => {
                self.order(Role::Fetch, DownloadOrder::Abandon(FileId::MAP));
            }
            (Some(State::Unchecked), Some(State::Queued(_)), Some(MapState::Differs)) => {
                tracing::info!("your {name} is not the server's version, which is fetched instead");
            }
            (Some(State::Stored(Source::Web)), Some(State::Queued(_)), _) => {
                tracing::warn!("the web server's {name} is not the version being played");
            }
            _ => {}
        }
        if let Some(MapState::InAddon(index)) = findings.map
            && let Some(addon) = self.launch.mounts.late.addons.get(usize::from(index))
        {
            self.change_mounts(MountChange::Map(addon.clone()));
        }
        self.take_steps();
    }

    /// Once a turn.
    pub fn advance_downloads(&mut self) {
        for (id, source, size) in self.downloads.file_errands.finished() {
            self.on_file_stored(id, source, size);
        }
        for (id, mount) in self.downloads.addon_errands.finished() {
            self.on_item_stored(id, mount);
        }
        self.take_archives();
        if (self.downloads.announced_at).is_none_or(|at| at.elapsed() >= MOUNT_INTERVAL) {
            self.announce_mounts();
        }
        if self.session.is_over() && self.downloads.level.is_some() {
            self.end_level();
        }
        if let Some(level) = &mut self.downloads.level {
            self.downloads.has_news |= level.end_pause(self.workers.clock.now());
        }
        if std::mem::take(&mut self.downloads.has_news) {
            self.take_steps();
        }
        self.show_progress();
    }

    fn take_steps(&mut self) {
        let has_use = self.workers.is_wanted(Role::Game) && self.session.is_remote();
        let is_fetching = self.workers.process(Role::Fetch).is_some();
        let slots = self.console.variables.number("cl_download_parallel") as usize;
        let conditions = Conditions {
            web_slots: if is_fetching { slots } else { 0 },
            workshop_is_busy: self.downloads.items.values().any(Item::is_open),
        };
        let Some(level) = &mut self.downloads.level else {
            return;
        };
        let number = level.offer.level;
        if !has_use {
            // The built-in server has the client's own content, and only a realm uses any.
            self.end_level();
            return self.order(Role::Net, DownloadOrder::Ready(number));
        }
        if self.workers.slot(Role::Fetch).record.mode == Mode::Minimal && is_fetching {
            level.give_up_web();
        }
        let steps = level.next_steps(conditions);
        let on_web =
            level.count(State::Queued(Source::Web)) + level.count(State::Arriving(Source::Web));
        let is_needed = on_web > 0 || self.downloads.serves_scripts;
        match (is_needed, self.workers.is_wanted(Role::Fetch)) {
            (true, false) => self.workers.replace(Role::Fetch),
            (false, true) => self.workers.stop(Role::Fetch),
            _ => {}
        }
        for step in steps {
            match step {
                Step::Survey {
                    round,
                    candidates,
                    with_map,
                } => self.survey(round, &candidates, with_map),
                Step::Get(id, source) => self.get(id, source),
                Step::Ready => self.enter(number),
            }
        }
    }

    fn survey(&mut self, round: u32, candidates: &[(FileId, ContentPath)], with_map: bool) {
        self.announce_mounts();
        for files in candidates.chunks(PATHS_PER_MESSAGE) {
            self.order(Role::Game, DownloadOrder::Candidates(files.to_vec()));
        }
        let compares = self.console.variables.number("cl_checkmap") != 0.0;
        let level = self.downloads.level.as_ref().filter(|_| with_map);
        let map = level.and_then(|level| {
            let md5 = Some(level.offer.map_md5).filter(|md5| *md5 != [0; 16]);
            Some((
                level.offer.map.clone()?,
                md5.filter(|_| compares && !level.has_map()),
            ))
        });
        self.order(Role::Game, DownloadOrder::Survey { round, map });
    }

    fn enter(&mut self, number: u64) {
        self.announce_mounts();
        self.order(Role::Net, DownloadOrder::Ready(number));
        let Some(level) = self.downloads.level.as_ref().filter(|it| !it.has_map()) else {
            return;
        };
        let name = map_name(level);
        self.notify(match level.map {
            MapState::Differs => format!(
                "The server's version of {name} could not be had. This is another, so walls may \
                 not be where you see them; the console says why."
            ),
            _ => format!(
                "The map {name} could not be had, so the world is empty; the console says why."
            ),
        });
    }
}

fn map_name(level: &Level) -> String {
    let path = level.offer.map.as_ref().map(ContentPath::key);
    let path = path.unwrap_or_default();
    let name = path.strip_prefix("maps/").unwrap_or(&path);
    name.strip_suffix(".bsp").unwrap_or(name).to_owned()
}
