#![no_main]

#[path = "../../crates/media-sniff/tests/fuzz_sniff.rs"]
mod body;
mod defaults;

libfuzzer_sys::fuzz_target!(init: defaults::apply(), |data: &[u8]| body::check(data));
