//! Translating a request, beside parsing it into a `serde_json::Value` and writing that out again.

use std::hint::black_box;
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use serde_json::Value;
use wirefold_request::{Client, Options, Target, Translation, translate_from};

use crate::agent;
use crate::timing::time;

const PAIRS: [(Client, Target); 6] = [
    (Client::Anthropic, Target::Compatible),
    (Client::Anthropic, Target::Gemini),
    (Client::Anthropic, Target::Bedrock),
    (Client::OpenAiChat, Target::Anthropic),
    (Client::OpenAiResponses, Target::Anthropic),
    (Client::Gemini, Target::Responses),
];

/// How often the two sides alternate, so that a noisy moment cannot cover all the rounds of one.
const TURNS: usize = 5;

pub fn agents(is_measuring: bool) {
    let sizes: &[usize] = if is_measuring { &[50_000, 500_000, 5_000_000] } else { &[50_000] };
    println!(
        "\n{:<44} {:>9} {:>9} {:>9} {:>9} {:>13}",
        "translation", "bytes", "ours", "Value", "speed-up", "peak/request"
    );
    for &size in sizes {
        let rounds = if is_measuring { 200_000_000 / size } else { 1 };
        for (client, target) in PAIRS {
            let request = agent::request(client, size, None);
            row(&format!("{client} to {target}"), (client, target), request.as_bytes(), rounds);
        }
        let request = agent::request(Client::Anthropic, size, Some(Target::Responses));
        let pair = (Client::Anthropic, Target::Responses);
        row("anthropic to responses, with envelopes", pair, request.as_bytes(), rounds);
    }
}

fn row(name: &str, (client, target): (Client, Target), request: &[u8], rounds: usize) {
    let options = Options::for_target(target).with_model("example-model");
    let translate = || translate_from(client, "", black_box(request), &options).unwrap();
    // Every call has a path, so this shows that all of them arrived.
    let results = |json: &str| json.matches("crates/example/src/file_").count();
    assert_eq!(results(&translate().request), results(str::from_utf8(request).unwrap()));
    let (ours, theirs) = best_times(translate, request, rounds);
    // The request counts towards the peak, and a new thread has no buffers to reuse.
    let measure = || allocation_counter::measure(|| drop(translate())).bytes_max;
    let peak = request.len() as u64 + thread::scope(|scope| scope.spawn(measure).join().unwrap());
    println!(
        "{name:<44} {:>9} {ours:>9.1?} {theirs:>9.1?} {:>9.2} {:>13.2}",
        request.len(),
        theirs.div_duration_f64(ours),
        peak as f64 / request.len() as f64,
    );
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
