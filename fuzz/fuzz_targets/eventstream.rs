#![no_main]

#[path = "../../crates/eventstream/tests/fuzz_eventstream.rs"]
mod body;
mod defaults;

libfuzzer_sys::fuzz_target!(init: defaults::apply(), |data: &[u8]| body::check(data));
