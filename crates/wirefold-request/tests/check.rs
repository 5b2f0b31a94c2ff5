//! Findings at the edges of each rule, and requests that must not pass.

mod support;

use serde_json::{Value, json};
use support::*;
use wirefold_request::{Error, ErrorKind, Finding, Limits, MediaType, Provider, check};

fn found(blocks: &[Value], limits: &Limits) -> Vec<String> {
    brief(&check(&request(blocks), limits).unwrap())
}

fn error(request: impl AsRef<[u8]>) -> Error {
    check(request.as_ref(), &anthropic()).unwrap_err()
}

#[test]
fn base64_must_be_canonical() {
    let long = "QUJD".repeat(40);
    for flaw in ["Q", "QUJ", "Q===", "====", "QQ==QUJD", "QQ==QQ==", "QU=D", "QU D", "QU-_", "QUé"]
    {
        for data in [flaw.to_owned(), format!("{long}{flaw}"), format!("{long}{flaw}{long}")] {
            assert_eq!(found(&[image("image/png", &data)], &anthropic()), ["invalid_base64 0"]);
        }
    }
    // Spare bits in the last digit are not among the rules.
    assert!(found(&[image("image/gif", "R0lGODlhAwACAAAAACx=")], &anthropic()).is_empty());
}

#[test]
fn a_missing_payload_is_an_empty_one() {
    let blocks = [
        json!({"type": "image", "source": {"type": "base64"}}),
        json!({"type": "image", "source": {"type": "base64", "data": [1, 2]}}),
        json!({"type": "input_file"}),
        image_url(""),
        image_url("data:image/png;base64"),
        image_url(&format!(" data:image/gif;base64,{GIF}")),
    ];
    for block in blocks {
        assert_eq!(found(&[block], &anthropic()), ["invalid_base64 0"]);
    }
}

#[test]
fn case_is_ignored_only_in_a_data_url() {
    let blocks = [image_url(&format!("DATA:Image/GIF;BASE64,{GIF}")), image("Image/GIF", GIF)];
    assert_eq!(found(&blocks, &anthropic()), ["media_type_mismatch 1"]);
}

#[test]
fn one_block_gives_its_findings_in_order() {
    let limits = anthropic()
        .with_image_types([MediaType::Png])
        .with_max_image_bytes(19)
        .with_max_side(2)
        .with_max_images(0)
        .with_max_body_bytes(10);
    let expected = [
        "media_type_mismatch 0",
        "media_type_unsupported 0",
        "media_size 0",
        "media_dimensions 0",
        "image_count 0",
        "media_size ",
    ];
    assert_eq!(found(&[image("image/png", GIF)], &limits), expected);
}

#[test]
fn a_value_equal_to_its_limit_passes() {
    let blocks = [gif(), document("application/pdf", PDF)];
    let limits = anthropic()
        .with_max_image_bytes(20)
        .with_max_side(3)
        .with_max_side_if_many(1, 2)
        .with_max_images(1)
        .with_max_pdf_bytes(5)
        .with_max_body_bytes(request(&blocks).len());
    assert!(found(&blocks, &limits).is_empty());
    assert_eq!(found(&blocks, &limits.with_max_pdf_bytes(4)), ["media_size 1"]);
}

#[test]
fn only_being_over_budget_is_advice() {
    let blocks = [result(&[gif(), result(&[gif(), gif()]), gif()]), result(&[gif()])];
    let findings = check(&request(&blocks), &anthropic().with_max_images(2)).unwrap();
    assert_eq!(brief(&findings), ["image_count 0/1/0", "image_count 0/1/1", "image_count 0/2"]);
    assert_eq!(findings.iter().map(Finding::is_blocking).collect::<Vec<_>>(), [false, true, false]);
    assert!(!findings.iter().any(Finding::is_retryable));
}

#[test]
fn documents_are_containers_too() {
    let nest = |depth| {
        (0..depth).fold(image("image/png", GIF), |inner, _| {
            json!({"type": "document", "source": {"type": "content", "content": [inner]}})
        })
    };
    let findings = check(&request(&[nest(33), nest(32)]), &anthropic()).unwrap();
    let kinds: Vec<_> = findings.iter().map(|finding| finding.kind.name()).collect();
    assert_eq!(kinds, ["nesting_depth", "media_type_mismatch"]);
    assert_eq!(
        findings[0].path,
        format!("/messages/0/content/0{}", "/source/content/0".repeat(32))
    );
}

