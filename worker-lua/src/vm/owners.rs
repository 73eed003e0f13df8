//! Who each piece of Lua belongs to, and what becomes of them when it fails or is stopped.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use runtime::Suspect;
use shm_protocol::control::{Report, clip};
use tier::convars::ConVars;

use super::memory::Ledger;
use super::watchdog;

/// Places of errors that are remembered. Beyond this many, no more are reported.
const PLACE_LIMIT: usize = 1024;
/// How many scripts' budgets an addon has, for all its scripts in one event.
const ADDON_SHARES: u32 = 2;
/// A callback of the game's own is dropped only at this many overruns in its file: the machine
/// may just be slow.
const STRIKES: u8 = 3;

/// A script file, a line from the console, or the engine's own Lua.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct OwnerId(u16);

impl OwnerId {
    pub const ENGINE: Self = Self(0);
    pub(super) const LIMIT: usize = 1 << 14;

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub(super) fn scripts() -> impl Iterator<Item = Self> {
        (1..Self::LIMIT as u16).map(Self)
    }
}

#[derive(Debug, Default)]
struct Owner {
    file: String,
    /// The first owner of the same addon.
    addon: usize,
    addon_name: String,
    /// `None` for what is never quarantined: the game's own files, and lines from the console.
    suspect: Option<Suspect>,
    is_games_own: bool,
    /// It has the functions through which the engine reaches others' callbacks, such as `hook.Call`.
    is_dispatcher: bool,
    overruns: u8,
    /// CPU time since the profile began.
    time: Duration,
    /// It is the script of `lua run`, or was included by it.
    on_trial: bool,
    /// It is stopped for asking for more than its realm may draw, too.
    is_chip: bool,
    disabled: bool,
}

/// What a guarded call needs to know of its owner.
#[derive(Clone, Copy)]
pub(super) struct Runnable {
    pub id: OwnerId,
    pub suspect: Option<Suspect>,
    pub is_dispatcher: bool,
    /// It runs code of others without the engine in between, so the stack says who is at fault.
    pub relays: bool,
}

/// A line of the profile.
pub(crate) struct Usage {
    pub file: String,
    pub addon: String,
    pub time: Duration,
    pub memory: usize,
}

/// An error, and the line of a script that it came from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Fault {
    pub file: String,
    pub line: i32,
    pub message: String,
}

pub(crate) struct Owners {
    pub report: fn(Report),
    pub(super) memory: Ledger,
    /// For a callback, and for loading a file.
    pub(super) budgets: Cell<[Duration; 2]>,
    /// How many guarded calls are in progress.
    pub(super) depth: Cell<u32>,
    /// What the error handler saw last.
    pub(super) fault: Cell<Option<Fault>>,
    /// The last script that was stopped for its memory.
    pub(super) hoarder: Cell<Option<OwnerId>>,
    pub(super) current: Cell<OwnerId>,
    /// The scripts that were on the stack in every late sample of this call, outermost first.
    pub(super) trail: Cell<Option<Vec<OwnerId>>>,
    /// Where the native stack stood when the engine entered Lua.
    pub(super) stack_top: Cell<usize>,
    /// Until the boot is over, every callback has the budget for loading.
    pub is_booting: Cell<bool>,
    all: RefCell<Vec<Owner>>,
    by_chunk: RefCell<HashMap<String, OwnerId>>,
    addons: RefCell<HashMap<String, usize>>,
    missing: RefCell<HashSet<String>>,
    /// The CPU time of owners during this cue, where it was enough to be measured.
    time_used: RefCell<Vec<(OwnerId, Duration)>>,
    /// Disabled owners whose callbacks have yet to be removed.
    unswept: RefCell<Vec<OwnerId>>,
    reported: RefCell<HashSet<(String, i32)>>,
    verdict: Cell<Option<String>>,
}

impl Owners {
    pub(super) fn new(report: fn(Report)) -> Self {
        let engine = Owner {
            file: "the engine".to_owned(),
            addon_name: "the engine".to_owned(),
            is_games_own: true,
            ..Owner::default()
        };
        Self {
            report,
            memory: Ledger::new(),
            budgets: Cell::default(),
            depth: Cell::new(0),
            fault: Cell::new(None),
            hoarder: Cell::new(None),
            current: Cell::new(OwnerId::ENGINE),
            trail: Cell::new(None),
            stack_top: Cell::new(0),
            is_booting: Cell::new(false),
            all: RefCell::new(vec![engine]),
            by_chunk: RefCell::default(),
            addons: RefCell::default(),
            missing: RefCell::default(),
            time_used: RefCell::default(),
            unswept: RefCell::default(),
            reported: RefCell::default(),
            verdict: Cell::new(None),
        }
    }

