//! Functions written in Rust, bound through the raw C API.
//!
//! A native takes and returns only numbers, strings and booleans, so it never runs a script's
//! code. Tables and objects are the business of the engine's Lua around it.

use std::borrow::Cow;
use std::ffi::{CString, c_char, c_int};

use game::Game;
use mlua::ffi::{self, lua_State};

use super::guard::{Frame, frames};
use super::{Context, Owners, luajit, watchdog};
use crate::natives::Host;

/// An error is the message of a Lua error.
pub(crate) type Outcome<T = ()> = Result<T, String>;
pub(crate) type Native = fn(&mut Call<'_>) -> Outcome;

unsafe extern "C-unwind" {
    /// LuaJIT's own, whose mode is enforced by its parser.
    fn luaL_loadbufferx(
        state: *mut lua_State,
        text: *const c_char,
        length: usize,
        name: *const c_char,
        mode: *const c_char,
    ) -> c_int;
}

/// One call of a native. Arguments count from 1, and what is pushed is returned.
pub(crate) struct Call<'a> {
    pub game: &'a mut Game,
    pub host: &'a mut Host,
    pub owners: &'a Owners,
    state: *mut lua_State,
    arguments: c_int,
}

impl<'a> Call<'a> {
    pub fn argument_count(&self) -> c_int {
        self.arguments
    }

    fn kind(&self, index: c_int) -> c_int {
        if (1..=self.arguments).contains(&index) {
            // SAFETY: the index is that of an argument.
            unsafe { ffi::lua_type(self.state, index) }
        } else {
            ffi::LUA_TNIL
        }
    }

    pub fn is_true(&self, index: c_int) -> bool {
        // SAFETY: what is not nil is an argument.
        self.kind(index) != ffi::LUA_TNIL && unsafe { ffi::lua_toboolean(self.state, index) } != 0
    }

    /// A number, or a string that holds one.
    pub fn number(&self, index: c_int) -> Outcome<f64> {
        let mut is_number = 0;
        if (1..=self.arguments).contains(&index) {
            // SAFETY: the index is that of an argument.
            let number = unsafe { ffi::lua_tonumberx(self.state, index, &mut is_number) };
            if is_number != 0 {
                return Ok(number);
            }
        }
        Err(self.mismatch(index, "number"))
    }

    pub fn number_or(&self, index: c_int, default: f64) -> Outcome<f64> {
        match self.kind(index) {
            ffi::LUA_TNIL => Ok(default),
            _ => self.number(index),
        }
    }

    /// A string, or a number as one.
    pub fn bytes(&self, index: c_int) -> Outcome<&'a [u8]> {
        let is_argument = (1..=self.arguments).contains(&index);
        // SAFETY: an argument stays on the stack, and so alive, until the native returns.
        let bytes = is_argument.then(|| unsafe { bytes_at(self.state, index) });
        (bytes.flatten()).ok_or_else(|| self.mismatch(index, "string"))
    }

    /// The same as text of a length that any message can carry.
    pub fn text(&self, index: c_int) -> Outcome<Cow<'a, str>> {
        let bytes = self.bytes(index)?;
        if bytes.len() > shm_protocol::control::TEXT_LIMIT {
            return Err(format!("bad argument #{index} (the string is too long)"));
        }
        Ok(String::from_utf8_lossy(bytes))
    }

    #[cold]
    fn mismatch(&self, index: c_int, expected: &str) -> String {
        // SAFETY: the names of types are constants.
        let got =
            unsafe { std::ffi::CStr::from_ptr(ffi::lua_typename(self.state, self.kind(index))) };
        let got = got.to_string_lossy();
        format!("bad argument #{index} ({expected} expected, got {got})")
    }

    pub fn push_number(&self, number: impl Into<f64>) -> Outcome {
        // SAFETY: LuaJIT grows the stack on each push.
        unsafe { ffi::lua_pushnumber(self.state, number.into()) };
        Ok(())
    }

    pub fn push_bool(&self, value: bool) -> Outcome {
        // SAFETY: as above.
        unsafe { ffi::lua_pushboolean(self.state, value.into()) };
        Ok(())
    }

    pub fn push_text(&self, text: &str) -> Outcome {
        self.push_bytes(text.as_bytes())
    }

    pub fn push_bytes(&self, text: &[u8]) -> Outcome {
        // SAFETY: as above. If memory runs out, the error unwinds like a panic.
        unsafe { ffi::lua_pushlstring(self.state, text.as_ptr().cast(), text.len()) };
        Ok(())
    }

    /// Packs floats into a string, for the FFI to read. That would take some NaNs for pointers.
    pub fn push_packed(&self, floats: impl Iterator<Item = f32>) -> Outcome {
        let safe = floats.map(|it| if it.is_nan() { 0.0 } else { it });
        self.push_bytes(&Vec::from_iter(safe.flat_map(f32::to_ne_bytes)))
    }

    /// An error once the script has used up its time. For a native that can run long.
    pub fn check_time(&self) -> Outcome {
        match watchdog::is_overdue() {
            true => Err("stopped by the watchdog".to_owned()),
            false => Ok(()),
        }
    }

    /// Pushes the function that Lua source makes, or the message of its syntax error. Bytecode is
    /// refused.
    pub fn push_chunk(&self, source: &[u8], name: &str) -> Outcome {
        let name = CString::new(name).map_err(|_| "a script's name holds a zero byte")?;
        let (text, mode) = (source.as_ptr().cast(), c"t".as_ptr());
        // SAFETY: the buffers are valid for the call, which catches its own errors.
        unsafe { luaL_loadbufferx(self.state, text, source.len(), name.as_ptr(), mode) };
        Ok(())
    }
}

