//! Translating a request, beside parsing it into a `serde_json::Value` and writing that out again.

use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use wirefold_request::{Client, Options, Target, Translation, translate_from};

use crate::agent::{self, Case};
use crate::timing::time;

/// How often the two sides alternate, so that a noisy moment cannot cover all the rounds of one.
const TURNS: usize = 5;

pub fn agents(is_measuring: bool) {
    println!(
        "\n{:<44} {:>9} {:>9} {:>9} {:>9}",
        "translation", "bytes", "ours", "Value", "speed-up"
    );
    for &size in if is_measuring { &agent::SIZES[..] } else { &agent::SIZES[..1] } {
        let rounds = if is_measuring { 200_000_000 / size } else { 1 };
        agent::cases(size).for_each(|case| row(&case, rounds));
    }
}

fn row(case: &Case, rounds: usize) {
    let Case { name, request, .. } = case;
    // Every call has a path, so this shows that all of them arrived.
    let results = |json: &str| json.matches("crates/example/src/file_").count();
    assert_eq!(results(&case.translate().request), results(request));
    let (ours, theirs) = best_times(|| case.translate(), request.as_bytes(), rounds);
    let speed_up = theirs.div_duration_f64(ours);
    println!("{name:<44} {:>9} {ours:>9.1?} {theirs:>9.1?} {speed_up:>9.2}", request.len());
}

/// Every request in `folder`, for each target of another dialect that does not refuse it.
pub fn real(folder: &Path) {
    let mut speed_ups = Vec::new();
    for &client in Client::ALL {
        for file in testkit::files_under(&folder.join(client.name())) {
            let request = fs::read(file).unwrap();
            for &target in Target::ALL.iter().filter(|target| !target.speaks(client)) {
                let options = Options::for_target(target).with_model("example-model");
                let translate = || translate_from(client, "", black_box(&request), &options);
                if translate().is_ok() {
                    let (ours, theirs) = best_times(|| translate().unwrap(), &request, 45);
                    speed_ups.push(theirs.div_duration_f64(ours));
                }
            }
        }
    }
    speed_ups.sort_by(f64::total_cmp);
    let [low, median, high] = [1, 5, 9].map(|tenths| speed_ups[speed_ups.len() * tenths / 10]);
    println!(
        "\n{} translations of real requests: the median speed-up is {median:.2}, \
         and four in five are from {low:.2} to {high:.2}",
        speed_ups.len()
    );
}

/// Each side frees what it built on the way, and keeps only its output.
fn best_times(
    ours: impl Fn() -> Translation,
    request: &[u8],
    rounds: usize,
) -> (Duration, Duration) {
    let theirs = || {
        let value: Value = serde_json::from_slice(black_box(request)).unwrap();
        let mut output = Vec::with_capacity(request.len());
        serde_json::to_writer(&mut output, &value).unwrap();
        output
    };
    // A turn is several rounds, so that neither side's allocations tidy up after the other's.
    let mut best = (Duration::MAX, Duration::MAX);
    for _ in 0..TURNS {
        best.0 = (0..rounds.div_ceil(TURNS)).fold(best.0, |best, _| best.min(time(&ours)));
        best.1 = (0..rounds.div_ceil(TURNS)).fold(best.1, |best, _| best.min(time(theirs)));
    }
    best
}
