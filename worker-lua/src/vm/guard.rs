//! `engine.call`, through which all of a script's code runs: with its breadcrumb, within its
//! budgets, and with its errors caught.

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_State};
use runtime::Breadcrumb;

use super::native::{bytes_at, context, raise};
use super::owners::{Fault, OwnerId, Owners};
use super::watchdog::Shift;
use super::{BUILT_IN, Context};

/// Each level takes native stack, which LuaJIT does not count.
const DEPTH_LIMIT: u32 = 100;
/// How many frames are searched for the script that an error came from.
const FRAME_LIMIT: c_int = 64;
/// The stack index of the error handler. The function and its arguments follow.
const HANDLER: c_int = 2;

/// `engine.call(owner, loading, function, ...)` returns `true` and the function's results, `false`
/// if it raised an error, or nothing if it must not be called again.
///
/// Its upvalues are the [`Context`] and [`on_error`].
#[inline(never)]
pub(super) unsafe extern "C-unwind" fn call(state: *mut lua_State) -> c_int {
    // SAFETY: LuaJIT calls this with a live state. Only the engine's Lua can, and it passes at
    // least three arguments, so every index below exists.
    unsafe {
        let owners = &context(state).owners;
        let Some(callee) = owners.runnable(ffi::lua_tonumber(state, 1) as u16) else {
            return 0;
        };
        let (owner, depth) = (callee.id, owners.depth.get());
        if depth == DEPTH_LIMIT {
            raise(state, "callbacks are nested too deeply");
        }
        let loading = ffi::lua_toboolean(state, 2) != 0;
        let is_patient = loading || owners.is_booting.get();
        let budget = owners.budgets.get()[usize::from(is_patient)];
        ffi::lua_pushvalue(state, ffi::lua_upvalueindex(2));
        ffi::lua_replace(state, HANDLER);
        // A script's callbacks for one event share a budget, or many slow ones could freeze the realm.
        let caller = owners.current();
        let is_shared = !is_patient && owner != OwnerId::ENGINE && caller == OwnerId::ENGINE;
        let left = match is_shared {
            true => owners.time_left(owner, budget),
            false => budget,
        };
        let Some(shift) = Shift::begin(state, left, callee.is_dispatcher) else {
            ffi::lua_pushboolean(state, 0);
            return 1;
        };

        let (breadcrumb, memory) = (Breadcrumb::of(callee.suspect), &owners.memory);
        let callers_payer = memory.payer.replace(owner);
        let callers_unsampled = memory.unsampled.replace(callee.relays.then_some(0));
        let callers_trail = owners.trail.take();
        owners.bill(callers_payer);
        owners.current.set(owner);
        owners.depth.set(depth + 1);
        let arguments = ffi::lua_gettop(state) - HANDLER - 1;
        let status = ffi::lua_pcall(state, arguments, ffi::LUA_MULTRET, HANDLER);
        let overran = shift.end();
        if is_shared {
            owners.charge_time(owner, shift.spent());
        }
        owners.depth.set(depth);
        owners.current.set(caller);
        owners.bill(memory.payer.replace(callers_payer));
        memory.unsampled.set(callers_unsampled);
        let trail = owners
            .trail
            .replace(callers_trail)
            .filter(|_| callee.relays);
        drop(breadcrumb);

        let mut fault = owners.fault.take().filter(|_| status == ffi::LUA_ERRRUN);
        let (mut newly_disabled, mut stopped) = (false, false);
        if overran {
            let place = fault
                .take()
                .map(|at| format!(" at {}:{}", at.file, at.line));
            let (limit, place) = (budget.as_millis(), place.unwrap_or_default());
            let reason = format!("ran for more than {limit} ms{place}");
            let culprit = trail.and_then(|trail| trail.first().copied());
            newly_disabled = owners.stop_callback(culprit.unwrap_or(owner), &reason);
            stopped = !(culprit.is_some() && newly_disabled || owners.forgives(owner));
        }
        stop_hoarder(owners);
        stopped |= owners.runnable(owner.index() as u16).is_none();
        if status != ffi::LUA_OK && !stopped && !overran {
            let fault = fault.unwrap_or_else(|| unplaced_fault(state, owners.file(owner)));
            owners.fail(owner, fault, !loading);
        }
        // A script answers for what it calls, except for another's first and last offence.
        shift.resume_caller(caller != OwnerId::ENGINE && (caller == owner || !newly_disabled));

        if stopped {
            return 0;
        }
        ffi::lua_pushboolean(state, (status == ffi::LUA_OK).into());
        ffi::lua_replace(state, HANDLER);
        if status != ffi::LUA_OK {
            ffi::lua_settop(state, HANDLER);
        }
        ffi::lua_gettop(state) - HANDLER + 1
    }
}

