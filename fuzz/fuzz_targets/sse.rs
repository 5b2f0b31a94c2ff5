#![no_main]

#[path = "../../crates/sse-frame/tests/fuzz_sse.rs"]
mod body;

libfuzzer_sys::fuzz_target!(|data: &[u8]| body::check(data));
