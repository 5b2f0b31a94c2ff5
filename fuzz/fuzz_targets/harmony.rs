#![no_main]

#[path = "../../crates/harmony-lexer/tests/fuzz_harmony.rs"]
mod body;
mod defaults;

libfuzzer_sys::fuzz_target!(init: defaults::apply(), |data: &[u8]| body::check(data));
