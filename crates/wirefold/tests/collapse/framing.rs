//! What the facade makes of frames, beyond what the framers themselves promise.

use wirefold::{Collapser, Dialect, Outcome, TruncationKind};

use crate::support::{blocks, collapse_every_way, message, named, sse, text};

#[test]
fn server_sent_events_are_read_kindly() {
    use Outcome::{Complete, Error, Truncated};
    let (a, b) = (text("a"), text("b"));
    let rows = [
        (format!("data: {a}\r\rdata: {b}\r\rdata: [DONE]\r\r"), "ab", Complete, 0),
        (
            format!("\u{feff}\r\n\r\ndata: {a}\r\n\r\ndata: {b}\r\n\r\ndata: [DONE]"),
            "ab",
            Complete,
            0,
        ),
        (format!("data: {a}\ndata: oops\ndata: {b}\ndata: [DONE]\n"), "ab", Complete, 1),
        (
            "data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"a\"}}]}\n\ndata: [DONE]\n\n"
                .into(),
            "a",
            Complete,
            0,
        ),
        (format!("data: {a}\n\nstray\n\ndata: [DONE]\n\n: bye"), "a", Complete, 0),
        (
            format!("data: {a}\n\ndata: [1]\n\ndata: \"s\"\n\ndata: null\n\ndata: [DONE]\n\n"),
            "a",
            Complete,
            2,
        ),
        (format!("data: {a}\n\n{b}\n\ndata: [DONE]\n\n"), "a", Complete, 1),
        (format!("data: {a}\n\ndata: [DONE]\n\ndata: {b}\n\n"), "a", Truncated, 0),
        (format!("data: {a}\n\ndata: [DONE]\n\ndata: {{\"usa"), "a", Truncated, 0),
        (format!("data: {a}\n\ndata: [DONE]\n\nevent: more\n"), "a", Truncated, 0),
        (format!("data: {a}\n\ndata: [DON"), "a", Truncated, 0),
        (format!("data: {a}\n\n{{\"error\":{{\"mess"), "a", Truncated, 0),
        (format!("data: {a}\n\n{{\"error\":\"No\"}}\ndata: {b}\n\n"), "ab", Error, 0),
        (
            format!("data: {a}\n\n{{\n  \"error\": {{\n    \"message\": \"No\"\n  }}\n}}"),
            "a",
            Error,
            0,
        ),
        (format!("{{\"error\":\"No\"}}\n\ndata: {a}\n\n"), "a", Error, 0),
        (format!("data: {a}\n\nevent: error\ndata: {{\"message\":\"No\"}}\n\n"), "a", Error, 0),
        (format!("data: {a}\n\nerror: {{\"message\":\"No\"}}\n\ndata: [DONE]\n\n"), "a", Error, 0),
        (
            format!("data: {a}\n\nevent: error\ndata: {{\"message\":\"No\"}}\ndata: [DONE]\n\n"),
            "a",
            Error,
            0,
        ),
        (
            format!("data: {a}\n\ndata: {{\"x_groq\":{{\"error\":\"No\"}}}}\n\ndata: [DONE]\n\n"),
            "a",
            Error,
            0,
        ),
        (format!("data: {a}\n\nevent: error\ndata: No\n\n"), "a", Error, 1),
    ];
    for (stream, expected_text, outcome, dropped) in rows {
        for builder in [named(Dialect::OpenAiChat), Collapser::builder()] {
            let result = collapse_every_way(builder, &stream);
            let actual = (&*result.text(), result.outcome(), result.integrity.dropped_chunks);
            assert_eq!(actual, (expected_text, outcome, dropped), "{stream}");
            assert!(result.error.as_ref().is_none_or(|error| error.message == "No"), "{stream}");
        }
    }
}

#[test]
fn a_hole_is_judged_as_strictly_as_any_other_value() {
    let tokens: [&[u8]; 7] =
        [b"\xff", b"\xc3", b"\xed\xa0\x80", b"\t", b"\\x", b"\\u12", b"a\",\"b"];
    for token in tokens {
        let template = sse("aaaaaaab?c".chars().map(|token| text(&token.to_string())));
        let (before, after) = template.split_once('?').unwrap();
        let result = collapse_every_way(
            named(Dialect::OpenAiChat),
            [before.as_bytes(), token, after.as_bytes()].concat(),
        );
        assert_eq!((&*result.text(), result.integrity.dropped_chunks), ("aaaaaaabc", 1));
        assert_eq!(
            result.integrity.first_dropped_sample.as_ref().unwrap().offset,
            8 * sse([text("a")]).len() as u64
        );
    }
}

