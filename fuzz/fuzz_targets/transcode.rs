#![no_main]

#[path = "../../crates/wirefold/tests/fuzz_transcode.rs"]
mod body;
mod defaults;

libfuzzer_sys::fuzz_target!(init: defaults::apply(), |data: &[u8]| {
    body::check(data);
});
