//! What providers take must not block, and its near misses must.

mod support;

use serde_json::{Value, json};
use support::*;
use wirefold_request::{Limits, MediaType, Provider, check, repair};

/// The kind of each finding, with `?` after one that is only advice.
fn kinds(block: Value, limits: &Limits) -> Vec<String> {
    let findings = check(&request(&[block]), limits).unwrap();
    findings
        .iter()
        .map(|f| format!("{}{}", f.kind, if f.is_blocking() { "" } else { "?" }))
        .collect()
}

fn gemini(mime: &str, data: &str) -> Vec<String> {
    kinds(json!({"inlineData": {"mimeType": mime, "data": data}}), &Limits::new(Provider::Gemini))
}

fn converse(format: Option<&str>, data: &str) -> Value {
    json!({"document": {"name": "a", "format": format, "source": {"bytes": data}}})
}

const NONE: [&str; 0] = [];
const JPEG: &str = "/9j/wAARCAACAAM=";
const TEXT: &str = "YSxiCg==";

#[test]
fn only_geminis_shape_takes_url_safe_or_unpadded_base64() {
    let long = base64(&[&b"\xff\xd8\xff\xc0\0\x11\x08\0\x02\0\x03"[..], &[0xfb; 200]].concat());
    for data in [JPEG, &long] {
        let url_safe = data.replace('/', "_").replace('+', "-");
        for data in [&url_safe, url_safe.trim_end_matches('='), data.trim_end_matches('=')] {
            assert_eq!(gemini("image/jpeg", data), NONE);
            let limits = Limits::new(Provider::Gemini);
            assert_eq!(kinds(image("image/jpeg", data), &limits), ["invalid_base64"]);
            let sent =
                request(&[json!({"inline_data": {"mime_type": "image/jpeg", "data": data}})]);
            assert_eq!(repair(&sent, &anthropic()).unwrap().request.as_bytes(), sent);
        }
    }
    for data in ["", "QUJDQ", "QQ=", "QQ==_w", "QU D"] {
        assert_eq!(gemini("audio/wav", data), ["invalid_base64"], "{data}");
    }
}

#[test]
fn an_unpadded_pdf_is_measured_exactly() {
    let pdf = || json!({"inlineData": {"mimeType": "application/pdf", "data": "JVBERi0"}});
    assert_eq!(kinds(pdf(), &anthropic().with_max_pdf_bytes(5)), NONE);
    assert_eq!(kinds(pdf(), &anthropic().with_max_pdf_bytes(4)), ["media_size"]);
}

#[test]
fn gemini_takes_text_and_code_under_any_family_of_type() {
    for mime in ["application/json", "application/rtf", "text/csv", "video/text/timestamp"] {
        assert_eq!(gemini(mime, TEXT), NONE);
    }
    for mime in ["application/pdf", "application/octet-stream", "image/svg+xml", ""] {
        assert_eq!(gemini(mime, TEXT), ["media_type_unsupported"], "{mime}");
    }
}

#[test]
fn gemini_is_lenient_about_images_only_where_that_is_known() {
    assert_eq!(gemini("image/gif", GIF), ["media_type_unsupported?"]);
    assert_eq!(gemini("image/avif", &base64(b"\0\0\0\x18ftypavif")), ["media_type_unsupported?"]);
    assert_eq!(gemini("image/png", JPEG), ["media_type_mismatch?"]);
    assert_eq!(gemini("application/pdf", JPEG), ["media_type_mismatch"]);
    assert_eq!(gemini("image/png", PDF), ["media_type_mismatch"]);
    assert_eq!(gemini("image/gif", &base64(b"GIF89a\0\0\0\0\0\0\0,")), ["media_type_unsupported"]);
    let own_list = Limits::new(Provider::Gemini).with_image_types([MediaType::Png]);
    assert_eq!(kinds(gif(), &own_list), ["media_type_unsupported"]);
}

#[test]
fn openai_takes_a_data_url_that_names_the_wrong_type_of_image() {
    let (block, limits) =
        (|mime| image_url(&format!("data:{mime};base64,{JPEG}")), Limits::new(Provider::OpenAi));
    assert_eq!(kinds(block("image/jpg"), &limits), ["media_type_mismatch?"]);
    assert_eq!(kinds(block("text/plain"), &limits), ["media_type_mismatch"]);
    assert_eq!(kinds(block("image/jpg"), &anthropic()), ["media_type_mismatch"]);
}

#[test]
fn converse_takes_its_documented_formats() {
    let limits = Limits::new(Provider::Bedrock);
    for format in ["csv", "doc", "docx", "html", "md", "txt", "xls", "xlsx"] {
        assert_eq!(kinds(converse(Some(format), TEXT), &limits), NONE);
    }
    for format in ["pdf", "pptx", "TXT"] {
        assert_eq!(kinds(converse(Some(format), TEXT), &limits), ["media_type_unsupported"]);
    }
    assert_eq!(kinds(converse(Some("txt"), "a,b"), &limits), ["invalid_base64"]);
    assert_eq!(kinds(converse(None, TEXT), &limits), ["media_type_unsupported?"]);
    assert_eq!(kinds(converse(None, PDF), &limits), ["media_type_mismatch?"]);
}

#[test]
fn a_large_pdf_on_bedrock_blocks_only_under_the_callers_own_limit() {
    let pdf = converse(Some("pdf"), &("JVBERi0x".to_owned() + &"AAAA".repeat(3 << 19)));
    let limits = Limits::new(Provider::Bedrock);
    assert_eq!(kinds(pdf.clone(), &limits), ["media_size?"]);
    assert_eq!(kinds(pdf, &limits.with_max_pdf_bytes(1 << 20)), ["media_size"]);
}

#[test]
fn responses_takes_text_code_and_office_files_and_chat_does_not() {
    let limits = Limits::new(Provider::OpenAi);
    let url = |mime| format!("data:{mime};base64,{TEXT}");
    let file = |mime| json!({"type": "input_file", "file_data": url(mime)});
    for mime in
        ["text/csv;charset=utf-8", "application/json", "application/msword", "message/rfc822"]
    {
        assert_eq!(kinds(file(mime), &limits), NONE);
        let chat = json!({"type": "file", "file": {"file_data": url(mime)}});
        assert_eq!(kinds(chat, &limits), ["media_type_unsupported"]);
        assert_eq!(kinds(document(mime, TEXT), &limits), ["media_type_unsupported"]);
    }
    for mime in ["Application/PDF", "application/zip", "audio/wav", ""] {
        assert_eq!(kinds(file(mime), &limits), ["media_type_unsupported"], "{mime}");
    }
}

#[test]
fn an_empty_field_beside_a_reference_is_not_a_payload() {
    for block in [
        json!({"type": "input_file", "file_data": "", "file_id": "", "file_url": "https://a.test/b"}),
        json!({"type": "input_image", "image_url": "", "file_id": "file-1"}),
    ] {
        assert_eq!(kinds(block, &anthropic()), NONE);
    }
}
