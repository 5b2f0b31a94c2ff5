#![no_main]

#[path = "../../crates/wirefold-tape/tests/fuzz_tape_read.rs"]
mod body;
mod defaults;

libfuzzer_sys::fuzz_target!(init: defaults::apply(), |data: &[u8]| body::check(data));
