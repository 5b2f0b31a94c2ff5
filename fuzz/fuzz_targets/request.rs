#![no_main]

#[path = "../../crates/wirefold-request/tests/fuzz_request.rs"]
mod body;

libfuzzer_sys::fuzz_target!(|data: &[u8]| body::check(data));
