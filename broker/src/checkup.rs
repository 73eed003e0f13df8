//! A short game on the built-in map, with the real workers, to learn what this machine can do.

use std::time::{Duration, Instant};

use anyhow::Result;
use nix::poll::poll;
use shm_protocol::control::Device;
use shm_protocol::setup::Role::{self, Audio, Game, Net, Render};
use shm_protocol::status::Counter;
use tier::privilege::Origin;

use crate::console::{Action, Statement};
use crate::main_loop::Broker;
use crate::{Launch, SteamStatus};

const ROLES: [Role; 4] = [Render, Audio, Game, Net];
const TURN_MS: u8 = 20;
/// Longer than any worker's own deadline.
const PATIENCE: Duration = Duration::from_secs(170);
/// A fifth of a second, which the device must take once the filter is in place.
const BLOCKS: u64 = 20;
const SOUND_PATIENCE: Duration = Duration::from_secs(15);

/// How one worker fared.
#[derive(Debug, Clone)]
pub struct Trial {
    pub role: Role,
    /// Whether the kernel says that its filter is in place. `None` if it never got that far.
    pub is_filtered: Option<bool>,
    /// Whether refused calls can be named.
    pub is_monitored: bool,
    pub device: Option<Device>,
    /// Frames made or presented, or blocks of sound mixed, since it was confined.
    pub frames: u64,
    pub death: Option<String>,
    pub refused_calls: Vec<String>,
    /// What the player has allowed it already.
    pub allowed_calls: String,
}

#[derive(Debug, Clone)]
pub struct Checkup {
    pub trials: Vec<Trial>,
    /// Whether the player got into the world.
    pub entered: bool,
    /// Whether the last frame was drawn, or why the game stopped before.
    pub outcome: Result<(), String>,
    pub scripts_loaded: u64,
    pub script_errors: Vec<String>,
    pub steam: SteamStatus,
}

/// Plays `launch`'s frames. Each worker gets one try. It can run beside a game of the same folders.
pub fn check_up(launch: Launch, with_sound: bool) -> Result<Checkup> {
    let mut broker = Broker::new(launch, None)?;
    broker.begin_checkup(with_sound);
    let mut trials = ROLES.map(|role| Trial {
        role,
        is_filtered: None,
        is_monitored: false,
        device: None,
        frames: 0,
        death: None,
        refused_calls: Vec::new(),
        allowed_calls: (broker
            .console
            .variables
            .text(&format!("sandbox_allow_{}", role.name())))
        .into(),
    });
    let (began, mut last_turn) = (Instant::now(), Instant::now());
    let mut frames_at_seal = [None; ROLES.len()];
    while began.elapsed() < PATIENCE && !broker.has_tried_all(&trials) {
        broker.workers.flush();
        let _ = poll(&mut Vec::from_iter(broker.workers.interests()), TURN_MS);
        broker.turn(std::mem::replace(&mut last_turn, Instant::now()).elapsed());
        for (trial, at_seal) in trials.iter_mut().zip(&mut frames_at_seal) {
            broker.follow(trial, at_seal);
        }
    }
    let unfinished = format!("it had not finished after {} seconds", PATIENCE.as_secs());
    let errors = broker.session.lua_errors.iter();
    let checkup = Checkup {
        trials: trials.into(),
        entered: broker.session.entered,
        outcome: broker.outcome().unwrap_or(Err(unfinished)),
        scripts_loaded: broker.workers.slot(Game).counter(Counter::LuaFilesLoaded),
        script_errors: errors.map(|error| error.message.clone()).collect(),
        steam: broker.steam.status(),
    };
    // The configuration may belong to a game that is running.
    broker.shut_down_unsaved();
    Ok(checkup)
}

impl Broker {
    fn begin_checkup(&mut self, with_sound: bool) {
        // The convars count, but an autoexec.cfg that joins a server is not obeyed.
        let given = self.launch.commands.iter().cloned();
        let given = Vec::from_iter(given.filter_map(Statement::from_words));
        let mut actions = self.console.load();
        actions.extend(self.console.run(given, Origin::Player));
        actions.retain(|action| matches!(action, Action::Fail(_)));
        self.perform(actions);
        // A machine with no display may still have a sound device.
        let has_no_window = std::mem::replace(&mut self.launch.headless, !with_sound);
        self.begin_session();
        self.start_due_workers();
        self.launch.headless = has_no_window;
        self.workers.replace(Render);
        self.look_for_steam();
    }

    fn follow(&mut self, trial: &mut Trial, frames_at_seal: &mut Option<u64>) {
        let slot = self.workers.slot(trial.role);
        if trial.death.is_some() {
            return;
        }
        trial.device.clone_from(&slot.device);
        trial.refused_calls = slot.refused_calls.iter().cloned().collect();
        if let Some(death) = &slot.last_exit {
            trial.death = Some(death.clone());
            self.workers.stop(trial.role);
            if trial.role == Game {
                // The renderer can still draw a frame without it.
                self.quit(Ok(()));
            }
        } else if let Some(process) = slot.process.as_ref().filter(|it| it.sealed_at.is_some()) {
            let is_filtered = || crate::memory_kb(process.pid(), "Seccomp").map(|mode| mode == 2);
            trial.is_filtered = trial.is_filtered.or_else(is_filtered);
            trial.is_monitored = process.is_monitored();
            // The mixer runs from before its filter, and the others only after.
            let before = if trial.role == Audio {
                slot.frames()
            } else {
                0
            };
            trial.frames = slot
                .frames()
                .saturating_sub(*frames_at_seal.get_or_insert(before));
        }
    }

    fn has_tried_all(&self, [render, audio, game, net]: &[Trial; 4]) -> bool {
        let is_dead = |trial: &Trial| trial.death.is_some();
        let has_started = |trial: &Trial| is_dead(trial) || trial.is_filtered.is_some();
        let has_played = match self.outcome() {
            Some(Ok(())) => is_dead(render) || render.frames > 0,
            Some(Err(_)) => true,
            None => is_dead(render) && (is_dead(game) || game.frames > 0),
        };
        let mixer = self.workers.slot(Audio).process.as_ref();
        let is_stuck = mixer
            .and_then(|it| it.sealed_at)
            .is_some_and(|it| it.elapsed() > SOUND_PATIENCE);
        let steam = self.steam.status();
        has_played
            && [render, game, net].into_iter().all(has_started)
            && (is_dead(audio) || audio.frames >= BLOCKS || is_stuck)
            && (steam.persona.is_some() || steam.problem.is_some())
    }
}
