//! The game realm, on what net and the renderer could write to its rings.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if data.first() == Some(&0) {
        worker_lua::exercise(data, vfs::Vfs::open(&Default::default())).unwrap();
    }
});
