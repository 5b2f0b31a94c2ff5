//! Rules about endings and order that no stream in the corpus shows.

use serde_json::{Value, json};
use wirefold::{Collapsed, Collapser, Dialect, ErrorClass, Outcome, Stop, TruncationKind};

use crate::support::{blocks, collapse_every_way, deltas, named, sse};

#[track_caller]
fn collapse(dialect: Dialect, payloads: &[Value]) -> Collapsed {
    let stream = match dialect {
        Dialect::Ollama => payloads.iter().map(|payload| format!("{payload}\n")).collect(),
        _ => sse(payloads.iter().map(Value::to_string)),
    };
    let live = |cache| deltas(named(dialect).shape_cache(cache), stream.as_bytes());
    assert_eq!(live(true), live(false));
    collapse_every_way(named(dialect), stream)
}

fn shortfall(result: &Collapsed) -> Option<TruncationKind> {
    result.integrity.truncation.as_ref().map(|it| it.kind)
}

fn token(number: u64, text: &str) -> Value {
    json!({"type": "response.output_text.delta", "output_index": 0, "delta": text, "sequence_number": number})
}

/// A Responses stream with these tokens from number 2 on, and perhaps a `.done` with the text.
fn numbered(tokens: &[(u64, &str)], done: Option<&str>) -> Vec<Value> {
    let next = tokens.iter().map(|it| it.0).max().unwrap() + 1;
    let item = |stage, text: &str, number| {
        let item = json!({"type": "message", "content": [{"type": "output_text", "text": text}]});
        json!({"type": format!("response.output_item.{stage}"), "output_index": 0, "item": item, "sequence_number": number})
    };
    let created =
        json!({"type": "response.created", "response": {"id": "r"}, "sequence_number": 0});
    let mut events = vec![created, item("added", "", 1)];
    events.extend(tokens.iter().map(|&(number, text)| token(number, text)));
    events.extend(done.map(|text| item("done", text, next)));
    events.push(json!({"type": "response.completed", "response": {"status": "completed"}}));
    events
}

fn live_text(events: &[Value]) -> Vec<String> {
    let stream = sse(events.iter().map(Value::to_string));
    let lines = deltas(named(Dialect::OpenAiResponses), stream.as_bytes()).into_iter();
    lines
        .filter(|it| it.contains(" Text <") || it.starts_with("Truncated"))
        .map(|it| it.replace("0.0 append Text ", ""))
        .collect()
}

#[test]
fn after_a_gap_the_text_waits_for_its_done() {
    let tokens = [(2, "a"), (3, "b"), (4, "c"), (5, "d"), (7, "f"), (8, "g")];
    let events = numbered(&tokens, Some("abcdefg"));
    assert!(collapse(Dialect::OpenAiResponses, &events).is_whole());
    assert_eq!(live_text(&events), ["<a>", "<b>", "<c>", "<d>", "<efg>"]);

    let events = numbered(&tokens, None);
    let result = collapse(Dialect::OpenAiResponses, &events);
    assert_eq!((&*result.text(), shortfall(&result)), ("abcdfg", Some(TruncationKind::OutOfOrder)));
    let live = live_text(&events);
    assert!(live[4].starts_with("Truncated") && live[5..] == ["<fg>"], "{live:?}");
}

#[test]
fn only_an_event_with_both_the_number_and_the_text_is_a_repeat() {
    let rows: [(&[(u64, &str)], &str); 4] = [
        (&[(2, "a"), (3, "b"), (4, "c"), (5, "c"), (5, "c"), (3, "b"), (6, "d")], "abccd"),
        (&[(2, "a"), (2, "b"), (2, "b"), (2, "b"), (2, "b")], "abbbb"),
        (&[(0, "a"), (0, "a"), (0, "a"), (0, "b")], "aaab"),
        (&[(2, "a"), (3, "b"), (3, "c"), (4, "d")], "abcd"),
    ];
    for (tokens, text) in rows {
        let result = collapse(Dialect::OpenAiResponses, &numbered(tokens, None));
        assert_eq!((&*result.text(), result.is_whole()), (text, true));
    }
}

#[test]
fn a_replay_from_the_start_adds_nothing_and_a_retry_is_a_restart() {
    let events = numbered(&[(2, "a"), (3, "b")], Some("ab"));
    let mut replayed = [&events[..3], &events].concat();
    let result = collapse(Dialect::OpenAiResponses, &replayed);
    assert_eq!((&*result.text(), result.is_whole()), ("ab", true));
    replayed[3]["response"]["id"] = json!("another");
    let result = collapse(Dialect::OpenAiResponses, &replayed);
    assert_eq!(shortfall(&result), Some(TruncationKind::Restarted));
}

