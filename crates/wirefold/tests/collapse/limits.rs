//! Each limit, on both sides of its boundary and with input that never ends.

use wirefold::{Builder, Collapsed, Collapser, Dialect, Outcome, TruncationKind};

use crate::support::{chunk, collapse, collapse_every_way, message, named, sse, text};

#[track_caller]
fn assert_passed(result: &Collapsed, limit: &str) {
    let truncation = result.integrity.truncation.as_ref().unwrap();
    assert_eq!((result.outcome(), truncation.kind), (Outcome::Truncated, TruncationKind::Limit));
    assert!(truncation.reason.contains(limit), "{truncation}");
}

/// Pushes `start`, and then `more` until decoding stops.
fn never_ending(builder: Builder, start: &str, more: impl Fn(usize) -> String) -> Collapsed {
    let mut collapser = builder.build();
    collapser.push(start.as_bytes());
    let stopped = (0..2_000_000).any(|n| {
        collapser.push(more(n).as_bytes());
        collapser.has_stopped()
    });
    assert!(stopped);
    collapser.finish()
}

#[test]
fn frame_size() {
    let framings: [fn(&str) -> Vec<u8>; 4] = [
        |token| sse([text(token)]).into(),
        |token| format!("{{\"response\":\"{token}\",\"done\":false}}\n").into(),
        |token| format!("{{\n\"response\":\"{token}\",\"done\":false}}").into(),
        |token| {
            message(
                &[(":event-type", "contentBlockDelta")],
                &format!(r#"{{"delta":{{"text":"{token}"}}}}"#),
            )
        },
    ];
    for frame in framings {
        let stream = ["a", "a", "a", "a", "a", "b", "cc", "ddd", "e"].map(frame).concat();
        let result = collapse_every_way(Collapser::builder().max_frame(frame("cc").len()), stream);
        assert_passed(&result, "frame size");
        assert_eq!(result.text(), "aaaaabcc");
    }
}

#[test]
fn a_frame_that_never_ends_stops_at_32_mib() {
    for start in ["data: {\"a\":\"", "{\"a\":\"", "{\n\"a\":\"", "[{\"a\":\"", ": comment"] {
        assert_passed(
            &never_ending(Collapser::builder(), start, |_| "x".repeat(1 << 20)),
            "frame size limit of 33554432",
        );
    }
}

#[test]
fn result_size() {
    let stream = sse(["a", "a", "a", "a", "a", "b", "cd", "e\\n"].map(text)) + "data: [DONE]\n\n";
    assert!(collapse_every_way(named(Dialect::OpenAiChat).max_result(10), &stream).is_whole());
    for (limit, kept) in [(9, "aaaaabcd"), (8, "aaaaabcd"), (7, "aaaaab")] {
        let result = collapse_every_way(named(Dialect::OpenAiChat).max_result(limit), &stream);
        assert_passed(&result, "result size");
        assert_eq!(result.text(), kept);
    }
}

#[test]
fn text_that_never_ends_stops_at_256_mib() {
    let event = sse([text(&"x".repeat(1 << 20))]);
    let result = never_ending(Collapser::builder(), "", |_| event.clone());
    assert_passed(&result, "result size limit of 268435456");
    assert_eq!(result.text().len(), 256 << 20);
}

#[test]
fn whatever_else_a_result_holds_counts_too() {
    let other = sse([r#"{"type":"content_block_start","content_block":{"type":"new"}}"#]);
    let call = sse([
        r#"{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f","willContinue":true}}]}}]}"#,
    ]);
    let rows = [
        ("", r#"{"choices":[{"logprobs":{"content":[0]}}]}"#),
        ("", r#"{"choices":[{"delta":{"annotations":[0]}}]}"#),
        ("", r#"{"choices":[{"delta":{"audio":{"data":"AAAA"}}}]}"#),
        (
            "",
            r#"{"choices":[{"delta":{"tool_calls":[{"index":#,"id":"same","function":{"name":"f"}}]}}]}"#,
        ),
        ("", r#"{"choices":[],"usage":{"key#":1}}"#),
        (
            "",
            r#"{"type":"content_block_delta","delta":{"type":"signature_delta","signature":"s#"}}"#,
        ),
        (
            "",
            r#"{"type":"response.output_item.added","output_index":#,"item":{"id":"m","type":"message"}}"#,
        ),
        (&other, r#"{"type":"content_block_delta","delta":{"type":"new_delta","more":"x"}}"#),
        (
            &call,
            r#"{"candidates":[{"content":{"parts":[{"functionCall":{"willContinue":true,"partialArgs":[{"jsonPath":"$.k#","numberValue":1}]}}]}}]}"#,
        ),
    ];
    for (start, event) in rows {
        let result = never_ending(Collapser::builder().max_result(4096), start, |n| {
            sse([event.replace('#', &n.to_string())])
        });
        assert_passed(&result, "result size");
    }
}

#[test]
fn choices() {
    let choice = |n| sse([format!(r#"{{"choices":[{{"index":{n},"finish_reason":"stop"}}]}}"#)]);
    let stream: String = (0..128).map(choice).collect();
    assert!(collapse(Collapser::builder(), [stream.as_bytes()]).is_whole());
    assert_passed(
        &collapse(Collapser::builder().max_choices(127), [stream.as_bytes()]),
        "choice limit of 127",
    );
    let result = never_ending(Collapser::builder(), "", choice);
    assert_passed(&result, "choice limit of 128");
    assert_eq!(result.choices.len(), 128);
}

#[test]
fn blocks() {
    let two = sse([chunk(r#"{"reasoning":"r","content":"t"}"#)]);
    let stream = two.repeat(2) + "data: [DONE]\n\n";
    assert!(collapse_every_way(Collapser::builder().max_blocks(4), &stream).is_whole());
    assert_passed(
        &collapse_every_way(Collapser::builder().max_blocks(3), &stream),
        "block limit of 3",
    );
    let result = never_ending(Collapser::builder(), "", |_| two.clone());
    assert_passed(&result, "block limit of 65536");
    assert_eq!(result.choices[0].blocks.len(), 65_536);
}

#[test]
fn harmony_messages_count_as_blocks() {
    let markup = "<|channel|>final<|message|>a<|end|>".repeat(3);
    let stream = sse([text(&markup), "[DONE]".into()]);
    assert_eq!(collapse_every_way(Collapser::builder().max_blocks(3), &stream).text(), "aaa");
    let result = collapse_every_way(Collapser::builder().max_blocks(2), &stream);
    assert!(result.integrity.harmony_unparsed && result.text() == markup);
}

#[test]
fn nesting() {
    let event = |depth: usize| {
        format!(
            r#"{{"x":{}{},"choices":[{{"delta":{{"content":"a"}}}}]}}"#,
            "[".repeat(depth - 1),
            "]".repeat(depth - 1)
        )
    };
    for (builder, limit) in [(Collapser::builder(), 128), (Collapser::builder().max_depth(6), 6)] {
        let stream = sse([2, 2, 2, 2, 3, 2, limit, limit + 1, 100_000, 2].map(event));
        for cache in [true, false] {
            let result = collapse(builder.shape_cache(cache), [stream.as_bytes()]);
            assert_eq!((&*result.text(), result.integrity.dropped_chunks), ("aaaaaaaa", 2));
        }
    }
}

#[test]
fn detection_does_not_wait_for_ever() {
    let event = sse([format!(r#"{{"x":"{}"}}"#, "x".repeat(1 << 20))]);
    assert_passed(&never_ending(Collapser::builder(), "", |_| event.clone()), "detection limit");
}
