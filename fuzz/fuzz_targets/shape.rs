#![no_main]

#[path = "../../crates/json-shape/tests/fuzz_shape.rs"]
mod body;
mod defaults;

libfuzzer_sys::fuzz_target!(init: defaults::apply(), |data: &[u8]| {
    body::check(data);
});
