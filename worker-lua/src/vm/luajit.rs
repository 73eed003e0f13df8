//! The functions that `luajit.c` adds to LuaJIT, where each is explained.

use std::ffi::c_int;

use mlua::ffi::{lua_Hook, lua_State};

unsafe extern "C" {
    pub(super) fn gmod_interrupt(state: *mut lua_State, hook: lua_Hook, overdue: c_int);
    pub(super) fn gmod_resume(state: *mut lua_State, hook: lua_Hook);
    pub(super) safe fn gmod_set_stack_floor(address: usize);
    pub(super) fn gmod_drop_finalizers(state: *mut lua_State);
    pub(super) fn gmod_set_triples(state: *mut lua_State);
}
