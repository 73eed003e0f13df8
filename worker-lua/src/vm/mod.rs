//! One LuaJIT state, with the engine's natives and Lua in it and the guards around it.

#![allow(unsafe_code)]

#[cfg(panic = "abort")]
compile_error!("Lua's errors unwind through Rust code, which needs panic = \"unwind\"");

mod guard;
mod luajit;
mod memory;
mod native;
mod owners;
mod prelude;
mod slab;
mod watchdog;

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_void};
use std::ptr::NonNull;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use game::Game;
use mlua::ffi::{self, lua_CFunction, lua_State};
use mlua::{FromLua, Function, IntoLuaMulti, Lua, Table};
use shm_protocol::control::{Report, TEXT_LIMIT};

use crate::natives::{self, Host};
pub(crate) use native::{Call, Native, Outcome};
pub(crate) use owners::{Fault, OwnerId, Owners, Usage};
pub(crate) use prelude::{DATA, PRELUDE};
use watchdog::Watchdog;
pub(crate) use watchdog::read_clock;

/// The start of the chunk names of the engine's own Lua.
const BUILT_IN: &str = "[engine] ";
/// The native stack that scripts may use up.
const STACK_BYTES: usize = 1 << 20;

/// There is no `io` and no `package`. `sandbox.lua` cuts down or hides the last four.
const LIBRARIES: [(&CStr, lua_CFunction); 9] = [
    (c"_G", ffi::luaopen_base),
    (c"table", ffi::luaopen_table),
    (c"string", ffi::luaopen_string),
    (c"math", ffi::luaopen_math),
    (c"bit", ffi::luaopen_bit),
    (c"os", ffi::luaopen_os),
    (c"debug", ffi::luaopen_debug),
    (c"jit", ffi::luaopen_jit),
    (c"ffi", ffi::luaopen_ffi),
];

/// What the functions written in Rust share.
struct Context {
    owners: Owners,
    host: RefCell<Host>,
    /// Set while Lua runs.
    game: Cell<Option<NonNull<Game>>>,
}

thread_local! {
    /// Set while Lua runs.
    static RUNNING: Cell<Option<NonNull<Context>>> = const { Cell::new(None) };
}

fn with_owners(work: impl FnOnce(&Owners)) {
    if let Some(context) = RUNNING.get() {
        // SAFETY: the context outlives the call into Lua.
        work(unsafe { &context.as_ref().owners });
    }
}

/// Closes the state when dropped.
struct State(NonNull<lua_State>);

impl Drop for State {
    fn drop(&mut self) {
        // SAFETY: nothing refers to the state any more: see the order of `Vm`'s fields.
        unsafe {
            luajit::gmod_drop_finalizers(self.0.as_ptr());
            ffi::lua_close(self.0.as_ptr());
        }
    }
}

/// The fields drop in order: references into the state, the state, then what its finalizers and
/// its allocator use.
pub(crate) struct Vm {
    engine: Table,
    /// `engine.call`.
    guarded_call: Function,
    state: State,
    context: Rc<Context>,
    _watchdog: Watchdog,
}

impl Vm {
    /// A state in which the engine's Lua has run, and no script yet.
    pub fn new(host: Host, report: fn(Report), seed: u32, game: &mut Game) -> Result<Self> {
        let watchdog = Watchdog::start().context("starting the watchdog's timer")?;
        let context = Rc::new(Context {
            owners: Owners::new(report),
            host: RefCell::new(host),
            game: Cell::new(None),
        });
        context.owners.set_limits(&game.convars);
        let state = open_state(&context)?;
        // SAFETY: the state is open, and outlives the reference and all that is made with it.
        let lua = unsafe { Lua::get_or_init_from_ptr(state.0.as_ptr()) };
        let (engine, guarded_call) = bind_natives(lua, &context).map_err(plain)?;
        let vm = Self {
            engine,
            guarded_call,
            state,
            context,
            _watchdog: watchdog,
        };
        vm.lend(game, || {
            vm.engine.set("seed", seed)?;
            DATA.iter()
                .try_for_each(|(path, text)| vm.engine.set(*path, text()))
        })?;
        vm.run_prelude("engine/", game)?;
        vm.fire(game, "declare_missing", ())?;
        Ok(vm)
    }

    /// Runs one folder of the engine's Lua.
    pub fn run_prelude(&self, folder: &str, game: &mut Game) -> Result<()> {
        let mut files = PRELUDE.iter().filter(|(path, _)| path.starts_with(folder));
        files.try_for_each(|(path, source)| self.run_private(path, &source(), game))
    }

    /// Runs Lua that is given the `engine` table, and is under no guard.
    pub fn run_private(&self, name: &str, source: &str, game: &mut Game) -> Result<()> {
        // SAFETY: the state is open, and outlives the reference and all that is made with it.
        let lua = unsafe { Lua::get_or_init_from_ptr(self.state.0.as_ptr()) };
        let chunk = lua.load(source).set_name(format!("={BUILT_IN}{name}"));
        self.lend(game, || chunk.call(&self.engine))
    }

    /// Something that the engine's Lua has left in its table.
    pub fn get<T: FromLua>(&self, name: &str) -> Result<T> {
        self.engine.raw_get(name).map_err(plain)
    }

