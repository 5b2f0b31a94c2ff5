//! Making a conversation sendable again.

mod support;

use serde_json::{Value, json};
use support::*;
use wirefold_request::{Limits, Options, Provider, repair_with, translate_with};

/// The blocks that are left, and the findings that were fixed. None may remain.
fn omitted(blocks: &[Value], limits: Limits) -> (Value, Vec<String>) {
    let request = request(blocks);
    let repaired = repair_with(&request, &Options::new(limits).with_omit(true)).unwrap();
    assert_eq!(repaired.findings, []);
    let mut after: Value = serde_json::from_str(&repaired.request).unwrap();
    (after["messages"][0]["content"].take(), brief(&repaired.fixed))
}

fn note(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

#[test]
fn only_what_repair_cannot_fix_is_omitted() {
    let mut empty = image("image/png", "");
    empty["cache_control"] = json!({"type": "ephemeral"});
    let blocks = [image("image/png", GIF), result(&[empty]), document("application/pdf", "QUJ")];
    let (after, fixed) = omitted(&blocks, anthropic());
    let mut cached = note("[image omitted: invalid_base64]");
    cached["cache_control"] = json!({"type": "ephemeral"});
    let unknown = note("[document omitted: media_type_unsupported]");
    assert_eq!(after, json!([gif(), result(&[cached]), unknown]));
    let expected = [
        "media_type_mismatch 0",
        "invalid_base64 1/0",
        "invalid_base64 2",
        "media_type_unsupported 2",
    ];
    assert_eq!(fixed, expected);
}

#[test]
fn the_oldest_images_go_once_bad_ones_have_made_room() {
    let remote = |name| image_url(&format!("https://a.test/{name}"));
    let blocks = [remote("a"), remote("b"), image("image/png", ""), remote("c")];
    let (after, _) = omitted(&blocks, anthropic().with_max_images(2));
    let notes = ["image_count", "invalid_base64"].map(|k| note(&format!("[image omitted: {k}]")));
    assert_eq!(after, json!([notes[0], remote("b"), notes[1], remote("c")]));
}

#[test]
fn a_note_has_the_shape_of_its_block() {
    let blocks = [
        json!({"type": "input_image", "image_url": ""}),
        json!({"inlineData": {"mimeType": "audio/wav", "data": ""}}),
        json!({"image": {"format": "png", "source": {"bytes": ""}}}),
    ];
    let expected = json!([
        {"type": "input_text", "text": "[image omitted: invalid_base64]"},
        {"text": "[document omitted: invalid_base64]"},
        {"text": "[image omitted: invalid_base64]"},
    ]);
    assert_eq!(omitted(&blocks, anthropic()).0, expected);
}

#[test]
fn a_container_that_is_too_deep_is_omitted() {
    let nest = |depth, inner| (0..depth).fold(inner, |inner, _| result(&[inner]));
    let expected = nest(32, note("[document omitted: nesting_depth]"));
    assert_eq!(omitted(&[nest(33, gif())], anthropic()).0, json!([expected]));
}

#[test]
fn advice_and_a_body_over_its_limit_remain() {
    let (request, limits) =
        (request(&[gif()]), Limits::new(Provider::Gemini).with_max_body_bytes(9));
    let repaired = repair_with(&request, &Options::new(limits).with_omit(true)).unwrap();
    assert_eq!(repaired.request.as_bytes(), request);
    assert_eq!(brief(&repaired.findings), ["media_type_unsupported 0", "media_size "]);
}

#[test]
fn a_translation_reports_each_omission() {
    let options = Options::new(anthropic().with_max_side(2)).with_omit(true);
    let translation = translate_with(&request(&[gif()]), &options).unwrap();
    assert!(translation.request.contains("[image omitted: media_dimensions]"));
    let expected = "/messages/0/content/0: the image was replaced by a note: media_dimensions";
    assert_eq!(translation.reports[0].to_string(), expected);
}