#[test]
fn a_sample_is_the_first_200_characters_of_the_first_drop() {
    let result =
        collapse_every_way(named(Dialect::Anthropic), sse(["é".repeat(201), "later".into()]));
    assert_eq!(result.integrity.first_dropped_sample.as_ref().unwrap().sample, "é".repeat(200));
}

#[test]
fn detection_loses_nothing_that_came_before_it() {
    let stream = sse([r#"{"id":"early"}"#, "oops", r#"{"error":"No"}"#, &text("a")]);
    let result = collapse_every_way(Collapser::builder(), &stream);
    assert_eq!(result.id.as_deref(), Some("early"));
    assert_eq!(result, collapse_every_way(named(Dialect::OpenAiChat), &stream));
}

#[test]
fn a_broken_line_costs_only_itself() {
    let stream = "{\"response\":\"a\n{\"response\":\"b\",\"done\":false}\r\n\n{\"response\":\"c\",\"done\":true}";
    let result = collapse_every_way(Collapser::builder(), stream);
    assert_eq!(
        (&*result.text(), result.outcome(), result.integrity.dropped_chunks),
        ("bc", Outcome::Complete, 1)
    );
}

#[test]
fn a_failure_in_an_event_stream_is_named_by_its_headers() {
    let frames = [
        message(
            &[(":message-type", "exception"), (":exception-type", "Throttled")],
            r#"{"message":"No"}"#,
        ),
        message(
            &[(":message-type", "error"), (":error-code", "Throttled"), (":error-message", "No")],
            "",
        ),
    ];
    for frame in frames {
        let result = collapse_every_way(Collapser::builder(), frame);
        assert_eq!(result.error.as_ref().unwrap().to_string(), "Throttled: No");
    }
}

#[test]
fn a_corrupt_message_keeps_what_came_before_and_says_where_it_is() {
    let good = message(&[(":event-type", "contentBlockDelta")], r#"{"delta":{"text":"a"}}"#);
    let mut stream = good.repeat(4);
    stream[3 * good.len() - 8] ^= 1;
    let result = collapse_every_way(Collapser::builder(), stream);
    let truncation = result.integrity.truncation.as_ref().unwrap();
    assert_eq!(
        (&*result.text(), truncation.kind, truncation.offset),
        ("aa", TruncationKind::Corrupt, 2 * good.len() as u64)
    );
}

#[test]
fn chunks_that_bedrock_invoke_cannot_read_are_dropped() {
    let unknown_family = base64_simd::STANDARD.encode_to_string(r#"{"answers":[{"text":"a"}]}"#);
    for bytes in ["not base64", "bm90IEpTT04=", &unknown_family] {
        let frame = message(&[(":event-type", "chunk")], &format!(r#"{{"bytes":"{bytes}"}}"#));
        assert_eq!(
            collapse_every_way(Collapser::builder(), frame.repeat(3)).integrity.dropped_chunks,
            3
        );
    }
}

#[test]
fn blank_lines_around_an_event_stream_change_nothing() {
    let start = message(&[(":event-type", "messageStart")], "{}");
    let stream =
        [start, message(&[(":event-type", "messageStop")], r#"{"stopReason":"end_turn"}"#)]
            .concat();
    let blanks = "\r\n".repeat(20).into_bytes();
    let padded = collapse_every_way(Collapser::builder(), [&blanks[..], &stream, &blanks].concat());
    assert_eq!(padded.into_whole().unwrap(), collapse_every_way(Collapser::builder(), stream));
}

#[test]
fn an_image_in_several_deltas_keeps_every_piece() {
    let start =
        message(&[(":event-type", "contentBlockStart")], r#"{"start":{"image":{"format":"png"}}}"#);
    let pieces = ["AAAA", "BBBB"].map(|bytes| {
        let payload = format!(r#"{{"delta":{{"image":{{"source":{{"bytes":"{bytes}"}}}}}}}}"#);
        message(&[(":event-type", "contentBlockDelta")], &payload)
    });
    let result = collapse_every_way(Collapser::builder(), [start, pieces.concat()].concat());
    assert_eq!(
        blocks(&result)[0]["raw"],
        serde_json::json!({"format": "png", "bytes": "AAAABBBB"})
    );
    assert_eq!(
        collapse_every_way(Collapser::builder(), pieces.concat()).integrity.dropped_chunks,
        2
    );
}
