#![no_main]

#[path = "../../crates/json-frame/tests/fuzz_json_frame.rs"]
mod body;
mod defaults;

libfuzzer_sys::fuzz_target!(init: defaults::apply(), |data: &[u8]| body::check(data));
