//! Vectors and entity getters, against the same written as plain C-API userdata and functions,
//! which is how the retail game binds them. The baseline has LuaJIT's own allocator.

use std::ffi::{CString, c_int};
use std::process::ExitCode;

use bench::{Verdict, cpu_time, in_turns};
use mlua_sys::*;
use worker_lua::LoneRealm;

const TURNS: u32 = 1_000_000;
const ROUNDS: usize = 7;

/// What is measured, the body of its loop, and that of a loop that stores the results.
const CASES: [(&str, &str, &str); 2] = [
    (
        "Vector arithmetic",
        "sum = sum + (a + b * turn).x",
        "kept[turn % 64 + 1] = a + b * turn",
    ),
    (
        "Entity getters",
        "sum = sum + entity:GetPos().x + entity:Health()",
        "kept[turn % 64 + 1], sum = entity:GetPos(), sum + entity:Health()",
    ),
];

fn script(body: &str, is_compiled: bool) -> String {
    format!(
        "local function work(a, b, entity, kept)
            local sum = 0
            for turn = 1, {TURNS} do {body} end
            return sum
        end
        if not {is_compiled} then jit.off(work) end
        Result = work(Vector(1, 2, 3), Vector(4, 5, 6), LocalPlayer(), {{}})"
    )
}

/// The baseline's state. Each function has the metatables of Vector and Entity as its upvalues.
struct Baseline(*mut lua_State);

struct Entity {
    origin: [f32; 3],
    health: i32,
}

static PLAYER: Entity = Entity {
    origin: [0.0; 3],
    health: 100,
};

const VECTOR: c_int = lua_upvalueindex(1);
const ENTITY: c_int = lua_upvalueindex(2);

// SAFETY, for all below: LuaJIT calls these with a live state, and `checked` tells the types.
unsafe fn push<T>(state: *mut lua_State, class: c_int, value: T) -> c_int {
    unsafe {
        lua_newuserdata(state, size_of::<T>())
            .cast::<T>()
            .write(value);
        lua_pushvalue(state, class);
        lua_setmetatable(state, -2);
    }
    1
}

unsafe fn checked<T: Copy>(state: *mut lua_State, index: c_int, class: c_int) -> T {
    unsafe {
        if lua_getmetatable(state, index) == 0 || lua_rawequal(state, -1, class) == 0 {
            luaL_argerror(state, index, c"wrong type".as_ptr());
        }
        lua_pop(state, 1);
        *lua_touserdata(state, index).cast()
    }
}

unsafe extern "C-unwind" fn new_vector(state: *mut lua_State) -> c_int {
    unsafe {
        push(
            state,
            VECTOR,
            [1, 2, 3].map(|at| lua_tonumber(state, at) as f32),
        )
    }
}

unsafe extern "C-unwind" fn add(state: *mut lua_State) -> c_int {
    unsafe {
        let [a, b]: [[f32; 3]; 2] = [1, 2].map(|at| checked(state, at, VECTOR));
        push(state, VECTOR, [a[0] + b[0], a[1] + b[1], a[2] + b[2]])
    }
}

unsafe extern "C-unwind" fn multiply(state: *mut lua_State) -> c_int {
    unsafe {
        let (a, by) = (
            checked::<[f32; 3]>(state, 1, VECTOR),
            luaL_checknumber(state, 2),
        );
        push(state, VECTOR, a.map(|part| part * by as f32))
    }
}

unsafe extern "C-unwind" fn component(state: *mut lua_State) -> c_int {
    unsafe {
        let vector: [f32; 3] = checked(state, 1, VECTOR);
        let letter = *luaL_checkstring(state, 2) as u8;
        lua_pushnumber(state, vector[usize::from(letter - b'x')].into());
    }
    1
}

unsafe extern "C-unwind" fn local_player(state: *mut lua_State) -> c_int {
    unsafe { push(state, ENTITY, &PLAYER) }
}

unsafe extern "C-unwind" fn position(state: *mut lua_State) -> c_int {
    unsafe { push(state, VECTOR, checked::<&Entity>(state, 1, ENTITY).origin) }
}

unsafe extern "C-unwind" fn health(state: *mut lua_State) -> c_int {
    unsafe { lua_pushnumber(state, checked::<&Entity>(state, 1, ENTITY).health.into()) };
    1
}

impl Baseline {
    fn new() -> Self {
        let functions: [(c_int, _, lua_CFunction); 7] = [
            (1, c"__add", add),
            (1, c"__mul", multiply),
            (1, c"__index", component),
            (2, c"GetPos", position),
            (2, c"Health", health),
            (LUA_GLOBALSINDEX, c"Vector", new_vector),
            (LUA_GLOBALSINDEX, c"LocalPlayer", local_player),
        ];
        // SAFETY: the two metatables stay at the bottom of the new state's stack.
        unsafe {
            let state = luaL_newstate();
            luaL_openlibs(state);
            lua_settop(state, 0);
            (0..2).for_each(|_| lua_newtable(state));
            lua_pushvalue(state, 2);
            lua_setfield(state, 2, c"__index".as_ptr());
            for (table, name, function) in functions {
                (1..=2).for_each(|class| lua_pushvalue(state, class));
                lua_pushcclosure(state, function, 2);
                lua_setfield(state, table, name.as_ptr());
            }
            Self(state)
        }
    }

    fn run(&self, source: &str) {
        let source = CString::new(source).expect("a script");
        // SAFETY: the state is never closed.
        assert_eq!(unsafe { luaL_dostring(self.0, source.as_ptr()) }, 0);
    }
}

fn main() -> ExitCode {
    let (mut realm, baseline) = (LoneRealm::booted(&[]), Baseline::new());
    let mut verdict = Verdict::default();
    for (what, unstored, stored) in CASES {
        for (how, body, is_compiled, target) in [
            ("compiled", unstored, true, 10.0),
            ("compiled, results stored", stored, true, 4.0),
            ("interpreted", unstored, false, 0.67),
        ] {
            let source = script(body, is_compiled);
            let ours = || cpu_time(|| assert_eq!(realm.run(&source), [""; 0])).0;
            let (ours, peer) = in_turns(ROUNDS, ours, || cpu_time(|| baseline.run(&source)).0);
            verdict.faster(
                &format!("{what}, {how}, {TURNS} turns"),
                (ours, peer),
                target,
            );
        }
    }
    verdict.exit_code()
}