    pub(super) fn set_limits(&self, convars: &ConVars) {
        let budget = |name| Duration::from_millis(convars.number(name) as u64);
        (self.budgets).set(["lua_watchdog_ms", "lua_load_watchdog_ms"].map(budget));
        let megabytes = convars.number("lua_memory_limit_mb") as u16;
        self.memory.limit.set(usize::from(megabytes) << 20);
    }

    /// For code that is in no file. `None` when there are too many.
    pub fn add(&self, name: &str, suspect: Option<Suspect>, on_trial: bool) -> Option<OwnerId> {
        let id = self.add_file(name, name, suspect)?;
        let owner = &mut self.all.borrow_mut()[id.index()];
        owner.is_games_own = false;
        owner.on_trial |= on_trial;
        Some(id)
    }

    pub fn add_chip(&self, name: &str, suspect: Suspect) -> Option<OwnerId> {
        let id = self.add(name, Some(suspect), false)?;
        self.all.borrow_mut()[id.index()].is_chip = true;
        Some(id)
    }

    /// Runs nothing of a chip's any more, and blames it for nothing.
    pub fn retire(&self, index: usize) {
        if let Some(chip) = self.all.borrow_mut().get_mut(index)
            && chip.is_chip
            && !std::mem::replace(&mut chip.disabled, true)
        {
            self.unswept.borrow_mut().push(OwnerId(index as u16));
        }
    }

    /// Hears of an error before a script can catch it.
    pub(super) fn note_refusal(&self, message: &str) {
        let is_chip = self.all.borrow()[self.current().index()].is_chip;
        if is_chip && draw_list::Refusal::is_excess(message) {
            let what = message.split(';').next().unwrap_or_default();
            self.disable(self.current(), &format!("went over its budget ({what})"));
        }
    }

    pub fn is_disabled(&self, index: usize) -> bool {
        (self.all.borrow().get(index)).is_some_and(|it| it.disabled)
    }

    pub fn is_games_index(&self, index: usize) -> bool {
        (self.all.borrow().get(index)).is_some_and(|it| it.is_games_own)
    }

    /// A file without a suspect is the game's own.
    pub fn add_file(&self, file: &str, addon: &str, suspect: Option<Suspect>) -> Option<OwnerId> {
        let mut all = self.all.borrow_mut();
        let index = all.len();
        let id = (index < OwnerId::LIMIT).then_some(OwnerId(index as u16))?;
        let on_trial = all[self.current().index()].on_trial;
        all.push(Owner {
            file: file.to_owned(),
            addon: *self
                .addons
                .borrow_mut()
                .entry(addon.into())
                .or_insert(index),
            addon_name: addon.to_owned(),
            suspect,
            is_games_own: suspect.is_none(),
            on_trial,
            ..Owner::default()
        });
        self.name_chunk(format!("@{file}"), id);
        Some(id)
    }

    /// Makes the functions of a chunk `owner`'s.
    pub fn name_chunk(&self, chunk: String, owner: OwnerId) {
        let mut by_chunk = self.by_chunk.borrow_mut();
        if by_chunk.len() < 4 * OwnerId::LIMIT || chunk.starts_with('@') {
            by_chunk.insert(chunk, owner);
        }
    }

    pub fn of_chunk(&self, chunk: &str) -> Option<OwnerId> {
        self.by_chunk.borrow().get(chunk).copied()
    }

    pub fn mark_dispatcher(&self, index: usize) {
        if let Some(owner) = self.all.borrow_mut().get_mut(index).filter(|_| index > 0) {
            owner.is_dispatcher = true;
        }
    }

    /// The bytes of native stack that the calls in progress take.
    pub fn stack_used(&self) -> usize {
        self.stack_top
            .get()
            .saturating_sub((&raw const self).addr())
    }

    /// The owner whose code is running.
    pub fn current(&self) -> OwnerId {
        self.current.get()
    }

    pub fn file(&self, owner: OwnerId) -> String {
        self.all.borrow()[owner.index()].file.clone()
    }

    pub(super) fn is_games_own(&self, owner: OwnerId) -> bool {
        self.all.borrow()[owner.index()].is_games_own
    }

    /// `None` if the owner with this index may not run.
    pub(super) fn runnable(&self, index: u16) -> Option<Runnable> {
        let all = self.all.borrow();
        let owner = all.get(usize::from(index))?;
        (!owner.disabled).then_some(Runnable {
            id: OwnerId(index),
            suspect: owner.suspect,
            is_dispatcher: owner.is_dispatcher,
            relays: owner.is_dispatcher || owner.is_games_own && index > 0,
        })
    }

