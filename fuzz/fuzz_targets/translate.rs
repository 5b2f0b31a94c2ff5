#![no_main]

#[path = "../../crates/wirefold-request/tests/fuzz_translate.rs"]
mod body;
mod defaults;

libfuzzer_sys::fuzz_target!(init: defaults::apply(), |data: &[u8]| body::check(data));
