//! Requests that are nearly all images, the last of which is mislabelled.

use serde_json::{Value, json};

pub const FULL_SIZE: usize = 50 << 20;

/// Each with its name.
pub fn cases(size: usize) -> impl Iterator<Item = (&'static str, String)> {
    let cases = [
        ("1 image", 1, "/"),
        ("50 images", 50, "/"),
        ("1000 images", 1000, "/"),
        ("50 images, / written \\/", 50, "\\/"),
    ];
    let case = move |(name, images, slash)| (name, request(size, images).replace('/', slash));
    cases.into_iter().map(case)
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
