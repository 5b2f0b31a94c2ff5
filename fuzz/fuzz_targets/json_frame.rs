#![no_main]

#[path = "../../crates/json-frame/tests/fuzz_json_frame.rs"]
mod body;

libfuzzer_sys::fuzz_target!(|data: &[u8]| body::check(data));
