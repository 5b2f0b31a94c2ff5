#![no_main]

#[path = "../../crates/sse-frame/tests/fuzz_sse.rs"]
mod body;
mod defaults;

libfuzzer_sys::fuzz_target!(init: defaults::apply(), |data: &[u8]| body::check(data));