#[test]
fn messages_never_hold_a_payload() {
    let blocks = [image(GIF, GIF), image(&format!("data:image/gif;base64,{GIF}"), GIF)];
    let findings = check(&request(&blocks), &anthropic()).unwrap();
    assert_eq!(findings.len(), 2);
    assert!(findings.iter().all(|finding| !finding.message.contains(&GIF[..8])));
}

#[test]
fn an_escaped_jpeg_is_read_as_far_as_its_frame_header() {
    let metadata = [&b"\xff\xe1\xff\xff"[..], &[0xff; 65533]].concat();
    let jpeg = base64(&[b"\xff\xd8", &metadata[..], b"\xff\xc0\0\x11\x08\x1f\x41\0\x01"].concat());
    let escaped =
        String::from_utf8(request(&[image("image/jpeg", &jpeg)])).unwrap().replace('/', "\\/");
    assert_eq!(brief(&check(escaped.as_bytes(), &anthropic()).unwrap()), ["media_dimensions 0"]);
}

#[test]
fn payloads_are_not_copied_even_when_escaped() {
    let data = base64(
        &[&b"GIF89a\x01\0\x01\0\0\0\0,"[..], &b"abc\xffdefghijklmnop".repeat(1 << 16)].concat(),
    );
    let plain = String::from_utf8(request(&[image_url(&format!("data:image/gif;base64,{data}"))]));
    let plain = plain.unwrap();
    for request in [plain.replace('/', "\\/"), plain] {
        let used = allocation_counter::measure(|| {
            assert_eq!(check(request.as_bytes(), &anthropic()).unwrap(), []);
        });
        assert!(used.bytes_max < 16 << 10, "{used:?}");
    }
}

