//! The status object of `ctl status --json` and `--report`, and its text form.

use glam::Vec3;
use serde::Serialize;
use shm_protocol::control::{Connection, ServerPlayer};
use shm_protocol::setup::{Mode, Role};
use shm_protocol::status::Counter;

use crate::costs::{self, Costs};
use crate::downloads::Progress;
use crate::main_loop::Broker;
use crate::supervisor::Slot;

/// Of the classes that a realm says are missing, and of their names.
const MISSING_LIMIT: usize = 256;
const NAME_LIMIT: usize = 64;

#[derive(Serialize)]
pub struct Status {
    frames_presented: u64,
    game_frames: u64,
    connected: bool,
    /// What the connection is doing, or why it ended.
    connection: Option<String>,
    server: Option<String>,
    replay: Option<shm_protocol::replay::Playback>,
    map: Option<String>,
    players: u32,
    entities: u32,
    position: Option<Vec3>,
    angles: Option<Vec3>,
    prediction_errors: u64,
    missing_classes: Vec<String>,
    menu: Option<crate::menu::MenuStatus>,
    sandbox: bool,
    software_rendering: bool,
    broker_cpu_ms: f64,
    pub workers: Vec<Worker>,
    /// The built-in server, which is not one of the client's workers.
    practice: Option<Practice>,
    downloads: Progress,
    steam: crate::SteamStatus,
    lua: Lua,
    audio: Audio,
    quarantine: Vec<String>,
    isolated_addons: Vec<String>,
}

#[derive(Serialize)]
pub struct Worker {
    name: String,
    kind: &'static str,
    pid: Option<i32>,
    state: &'static str,
    restarts: u32,
    safe_mode: bool,
    mode: &'static str,
    last_exit: Option<String>,
    rss_mb: f64,
    cpu_ms_per_frame: f64,
    costs: Option<Costs>,
}

#[derive(Serialize)]
struct Practice {
    process: Worker,
    players: Vec<ServerPlayer>,
}

