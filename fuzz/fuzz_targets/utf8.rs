#![no_main]

#[path = "../../crates/utf8-incremental/tests/fuzz_utf8.rs"]
mod body;

libfuzzer_sys::fuzz_target!(|data: &[u8]| body::check(data));
