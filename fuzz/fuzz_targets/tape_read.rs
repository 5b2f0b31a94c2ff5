#![no_main]

#[path = "../../crates/wirefold-tape/tests/fuzz_tape_read.rs"]
mod body;

libfuzzer_sys::fuzz_target!(|data: &[u8]| body::check(data));
