#![no_main]

#[path = "../../crates/media-sniff/tests/fuzz_sniff.rs"]
mod body;

libfuzzer_sys::fuzz_target!(|data: &[u8]| body::check(data));