#[derive(Serialize)]
struct Lua {
    files_loaded: u64,
    errors: Vec<LuaError>,
    stopped: Vec<String>,
    missing_api: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct LuaError {
    pub file: String,
    pub message: String,
}

#[derive(Serialize)]
struct Audio {
    sounds_started: u64,
    audible_blocks: u64,
}

impl Broker {
    pub fn status(&self) -> Status {
        let (session, slot) = (&self.session, |role| self.workers.slot(role));
        let worker = |role| Worker::new(self.guests.name(role), role, slot(role));
        let occasional = std::iter::once(Role::Fetch).chain(Role::guests());
        let world = session.world.as_ref();
        let joined_map = match &session.connection {
            Some(Connection::Joined { map }) => Some(map),
            _ => None,
        };
        Status {
            frames_presented: slot(Role::Render).frames(),
            game_frames: slot(Role::Game).frames(),
            connected: session.is_joined(),
            connection: session
                .connection
                .as_ref()
                .map(|connection| match connection {
                    Connection::Joining(stage) => format!("joining: {stage}"),
                    Connection::Joined { .. } => "joined".to_owned(),
                    Connection::Closed(reason) => format!("closed: {reason}"),
                }),
            server: session.server_address().map(|address| address.to_string()),
            replay: session.playback,
            map: world.map(|world| &world.map).or(joined_map).cloned(),
            players: world.map_or(0, |world| world.players),
            entities: world.map_or(0, |world| world.entities),
            position: world.map(|world| world.position),
            angles: world.map(|world| world.angles),
            prediction_errors: world.map_or(0, |world| world.prediction_errors),
            missing_classes: (world.iter().flat_map(|world| &world.missing_classes))
                .take(MISSING_LIMIT)
                .map(|name| {
                    name.chars()
                        .filter(char::is_ascii_graphic)
                        .take(NAME_LIMIT)
                        .collect()
                })
                .collect(),
            menu: self.menu.status(),
            sandbox: self.launch.sandbox,
            software_rendering: slot(Role::Render).counter(Counter::IsSoftware) != 0,
            broker_cpu_ms: costs::process_cpu_ms(std::process::id() as i32),
            workers: [Role::Net, Role::Game, Role::Render, Role::Audio]
                .into_iter()
                .chain(occasional.filter(|&role| self.workers.is_wanted(role)))
                .map(worker)
                .collect(),
            downloads: self.downloads.progress(),
            steam: self.steam.status(),
            practice: self.workers.is_wanted(Role::Practice).then(|| Practice {
                process: worker(Role::Practice),
                players: session.server_players.clone(),
            }),
            lua: Lua {
                files_loaded: slot(Role::Game).counter(Counter::LuaFilesLoaded),
                errors: session.lua_errors.clone(),
                stopped: session.stopped_scripts.iter().cloned().collect(),
                missing_api: session.missing_api.iter().cloned().collect(),
            },
            audio: Audio {
                sounds_started: slot(Role::Audio).counter(Counter::SoundsStarted),
                audible_blocks: slot(Role::Audio).counter(Counter::AudibleBlocks),
            },
            isolated_addons: self.isolation.addons().map(String::from).collect(),
            quarantine: self
                .quarantine
                .entries()
                .map(|entry| entry.name.clone())
                .collect(),
        }
    }
}

impl Worker {
    fn new(name: String, role: Role, slot: &Slot) -> Self {
        let pid = slot.process.as_ref().map(|process| process.pid());
        Self {
            name,
            kind: role.kind(),
            pid,
            state: match &slot.process {
                Some(process) if process.sealed_at.is_some() => "running",
                Some(_) => "starting",
                None => "waiting",
            },
            restarts: slot.restarts,
            safe_mode: slot.record.mode != Mode::Normal,
            mode: slot.record.mode.name(),
            last_exit: slot.last_exit.clone(),
            costs: (slot.process.as_ref()).map(|it| Costs::read(it.pid(), it.status())),
            rss_mb: (pid.and_then(|pid| memory_kb(pid, "VmRSS")).unwrap_or(0) as f64 / 102.4)
                .round()
                / 10.0,
            cpu_ms_per_frame: (slot.counter(Counter::CpuNanosPerFrame) / 1000) as f64 / 1000.0,
        }
    }
}

/// A figure of a process's status file, such as `VmRSS`.
pub fn memory_kb(pid: i32, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
    line.split_whitespace().next()?.parse().ok()
}

impl Status {
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![match (&self.server, &self.connection) {
            (Some(server), state) => format!(
                "server:  {server}, {}",
                state.as_deref().unwrap_or("starting")
            ),
            (None, _) => "server:  none".to_owned(),
        }];
        if let (Some(map), Some(at)) = (&self.map, self.position) {
            lines.push(format!(
                "map:     {map}, at {:.1} {:.1} {:.1}",
                at.x, at.y, at.z
            ));
            lines.push(format!(
                "world:   {} players, {} entities",
                self.players, self.entities
            ));
        }
        if !self.missing_classes.is_empty() {
            lines.push(format!("missing: {}", self.missing_classes.join(" ")));
        }
        lines.extend(self.steam.line());
        lines.extend(self.downloads.line().map(|line| format!("content: {line}")));
        lines.push(format!(
            "frames:  {} made, {} presented",
            self.game_frames, self.frames_presented
        ));
        let (files, errors) = (self.lua.files_loaded, self.lua.errors.len());
        lines.push(format!(
            "scripts: {files} loaded, {errors} errors, {} quarantined",
            self.quarantine.len()
        ));
        lines.extend(self.worker_lines());
        // A map's name or a server's last words cannot add a line.
        lines.iter().map(|line| line.replace('\n', " ")).collect()
    }

    pub fn worker_lines(&self) -> Vec<String> {
        let width = (self.workers.iter()).fold(9, |most, it| it.name.len().max(most));
        let heading = format!(
            "{:<width$}     pid  state     mode     restarts  memory MB  ms/frame  last exit",
            "worker"
        );
        let workers = self
            .workers
            .iter()
            .chain(self.practice.iter().map(|practice| &practice.process));
        let rows = workers.map(|worker| {
            let Worker { name, state, mode, restarts, rss_mb, cpu_ms_per_frame, .. } = worker;
            let pid = worker.pid.map_or("-".into(), |pid| pid.to_string());
            let exit = worker.last_exit.as_deref().unwrap_or("-");
            format!("{name:<width$}{pid:>8}  {state:<10}{mode:<9}{restarts:>8}{rss_mb:>11.1}{cpu_ms_per_frame:>10.2}  {exit}")
        });
        std::iter::once(heading).chain(rows).collect()
    }
}
