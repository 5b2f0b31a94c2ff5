//! What repair changes, what it leaves, and how it accounts for both.

mod support;

use std::borrow::Cow;

use serde_json::{Value, json};
use support::*;
use wirefold_request::{Limits, repair};

/// The blocks after repair, the findings that were fixed and those that remain.
fn repaired(blocks: &[Value], limits: &Limits) -> (Value, Vec<String>, Vec<String>) {
    let request = request(blocks);
    let repaired = repair(&request, limits).unwrap();
    let mut after: Value = serde_json::from_str(&repaired.request).unwrap();
    (after["messages"][0]["content"].take(), brief(&repaired.fixed), brief(&repaired.findings))
}

#[test]
fn everything_else_stays_byte_for_byte() {
    let around = |source: &str| {
        format!(
            "{{\"z\": 1.50e0, \"a\": \"\\ud83d\\/\",\r\n \"messages\": [{{\"content\": \
             [{{\"source\": {{ {source} }}, \"type\": \"image\"}}]}}]}}\n"
        )
    };
    let before = around(r#""data": "R0lGODlh AwACAAAAACw""#);
    let after = around(&format!(r#""data": "{GIF}","media_type":"image/gif""#));
    assert_eq!(repair(before.as_bytes(), &anthropic()).unwrap().request, after);
    assert!(matches!(repair(after.as_bytes(), &anthropic()).unwrap().request, Cow::Borrowed(_)));
}

#[test]
fn what_tidying_reveals_is_fixed_or_remains() {
    let blocks =
        [image("image/png", &GIF[..19]), image("image/png", "QUJ"), image("image/png", "Q")];
    let (after, fixed, remaining) = repaired(&blocks, &anthropic());
    assert_eq!(after, json!([gif(), image("image/png", "QUJ="), blocks[2]]));
    assert_eq!(fixed, ["invalid_base64 0", "media_type_mismatch 0", "invalid_base64 1"]);
    assert_eq!(remaining, ["media_type_unsupported 1", "invalid_base64 2"]);
}

#[test]
fn a_data_url_keeps_its_parameters_and_bare_base64_gains_a_header() {
    let blocks = [image_url(&format!("data:;name=a;base64,\n{GIF}")), image_url(GIF)];
    let expected = ["name=a;", ""].map(|p| image_url(&format!("data:image/gif;{p}base64,{GIF}")));
    assert_eq!(repaired(&blocks, &anthropic()).0, json!(expected));
}

#[test]
fn images_and_pdfs_are_never_relabelled_as_each_other() {
    let blocks = [image("image/png", PDF), document("application/pdf", GIF)];
    let (after, fixed, remaining) = repaired(&blocks, &anthropic());
    assert_eq!((after, fixed.len(), remaining.len()), (json!(blocks), 0, 4));
}

#[test]
fn an_omitted_image_hands_on_its_cache_control() {
    let mut cached = gif();
    cached["cache_control"] = json!({"type": "ephemeral"});
    let (after, fixed, _) = repaired(&[result(&[gif(), cached])], &anthropic().with_max_images(1));
    let note = json!({
        "type": "text",
        "text": "[image omitted: tool result image budget is 1]",
        "cache_control": {"type": "ephemeral"},
    });
    assert_eq!(after, json!([result(&[gif(), note])]));
    assert_eq!(fixed, ["image_count 0/1"]);
}

#[test]
fn too_many_images_is_fixed_only_if_few_enough_are_left() {
    let limits = anthropic().with_max_images(2);
    let (_, fixed, remaining) = repaired(&[result(&[gif(), gif()]), gif()], &limits);
    assert_eq!(
        (fixed, remaining.len()),
        (vec!["image_count 0/1".into(), "image_count 1".into()], 0)
    );

    let (_, fixed, remaining) = repaired(&[result(&[gif(), gif()]), gif(), gif()], &limits);
    assert_eq!(fixed, ["image_count 0/1"]);
    assert_eq!(remaining, ["image_count 2"]);
}
