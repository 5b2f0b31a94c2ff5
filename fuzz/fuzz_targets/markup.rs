#![no_main]

#[path = "../../crates/markup-lexer/tests/fuzz_markup.rs"]
mod body;
mod defaults;

libfuzzer_sys::fuzz_target!(init: defaults::apply(), |data: &[u8]| body::check(data));