    /// What is left of `budget` for this cue, to the script and to its addon.
    pub(super) fn time_left(&self, owner: OwnerId, budget: Duration) -> Duration {
        let (all, mut own, mut addons) = (self.all.borrow(), budget, budget * ADDON_SHARES);
        let owned = &all[owner.index()];
        for &(user, time) in self.time_used.borrow().iter() {
            let other = &all[user.index()];
            if other.addon == owned.addon && !other.disabled && !other.is_games_own {
                addons = addons.saturating_sub(time);
                own = own.saturating_sub(time * u32::from(user == owner));
            }
        }
        own.min(addons)
    }

    /// Enters the time that has passed in the profile.
    pub(super) fn bill(&self, owner: OwnerId) {
        let time = watchdog::take_unbilled();
        if !time.is_zero() {
            self.all.borrow_mut()[owner.index()].time += time;
        }
    }

    pub fn usage(&self) -> Vec<Usage> {
        let all = self.all.borrow();
        let usage = all.iter().zip(0..).map(|(owner, index)| Usage {
            file: owner.file.clone(),
            addon: owner.addon_name.clone(),
            time: owner.time,
            memory: self.memory.held_by(OwnerId(index)),
        });
        usage.collect()
    }

    pub fn reset_profile(&self) {
        (self.all.borrow_mut().iter_mut()).for_each(|owner| owner.time = Duration::ZERO);
    }

    /// Reports, once, that a script called what is not implemented.
    pub fn miss(&self, name: &str) {
        let mut missing = self.missing.borrow_mut();
        if missing.len() < PLACE_LIMIT && !missing.contains(name) {
            missing.insert(name.to_owned());
            (self.report)(Report::MissingApi(name.to_owned()));
        }
    }

    pub(super) fn charge_time(&self, owner: OwnerId, time: Duration) {
        if !time.is_zero() {
            self.time_used.borrow_mut().push((owner, time));
        }
    }

    /// Gives every owner its whole budget again.
    pub fn end_cue(&self) {
        self.time_used.borrow_mut().clear();
        self.memory.slab.trim();
    }

    pub fn disabled_files(&self) -> Vec<String> {
        let all = self.all.borrow();
        let disabled = all.iter().filter(|owner| owner.disabled);
        disabled.map(|owner| owner.file.clone()).collect()
    }

    pub fn take_unswept(&self) -> Option<OwnerId> {
        self.unswept.borrow_mut().pop()
    }

    /// The first thing that went wrong with a script on trial.
    pub fn take_verdict(&self) -> Option<String> {
        self.verdict.take()
    }

    /// Reports an error. One that would come back every frame is reported `once` for its line.
    pub fn fail(&self, owner: OwnerId, fault: Fault, once: bool) {
        self.judge(owner, &fault.message);
        let mut reported = self.reported.borrow_mut();
        let place = (fault.file.clone(), fault.line);
        if !once || reported.len() < PLACE_LIMIT && reported.insert(place) {
            (self.report)(Report::LuaError {
                file: clip(fault.file),
                message: clip(fault.message),
            });
        }
    }

    /// Deals with a callback that ran too long. True if that cost its owner every callback.
    pub(super) fn stop_callback(&self, owner: OwnerId, reason: &str) -> bool {
        if self.all.borrow()[owner.index()].suspect.is_some() {
            return self.disable(owner, reason);
        }
        self.blame(owner, reason);
        false
    }

    /// Whether a callback of `owner`'s that has just overrun may be called again.
    pub(super) fn forgives(&self, owner: OwnerId) -> bool {
        let owner = &mut self.all.borrow_mut()[owner.index()];
        owner.overruns = owner.overruns.saturating_add(1);
        owner.is_games_own && owner.overruns < STRIKES
    }

    /// Runs nothing of `owner`'s any more. False if that was so already.
    pub fn disable(&self, owner: OwnerId, reason: &str) -> bool {
        let mut all = self.all.borrow_mut();
        let found = all.get_mut(owner.index());
        if found.is_none_or(|found| std::mem::replace(&mut found.disabled, true)) {
            return false;
        }
        drop(all);
        self.unswept.borrow_mut().push(owner);
        self.blame(owner, reason);
        true
    }

    fn blame(&self, owner: OwnerId, reason: &str) {
        let file = self.file(owner);
        let message = format!("{file} was stopped: it {reason}");
        let suspect = self.all.borrow()[owner.index()].suspect;
        if let Some(suspect) = suspect {
            self.judge(owner, &message);
            suspect.disable(reason);
        } else {
            let fault = Fault {
                file,
                line: 0,
                message,
            };
            self.fail(owner, fault, false);
        }
    }

    fn judge(&self, owner: OwnerId, message: &str) {
        if self.all.borrow()[owner.index()].on_trial {
            let first = self.verdict.take().unwrap_or_else(|| message.to_owned());
            self.verdict.set(Some(first));
        }
    }
}
