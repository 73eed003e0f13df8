//! Stops a callback that has used up its CPU time.
//!
//! A timer on the thread's CPU clock raises a signal every few milliseconds of work. Its handler
//! charges that time to the callback in progress, so a callback itself costs no system call.
//! Within the budget, the handler keeps the worker's heart beating. Beyond it, it sets a Lua hook
//! that raises an error before every instruction, which no `pcall` can outlast. Only then, or for
//! one instruction to look at the stack, is the script's own hook put aside. Pattern matching asks
//! whether to stop. Other native code may not: then the heart stops, and the broker kills the worker.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use mlua::ffi::{self, lua_State};
use nix::sys::signal::{self, SaFlags, SigAction, SigHandler, SigSet, SigevNotify, Signal};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;

use super::luajit::{gmod_interrupt, gmod_resume};

const SIGNAL: Signal = Signal::SIGVTALRM;
const PERIOD: Duration = Duration::from_millis(4);
/// Nanoseconds beyond its budget that a callback gets to unwind, with the heart still beating.
const GRACE: u64 = 250_000_000;
/// The budget between callbacks.
const UNWATCHED: u64 = 0;

/// What a thread shares with its signal handler, and with no other thread. Times are nanoseconds of its CPU time.
struct Watch {
    state: AtomicPtr<lua_State>,
    budget: AtomicU64,
    spent: AtomicU64,
    last_signal: AtomicU64,
    /// What the profile has not been told of yet.
    unbilled: AtomicU64,
    /// The callback runs others' code, so the stack is looked at from its start.
    is_sampled: AtomicBool,
}

thread_local! {
    // Constant and without a destructor, so that a signal handler may touch it.
    static WATCH: Watch = const {
        Watch {
            state: AtomicPtr::new(null_mut()),
            budget: AtomicU64::new(UNWATCHED),
            spent: AtomicU64::new(0),
            last_signal: AtomicU64::new(0),
            unbilled: AtomicU64::new(0),
            is_sampled: AtomicBool::new(false),
        }
    };
}

fn cpu_time() -> u64 {
    runtime::thread_cpu_time().as_nanos() as u64
}

extern "C" fn on_signal(_: c_int) {
    charge(cpu_time());
}

/// For `os.clock`. It does the timer's work too: on a busy machine, a thread that keeps reading its
/// clock is switched out between the kernel's ticks, and then gets no signal.
pub(crate) fn read_clock() -> Duration {
    let now = cpu_time();
    if now > WATCH.with(|watch| watch.last_signal.load(Relaxed)) + PERIOD.as_nanos() as u64 {
        charge(now);
    }
    Duration::from_nanos(now)
}

fn charge(now: u64) {
    WATCH.with(|watch| {
        let passed = now.saturating_sub(watch.last_signal.fetch_max(now, Relaxed));
        let budget = watch.budget.load(Relaxed);
        if budget == UNWATCHED {
            return;
        }
        let spent = watch.spent.fetch_add(passed, Relaxed) + passed;
        watch.unbilled.fetch_add(passed, Relaxed);
        if spent > budget / 2 || watch.is_sampled.load(Relaxed) {
            watch.interrupt(spent > budget);
        }
        if spent <= budget + GRACE {
            runtime::beat();
        }
    });
}

/// The hook. It goes away at once, unless the callback is to be stopped.
unsafe extern "C-unwind" fn interrupted(state: *mut lua_State, _: *mut ffi::lua_Debug) {
    // SAFETY: LuaJIT gives a hook room on the stack, and lets it raise an error.
    unsafe {
        if is_overdue() {
            ffi::lua_pushliteral(state, c"stopped by the watchdog");
            ffi::lua_error(state)
        }
        gmod_resume(state, interrupted);
        super::guard::sample(state, WATCH.with(|watch| watch.has_spent(2)));
    }
}

/// Whether the callback in progress has used up its time.
pub(super) fn is_overdue() -> bool {
    WATCH.with(|watch| watch.has_spent(1))
}

/// Has the stack looked at before the next instruction of the callback in progress.
pub(super) fn request_sample() {
    WATCH.with(|watch| {
        if watch.budget.load(Relaxed) != UNWATCHED {
            watch.interrupt(false);
        }
    });
}