/// Runs a native. Its upvalues are the [`Context`] and the [`Native`].
pub(super) unsafe extern "C-unwind" fn dispatch(state: *mut lua_State) -> c_int {
    // SAFETY: the upvalues were set by `bind_natives`. The game is lent for the whole of the call into
    // Lua, and the borrow of the host keeps any other native from using it meanwhile.
    unsafe {
        let context = context(state);
        let native = *ffi::lua_touserdata(state, ffi::lua_upvalueindex(2)).cast::<Native>();
        let arguments = ffi::lua_gettop(state);
        let outcome = match (context.host.try_borrow_mut(), context.game.get()) {
            (Ok(mut host), Some(mut game)) => {
                let outcome = native(&mut Call {
                    game: game.as_mut(),
                    host: &mut host,
                    owners: &context.owners,
                    state,
                    arguments,
                });
                (host.entities).follow(game.as_mut(), |index| forget_copy(state, index));
                outcome
            }
            _ => Err("the engine cannot be called from this finalizer".to_owned()),
        };
        match outcome {
            Ok(()) => ffi::lua_gettop(state) - arguments,
            Err(message) => {
                context.owners.note_refusal(&message);
                raise(state, &message)
            }
        }
    }
}

/// The name in the registry of `engine.copies`, which has a place for each entity's index.
pub(super) const COPIES: &std::ffi::CStr = c"copies of entities";

/// Drops what entity.lua knows of the entity at an index.
pub(super) unsafe fn forget_copy(state: *mut lua_State, index: usize) {
    // SAFETY: the caller vouches for the state. The table is there, and has a slot for the index.
    unsafe {
        ffi::lua_getfield(state, ffi::LUA_REGISTRYINDEX, COPIES.as_ptr());
        ffi::lua_pushboolean(state, 0);
        ffi::lua_rawseti_(state, -2, index as c_int);
        ffi::lua_pop(state, 1);
    }
}

/// `engine.set_triples(vector, angle)` tells the interpreter's shortcuts of those two ctypes.
pub(super) unsafe extern "C-unwind" fn set_triples(state: *mut lua_State) -> c_int {
    // SAFETY: only the engine's Lua can call this, and it passes two ctypes.
    unsafe { luajit::gmod_set_triples(state) };
    0
}

/// The first upvalue of the running function, which must be the [`Context`].
pub(super) unsafe fn context<'a>(state: *mut lua_State) -> &'a Context {
    // SAFETY: the context outlives the state.
    unsafe { &*ffi::lua_touserdata(state, ffi::lua_upvalueindex(1)).cast() }
}

/// The string or number at `index`. The bytes last as long as it stays on the stack.
pub(super) unsafe fn bytes_at<'a>(state: *mut lua_State, index: c_int) -> Option<&'a [u8]> {
    let mut length = 0;
    // SAFETY: the caller vouches for the index, and LuaJIT for the length.
    unsafe {
        let start = ffi::lua_tolstring(state, index, &mut length);
        (!start.is_null()).then(|| std::slice::from_raw_parts(start.cast(), length))
    }
}

/// Raises a Lua error at the calling script's line. It unwinds through Rust's frames like a panic.
pub(super) unsafe fn raise(state: *mut lua_State, message: &str) -> ! {
    // SAFETY: the caller is a C function that LuaJIT is running.
    unsafe {
        let script = frames(state).find(Frame::is_a_scripts);
        ffi::luaL_where(state, script.map_or(1, |frame| frame.level));
        ffi::lua_pushlstring(state, message.as_ptr().cast(), message.len());
        ffi::lua_concat(state, 2);
        ffi::lua_error(state)
    }
}