#[test]
fn what_gateways_do_with_block_numbers_is_no_evidence() {
    let start = |own: &str| json!({"type": "content_block_start", "index": 0, "content_block": {"type": own}});
    let delta = |own: &str| json!({"type": "content_block_delta", "index": 0, "delta": {"type": format!("{own}_delta"), own: "a"}});
    let stop = json!({"type": "content_block_stop", "index": 0});
    let stream = |inside: &[Value]| {
        let events =
            [&[json!({"type": "message_start"})], inside, &[json!({"type": "message_stop"})]];
        collapse(Dialect::Anthropic, &events.concat())
    };
    let thinking = [start("thinking"), delta("thinking"), stop.clone(), delta("signature")];
    assert!(
        stream(&[&thinking[..], &[start("text"), delta("text"), stop.clone(), stop]].concat())
            .is_whole()
    );

    let again = stream(&[&thinking[..], &thinking].concat());
    assert_eq!((&*again.reasoning(), shortfall(&again)), ("aa", Some(TruncationKind::OutOfOrder)));
    let headless = collapse(Dialect::Anthropic, &[delta("text"), json!({"type": "message_stop"})]);
    assert_eq!(shortfall(&headless), Some(TruncationKind::NoStart));
    let reason = json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}});
    let open = [json!({"type": "message_start"}), start("text"), delta("text"), reason];
    assert_eq!(shortfall(&collapse(Dialect::Anthropic, &open)), Some(TruncationKind::NoEnding));
}

#[test]
fn the_final_steps_supply_only_what_was_not_streamed() {
    let text = json!({"type": "model_output", "content": [{"type": "text", "text": "Hi"}]});
    let call = json!({"type": "function_call", "id": "c", "name": "f", "arguments": {"a": 1}});
    let steps = json!([{"type": "user_input"}, text, call]);
    let last = json!({"event_type": "interaction.completed", "interaction": {"status": "completed", "steps": steps}});
    let events = [
        json!({"event_type": "step.start", "index": 0, "step": {"type": "model_output"}}),
        json!({"event_type": "step.delta", "index": 0, "delta": {"type": "text", "text": "Hi"}}),
        last.clone(),
        last,
    ];
    let result = collapse(Dialect::GeminiInteractions, &events);
    let call = json!({"type": "tool_call", "id": "c", "name": "f", "arguments": "{\"a\":1}"});
    assert_eq!(
        (blocks(&result), result.is_whole()),
        (json!([{"type": "text", "text": "Hi"}, call]), true)
    );
}

#[test]
fn only_blank_arguments_are_broken_by_the_token_limit() {
    for (arguments, broken) in [(json!({}), 0), (json!(null), 1), (json!([1]), 1)] {
        let call = json!({"function": {"name": "f", "arguments": arguments}});
        let line =
            json!({"message": {"tool_calls": [call]}, "done": true, "done_reason": "length"});
        assert_eq!(
            collapse(Dialect::Ollama, &[line]).integrity.broken_calls,
            broken,
            "{arguments}"
        );
    }
}

#[test]
fn a_name_in_pieces_ends_at_a_harmony_token() {
    let piece = |name| json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"name": name}}]}}]});
    let result =
        collapse(Dialect::OpenAiChat, &["re", "ad", "<|channel|>", "commentary"].map(piece));
    let extra = json!({"sent_name": "read<|channel|>commentary"});
    assert_eq!(
        blocks(&result),
        json!([{"type": "tool_call", "name": "read", "arguments": "{}", "extra": extra}])
    );
}

#[test]
fn a_word_means_the_same_in_every_dialect() {
    let rows = [
        ("MAX_TOKENS", Stop::Length, None),
        ("guardrail_intervened", Stop::Filtered, None),
        ("pause_turn", Stop::Other, None),
        ("cancelled", Stop::Other, Some(ErrorClass::Server)),
        ("Network_Error", Stop::Other, Some(ErrorClass::Server)),
        ("MISSING_THOUGHT_SIGNATURE", Stop::Other, Some(ErrorClass::InvalidRequest)),
    ];
    for (word, stop, class) in rows {
        let payloads = [
            (Dialect::OpenAiChat, json!({"choices": [{"delta": {}, "finish_reason": word}]})),
            (Dialect::Anthropic, json!({"type": "message", "content": [], "stop_reason": word})),
            (Dialect::Gemini, json!({"candidates": [{"finishReason": word}]})),
            (Dialect::Ollama, json!({"done": true, "done_reason": word})),
            (
                Dialect::OpenAiResponses,
                json!({"object": "response", "status": "incomplete", "incomplete_details": {"reason": word}}),
            ),
        ];
        for (dialect, payload) in payloads {
            let result = collapse(dialect, &[payload]);
            let meaning = (result.choices[0].stop, result.error.as_ref().and_then(|it| it.class));
            assert_eq!(meaning, (Some(stop), class), "{word} in {dialect}");
        }
    }
}

#[test]
fn one_complete_document_of_another_api_is_unrecognised() {
    let embedding = "{\n\"data\":[{\"embedding\":[0.5]}],\"usage\":{\"prompt_tokens\":3}}\n";
    let outcome = |body: &str| collapse_every_way(Collapser::builder(), body).outcome();
    for body in [embedding, r#"{"models":[]}"#, "[[0.5],[1]]", r#"[{"id":1},{"id":2}]"#] {
        assert_eq!(outcome(body), Outcome::Unrecognised, "{body}");
    }
    for body in
        [&embedding[..20], "{\"a\":", "{oops}\n", "{}\n{}\n", "[{}", "[{}] x", "data: {}\n\n"]
    {
        assert_eq!(outcome(body), Outcome::Truncated, "{body}");
    }
    let result = wirefold::collapse(embedding.as_bytes());
    assert_eq!((result.is_whole(), result.usage.as_ref().unwrap().input_tokens), (false, Some(3)));
    assert_eq!(serde_json::from_value::<Collapsed>(json!(result)).unwrap(), result);
}