#[test]
fn keys_are_read_as_a_provider_reads_them() {
    let request =
        format!(r#"{{"messages":[],"m\u0065ssages":[{{"content":[{}]}}]}}"#, image("", GIF));
    assert_eq!(brief(&check(request.as_bytes(), &anthropic()).unwrap()), ["media_type_mismatch 0"]);
}

#[test]
fn unknown_shapes_never_pass() {
    for request in [
        "[]",
        "null",
        r#"{"prompt":"hi"}"#,
        r#"{"messages":null}"#,
        r#"{"messages":"hi"}"#,
        r#"{"messages":["hi"]}"#,
        r#"{"messages":[{"role":"user","content":{"type":"image"}}]}"#,
        r#"{"messages":[{"role":"user","content":[[]]}]}"#,
        r#"{"messages":[{"role":"user","content":"hi","images":["AAAA"]}]}"#,
        r#"{"messages":[{"role":"user","parts":[{}]}]}"#,
        r#"{"messages":[{"role":"user","content":[{"type":"image","image":"AAAA"}]}]}"#,
        r#"{"input":{"messages":[]}}"#,
        r#"{"input":[{"type":"user_input","content":[{"type":"image","data":"AAAA"}]}]}"#,
        r#"{"contents":[{"role":"user","content":[]}]}"#,
        r#"{"contents":7}"#,
    ] {
        assert_eq!(error(request).kind(), ErrorKind::UnknownShape, "{request}");
    }
}

#[test]
fn short_forms_are_known() {
    for request in [r#"{"input":"hi"}"#, r#"{"contents":"hi"}"#, r#"{"messages":[]}"#] {
        assert_eq!(check(request.as_bytes(), &anthropic()).unwrap(), []);
    }
    let request = json!({"contents": {"parts": {"inline_data": {"data": GIF}}}}).to_string();
    let findings = check(request.as_bytes(), &anthropic()).unwrap();
    assert_eq!(findings[0].path, "/contents/parts");
}

#[test]
fn malformed_json_is_placed() {
    let misplaced = error("{\r\n  \"é\": [1 2]}");
    assert_eq!((misplaced.kind(), misplaced.offset()), (ErrorKind::Malformed, 14));
    assert_eq!(misplaced.to_string(), "malformed JSON: expected `,` or `]` at line 2 column 11");
    assert_eq!(
        error("{\"a\":1,\n}").to_string(),
        "malformed JSON: trailing comma at line 2 column 1"
    );
    assert_eq!(error(b"{\"a\":\"\xff\"}").offset(), 6);
    for request in [
        "",
        "{",
        "[1,]",
        "{\"a\":1,}",
        "{} x",
        "[\"\t\"]",
        "[01]",
        "[\"\\x\"]",
        "{1:2}",
        "[\"\\u12g4\"]",
        "[\"\\",
    ] {
        assert_eq!(error(request).kind(), ErrorKind::Malformed, "{request}");
    }
}

#[test]
fn json_may_nest_128_deep() {
    let nested = |n| format!(r#"{{"messages":[],"a":{}{}}}"#, "[".repeat(n), "]".repeat(n));
    assert_eq!(check(nested(127).as_bytes(), &anthropic()).unwrap(), []);
    assert_eq!(error(nested(128)).kind(), ErrorKind::TooDeep);
    assert_eq!(error("[".repeat(1 << 20)).kind(), ErrorKind::TooDeep);
}

#[test]
fn too_many_values_are_refused_before_they_are_indexed() {
    let zeros = |n| format!(r#"{{"messages":[],"a":[{}0]}}"#, "0,".repeat(n));
    let limits = anthropic().with_max_values(10);
    assert_eq!(check(zeros(6).as_bytes(), &limits).unwrap(), []);
    assert_eq!(check(zeros(7).as_bytes(), &limits).unwrap_err().kind(), ErrorKind::TooLarge);

    let huge = zeros(10_000_000);
    let used = allocation_counter::measure(|| {
        assert!(error(&huge).to_string().contains("the limit of 2000000 values"));
    });
    assert!(used.bytes_max < 128 << 20, "{used:?}");
}

#[test]
fn escapes_change_no_finding_wherever_they_fall() {
    let limits = anthropic().with_max_image_bytes(10);
    for offset in (1340..1380).chain(2030..2050) {
        for (filler, flaw) in
            ["/A", "AA"].into_iter().flat_map(|f| ["", "\n", "\\/", "=", "é"].map(|x| (f, x)))
        {
            let digits = filler.repeat(2000);
            let data = format!("/9j/wAARCAACAAM/{}{flaw}{}", &digits[..offset], &digits[offset..]);
            let plain = String::from_utf8(request(&[image("image/jpeg", &data)])).unwrap();
            let expected = check(plain.as_bytes(), &limits).unwrap();
            assert_eq!(expected[0].kind.name() == "media_size", flaw.is_empty());
            for slash in ["\\/", "\\u002f"] {
                assert_eq!(check(plain.replace('/', slash).as_bytes(), &limits).unwrap(), expected);
            }
        }
    }
}

#[test]
fn each_provider_has_its_image_count() {
    for (&provider, limit) in Provider::ALL.iter().zip([100, 1500, 3600, 20]) {
        let blocks = vec![image_url("https://example.com/a"); limit + 2];
        assert_eq!(found(&blocks, &Limits::new(provider)), [format!("image_count {limit}")]);
    }
}

#[test]
fn rejections_for_size_are_told_from_others() {
    let is_size = |status, message: &str| {
        let body = json!({"error": {"type": "invalid_request_error", "message": message}});
        Finding::from_rejection(status, body.to_string().as_bytes()).is_some()
    };
    assert!(is_size(413, ""));
    assert!(is_size(400, "content.1.image.source.base64: image exceeds 5 MB maximum"));
    assert!(is_size(400, "Request payload size exceeds the limit: 20971520 bytes."));
    assert!(Finding::from_rejection(400, b"<h1>Request Entity Too Large</h1>").is_some());
    assert!(!is_size(429, "Request too large"));
    assert!(!is_size(400, "The request exceeds the available context size"));
    assert!(!is_size(400, "temperature is too large"));
    assert!(!is_size(400, "Could not process image"));
}