/// The CPU time of callbacks since the last call.
pub(super) fn take_unbilled() -> Duration {
    WATCH.with(|watch| match watch.unbilled.load(Relaxed) {
        0 => Duration::ZERO,
        _ => Duration::from_nanos(watch.unbilled.swap(0, Relaxed)),
    })
}

impl Watch {
    /// Whether more than this fraction of the budget is gone.
    fn has_spent(&self, divisor: u64) -> bool {
        let budget = self.budget.load(Relaxed);
        budget != UNWATCHED && self.spent.load(Relaxed) > budget / divisor
    }

    fn interrupt(&self, overdue: bool) {
        // SAFETY: this runs only inside a `Shift`, whose state is open. LuaJIT allows its hook to
        // be changed in a signal handler.
        unsafe { gmod_interrupt(self.state.load(Relaxed), interrupted, overdue.into()) };
    }
}

/// Watches the thread that made it, until dropped.
pub(super) struct Watchdog {
    _timer: Timer,
}

impl Watchdog {
    pub fn start() -> nix::Result<Self> {
        let handler = SigHandler::Handler(on_signal);
        let action = SigAction::new(handler, SaFlags::SA_RESTART, SigSet::empty());
        // SAFETY: the handler reads a clock, updates atomics and sets a hook.
        unsafe { signal::sigaction(SIGNAL, &action) }?;
        SigSet::from(SIGNAL).thread_unblock()?;
        WATCH.with(|watch| watch.last_signal.store(cpu_time(), Relaxed));
        let event = signal::SigEvent::new(SigevNotify::SigevThreadId {
            signal: SIGNAL,
            thread_id: nix::unistd::gettid().as_raw(),
            si_value: 0,
        });
        let mut timer = Timer::new(ClockId::CLOCK_THREAD_CPUTIME_ID, event)?;
        let expiration = Expiration::Interval(PERIOD.into());
        timer.set(expiration, TimerSetTimeFlags::empty())?;
        Ok(Self { _timer: timer })
    }
}

/// The watch over one callback. It holds the account of the callback that made the call.
#[must_use = "the caller's account is restored by `resume_caller`"]
pub(super) struct Shift {
    caller_budget: u64,
    caller_spent: u64,
    caller_is_sampled: bool,
}

impl Shift {
    /// `None` if the caller is itself being stopped.
    ///
    /// # Safety
    /// `state` must stay open until [`Self::resume_caller`].
    pub unsafe fn begin(state: *mut lua_State, budget: Duration, sampled: bool) -> Option<Self> {
        WATCH.with(|watch| {
            let caller_budget = watch.budget.swap(UNWATCHED, Relaxed);
            let caller_spent = watch.spent.load(Relaxed);
            if caller_budget == UNWATCHED {
                watch.state.store(state, Relaxed);
            } else if caller_spent > caller_budget {
                watch.budget.store(caller_budget, Relaxed);
                return None;
            }
            watch.spent.store(0, Relaxed);
            watch
                .budget
                .store((budget.as_nanos() as u64).max(1), Relaxed);
            Some(Self {
                caller_budget,
                caller_spent,
                caller_is_sampled: watch.is_sampled.swap(sampled, Relaxed),
            })
        })
    }

    /// Stops the clock, and says whether the callback went over its budget.
    pub fn end(&self) -> bool {
        WATCH.with(|watch| {
            let budget = watch.budget.swap(UNWATCHED, Relaxed);
            // SAFETY: the shift's state is open.
            unsafe { gmod_resume(watch.state.load(Relaxed), interrupted) };
            watch.spent.load(Relaxed) > budget
        })
    }

    /// After [`Self::end`].
    pub fn spent(&self) -> Duration {
        Duration::from_nanos(WATCH.with(|watch| watch.spent.load(Relaxed)))
    }

    /// After [`Self::end`]. With `charged`, the callback's time counts against its caller too.
    pub fn resume_caller(self, charged: bool) {
        WATCH.with(|watch| {
            let spent = self.caller_spent + u64::from(charged) * watch.spent.load(Relaxed);
            watch.spent.store(spent, Relaxed);
            watch.is_sampled.store(self.caller_is_sampled, Relaxed);
            if self.caller_budget != UNWATCHED && spent > self.caller_budget {
                watch.interrupt(true);
            }
            watch.budget.store(self.caller_budget, Relaxed);
        });
    }
}
