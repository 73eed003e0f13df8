//! GLua's translation, and LuaJIT's parser behind it. Nothing is run.

#![no_main]

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use worker_lua::LoneRealm;

thread_local! {
    static REALM: RefCell<ManuallyDrop<LoneRealm>> = ManuallyDrop::new(LoneRealm::booted(&[])).into();
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    REALM.with_borrow_mut(|realm| realm.check_syntax(data).unwrap());
});