/// Finds out whose code a callback is running, and has that script pay from here on. A sample that
/// is `late` in the callback's time also narrows down who would be stopped.
pub(super) unsafe fn sample(state: *mut lua_State, late: bool) {
    super::with_owners(|owners| {
        let (current, mut others) = (owners.current(), Vec::new());
        if owners.memory.unsampled.get().is_none() {
            return;
        }
        // SAFETY: the caller is a hook of this state.
        for frame in unsafe { frames(state) }.take_while(|frame| !frame.is_guard) {
            let owner = owners
                .of_chunk(&frame.chunk)
                .filter(|&owner| owner != current);
            let other = owner.and_then(|owner| owners.runnable(owner.index() as u16));
            others.extend(other.filter(|it| !it.relays).map(|it| it.id));
        }
        others.reverse();
        let payer = others.first().copied().unwrap_or(current);
        owners.memory.payer.set(payer);
        owners.bill(payer);
        if late {
            let mut trail = owners.trail.take().unwrap_or_else(|| others.clone());
            trail.retain(|owner| others.contains(owner));
            owners.trail.set(Some(trail));
        }
    });
}

fn stop_hoarder(owners: &Owners) {
    let culprit = owners.memory.take_culprit();
    if let Some(hoarder) = culprit.filter(|&culprit| !owners.is_games_own(culprit)) {
        let limit = owners.memory.limit.get() >> 20;
        let reason = format!("used up the {limit} MiB of lua_memory_limit_mb");
        owners.disable(hoarder, &reason);
        owners.hoarder.set(Some(hoarder));
    }
}

/// The error on top of the stack, with no line known.
unsafe fn unplaced_fault(state: *mut lua_State, file: String) -> Fault {
    // SAFETY: the caller's stack holds the error.
    let message = format!("{file}: {}", unsafe { error_text(state) });
    Fault {
        file,
        line: 0,
        message,
    }
}

/// Runs no script's code, as `tostring` might.
unsafe fn error_text(state: *mut lua_State) -> String {
    // SAFETY: the caller's stack holds the error, and the bytes are copied at once.
    unsafe {
        match ffi::lua_type(state, -1) {
            ffi::LUA_TSTRING => super::shortened(bytes_at(state, -1).unwrap_or_default()),
            ffi::LUA_TNUMBER => ffi::lua_tonumber(state, -1).to_string(),
            _ => "an error without a message".to_owned(),
        }
    }
}

/// The error handler: notes the innermost line that is a script's and not the engine's.
///
/// Its upvalue is the [`Context`].
pub(super) unsafe extern "C-unwind" fn on_error(state: *mut lua_State) -> c_int {
    // SAFETY: LuaJIT calls this with the error on top of the stack.
    unsafe {
        let Context { owners, .. } = context(state);
        if let Some(frame) = frames(state).find(Frame::is_a_scripts) {
            owners.fault.set(Some(Fault {
                message: placed(&error_text(state), frame.file(), frame.line),
                file: frame.file().to_owned(),
                line: frame.line,
            }));
        }
    }
    1
}

/// A call in progress.
pub(super) struct Frame {
    chunk: String,
    line: c_int,
    pub level: c_int,
    is_guard: bool,
}

impl Frame {
    fn file(&self) -> &str {
        self.chunk.get(1..).unwrap_or_default()
    }

    pub fn is_a_scripts(&self) -> bool {
        self.line > 0 && !self.file().starts_with(BUILT_IN)
    }
}

/// The calls of a running state, innermost first.
pub(super) unsafe fn frames(state: *mut lua_State) -> impl Iterator<Item = Frame> {
    // SAFETY: a frame is plain data, for which zeros are valid. `lua_getinfo` fills in the string
    // that is read, and pushes the function that is popped.
    (0..FRAME_LIMIT).map_while(move |level| unsafe {
        let mut frame: ffi::lua_Debug = std::mem::zeroed();
        (ffi::lua_getstack(state, level, &mut frame) != 0).then(|| {
            ffi::lua_getinfo(state, c"Slf".as_ptr(), &mut frame);
            let function = ffi::lua_tocfunction(state, -1).map(|it| it as *const ());
            ffi::lua_pop(state, 1);
            Frame {
                chunk: CStr::from_ptr(frame.source).to_string_lossy().into_owned(),
                line: frame.currentline,
                level,
                is_guard: function == Some(call as *const ()),
            }
        })
    })
}

/// `message`, starting with a script's file and line: this one, unless it names one already.
fn placed(message: &str, file: &str, line: c_int) -> String {
    let located = message.split_once(": ").filter(|(place, _)| {
        let number = place.rsplit_once(':').map(|(_, number)| number);
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    });
    match located {
        Some((place, rest)) if place.starts_with(BUILT_IN) => format!("{file}:{line}: {rest}"),
        Some(_) => message.to_owned(),
        None => format!("{file}:{line}: {message}"),
    }
}
