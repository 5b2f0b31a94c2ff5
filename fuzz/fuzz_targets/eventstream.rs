#![no_main]

#[path = "../../crates/eventstream/tests/fuzz_eventstream.rs"]
mod body;

libfuzzer_sys::fuzz_target!(|data: &[u8]| body::check(data));
