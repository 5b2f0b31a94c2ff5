#![no_main]

#[path = "../../crates/utf8-incremental/tests/fuzz_utf8.rs"]
mod body;
mod defaults;

libfuzzer_sys::fuzz_target!(init: defaults::apply(), |data: &[u8]| body::check(data));
