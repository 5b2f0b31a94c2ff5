//! Checking a 50 MB request full of images, beside parsing it into a `serde_json::Value`.

use std::hint::black_box;
use std::time::Duration;

use serde_json::{Value, json};
use wirefold_request::{FindingKind, Limits, Provider};

use crate::timing::time;

const REQUEST_BYTES: usize = 50 << 20;

pub fn run(is_measuring: bool) {
    let (size, rounds) = if is_measuring { (REQUEST_BYTES, 15) } else { (1 << 20, 1) };
    println!(
        "{:<26} {:>9} {:>9} {:>12} {:>16}",
        "request", "check", "Value", "check/Value", "peak/request"
    );
    measure("1 image", &request(size, 1), rounds);
    measure("50 images", &request(size, 50), rounds);
    measure("1000 images", &request(size, 1000), rounds);
    measure("50 images, / written \\/", &request(size, 50).replace('/', "\\/"), rounds);
}

fn measure(name: &str, request: &str, rounds: usize) {
    let request = request.as_bytes();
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
    // The request itself counts towards the peak.
    let peak = request.len() as u64 + allocation_counter::measure(check).bytes_max;
    println!(
        "{name:<26} {checking:>9.1?} {parsing:>9.1?} {:>12.2} {:>16.3}",
        checking.div_duration_f64(parsing),
        peak as f64 / request.len() as f64,
    );
}

/// An agent's conversation of about `size` bytes, with a screenshot in each tool result.
fn request(size: usize, images: usize) -> String {
    let data = base64_simd::STANDARD.encode_to_string(png(size / images / 4 * 3));
    let messages = (1..=images).flat_map(|number| {
        let id = format!("toolu_{number}");
        let mime = if number == images { "image/jpeg" } else { "image/png" };
        let source = json!({"type": "base64", "media_type": mime, "data": data});
        let call = json!({"type": "tool_use", "id": id, "name": "screenshot", "input": {}});
        let content =
            json!([{"type": "text", "text": "Done."}, {"type": "image", "source": source}]);
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": content});
        [
            json!({"role": "assistant", "content": [call]}),
            json!({"role": "user", "content": [result]}),
        ]
    });
    json!({"model": "example-model", "messages": messages.collect::<Value>()}).to_string()
}

/// A PNG header and then noise, which is what compressed pixels look like.
fn png(len: usize) -> Vec<u8> {
    let header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x07\x80\0\0\x04\x38";
    let states = std::iter::successors(Some(1_u64), |state| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1))
    });
    header.iter().copied().chain(states.map(|state| (state >> 56) as u8)).take(len).collect()
}