    pub fn owners(&self) -> &Owners {
        &self.context.owners
    }

    pub fn host(&self) -> std::cell::RefMut<'_, Host> {
        self.context.host.borrow_mut()
    }

    /// Calls a function of the `engine` table.
    pub fn fire(&self, game: &mut Game, event: &str, arguments: impl IntoLuaMulti) -> Result<()> {
        self.owners().set_limits(&game.convars);
        self.lend(game, || {
            let function: Function = self.engine.raw_get(event)?;
            let engine = OwnerId::ENGINE.index();
            self.guarded_call.call((engine, true, function, arguments))
        })
    }

    /// Whether a script that was stopped for its memory has left much of it behind, in globals
    /// or in the tables of others. Only a new state gets that back.
    pub fn is_clogged(&self, game: &mut Game) -> Result<bool> {
        let Some(hoarder) = self.owners().hoarder.take() else {
            return Ok(false);
        };
        self.fire(game, "on_memory_shortage", ())?;
        let memory = &self.owners().memory;
        Ok(memory.held_by(hoarder) > memory.limit.get() / 8)
    }

    /// Fails unless the watchdog can stop a loop that has been compiled to machine code.
    pub fn check_watchdog(&self, game: &mut Game) -> Result<()> {
        let owner = self.owners().add("the watchdog's check", None, false);
        self.owners().budgets.set([Duration::from_nanos(1); 2]);
        let stopped = self.lend(game, || {
            let check: Function = self.engine.raw_get("check_watchdog")?;
            check.call::<bool>(owner.map(OwnerId::index))
        })?;
        ensure!(
            stopped,
            "this build of LuaJIT cannot interrupt a compiled loop"
        );
        Ok(())
    }

    fn lend<T>(&self, game: &mut Game, run: impl FnOnce() -> mlua::Result<T>) -> Result<T> {
        // SAFETY: the state is open, and no Lua is running in it.
        let forget = |index| unsafe { native::forget_copy(self.state.0.as_ptr(), index) };
        self.host().entities.begin_cue(game, forget);
        self.context.game.set(Some(NonNull::from(game)));
        RUNNING.set(Some(NonNull::from(&*self.context)));
        let top = (&raw const self).addr();
        self.owners().stack_top.set(top);
        luajit::gmod_set_stack_floor(top.saturating_sub(STACK_BYTES));
        let result = run();
        luajit::gmod_set_stack_floor(0);
        RUNNING.set(None);
        self.context.game.set(None);
        result.map_err(plain)
    }
}

/// mlua's errors cannot cross threads, as anyhow's must.
fn plain(error: mlua::Error) -> anyhow::Error {
    anyhow::anyhow!("{error}")
}

/// The start of a script's string, as text.
pub(crate) fn shortened(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(TEXT_LIMIT)]).into_owned()
}

fn open_state(context: &Context) -> Result<State> {
    let ledger = std::ptr::from_ref(&context.owners.memory).cast_mut().cast();
    // SAFETY: the ledger is changed only through cells, and outlives the state. The libraries fit
    // in the engine's reserve of memory, so opening them raises no error.
    unsafe {
        let state = NonNull::new(ffi::lua_newstate(memory::allocate, ledger));
        let state = State(state.context("there is no memory for a Lua state")?);
        for (name, open) in LIBRARIES {
            ffi::luaL_requiref(state.0.as_ptr(), name.as_ptr(), open, 1);
            ffi::lua_settop(state.0.as_ptr(), 0);
        }
        Ok(state)
    }
}

/// Returns the `engine` table and its `call`.
fn bind_natives(lua: &Lua, context: &Context) -> mlua::Result<(Table, Function)> {
    let pointer =
        |to: *const c_void| mlua::Value::LightUserData(mlua::LightUserData(to.cast_mut()));
    let closure = |function: lua_CFunction, upvalue: mlua::Value| {
        let upvalues = (pointer(std::ptr::from_ref(context).cast()), upvalue);
        // SAFETY: the two upvalues are on the stack, and are what each function says it takes.
        unsafe { lua.exec_raw::<Function>(upvalues, |to| ffi::lua_pushcclosure(to, function, 2)) }
    };
    let (globals, engine) = (lua.globals(), lua.create_table()?);
    let on_error = closure(guard::on_error, mlua::Nil)?;
    let guarded_call = closure(guard::call, mlua::Value::Function(on_error))?;
    engine.set("call", &guarded_call)?;
    let copies = lua.create_table_with_capacity(game::entities::SLOT_LIMIT, 0)?;
    lua.set_named_registry_value(&native::COPIES.to_string_lossy(), &copies)?;
    engine.set("copies", copies)?;
    engine.set("set_triples", closure(native::set_triples, mlua::Nil)?)?;

    for (path, native) in natives::ALL.iter().copied().flatten() {
        let function = closure(native::dispatch, pointer(std::ptr::from_ref(native).cast()))?;
        match path.split_once('.') {
            None => globals.set(*path, function)?,
            Some(("engine", name)) => engine.set(name, function)?,
            Some((library, name)) => {
                if !globals.contains_key(library)? {
                    globals.set(library, lua.create_table()?)?;
                }
                globals.get::<Table>(library)?.set(name, function)?;
            }
        }
    }
    Ok((engine, guarded_call))
}
