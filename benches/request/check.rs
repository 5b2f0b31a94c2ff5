//! Checking a 50 MB request full of images, beside parsing it into a `serde_json::Value`.

use std::hint::black_box;
use std::time::Duration;

use serde_json::Value;
use wirefold_request::{FindingKind, Limits, Provider};

use crate::images;
use crate::timing::time;

pub fn run(is_measuring: bool) {
    let (size, rounds) = if is_measuring { (images::FULL_SIZE, 15) } else { (1 << 20, 1) };
    println!("{:<26} {:>9} {:>9} {:>9}", "request", "check", "Value", "speed-up");
    for (name, request) in images::cases(size) {
        measure(name, request.as_bytes(), rounds);
    }
}

fn measure(name: &str, request: &[u8], rounds: usize) {
    let limits = Limits::new(Provider::OpenAi);
    let check = || {
        // The last image is mislabelled, so this finding shows that the check got to the end.
        let findings = wirefold_request::check(black_box(request), &limits).unwrap();
        assert!(matches!(&findings[..], [only] if only.kind == FindingKind::MediaTypeMismatch));
    };
    let parse = || serde_json::from_slice::<Value>(black_box(request)).unwrap();

    let (mut checking, mut parsing) = (Duration::MAX, Duration::MAX);
    for _ in 0..rounds {
        checking = checking.min(time(check));
        parsing = parsing.min(time(parse));
    }
    let speed_up = parsing.div_duration_f64(checking);
    println!("{name:<26} {checking:>9.1?} {parsing:>9.1?} {speed_up:>9.2}");
}
