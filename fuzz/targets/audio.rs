#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = worker_audio::exercise(bytes, &Default::default());
});
