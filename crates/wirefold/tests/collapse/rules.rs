//! Rules of the result that no stream in the corpus shows.

use serde_json::json;
use wirefold::{Collapsed, Collapser, Decoder, Dialect, Outcome, Stop};

use crate::support::{blocks, chunk, collapse_every_way, deltas, named, sse, text};

#[track_caller]
fn collapse<S: AsRef<str>>(dialect: Dialect, payloads: impl IntoIterator<Item = S>) -> Collapsed {
    let stream = sse(payloads);
    assert_eq!(
        deltas(named(dialect), stream.as_bytes()),
        deltas(named(dialect).shape_cache(false), stream.as_bytes())
    );
    collapse_every_way(named(dialect), stream)
}

#[test]
fn collapsers_can_move_between_threads() {
    let (collapser, decoder) = (Collapser::detect(), Decoder::detect());
    let result =
        std::thread::spawn(move || (collapser.finish(), decoder.dialect())).join().unwrap();
    assert_eq!((result.0.dialect, result.1), (None, None));
}

#[test]
fn dialects_parse_from_their_names() {
    assert!(Dialect::ALL.iter().all(|dialect| dialect.to_string().parse() == Ok(*dialect)));
    assert!("openai".parse::<Dialect>().unwrap_err().to_string().contains("openai-chat"));
}

#[test]
fn half_a_surrogate_pair_that_stays_alone_is_replaced() {
    let rows = [
        (["\\ud83d", "\\ude00", "a"], "😀a"),
        (["\\ud83d", "a", "\\ude00"], "\u{fffd}a\u{fffd}"),
        (["a", "\\ud83d", "\\ud83d"], "a\u{fffd}\u{fffd}"),
    ];
    for (tokens, expected) in rows {
        assert_eq!(collapse(Dialect::OpenAiChat, tokens.map(text)).text(), expected);
    }
}

#[test]
fn names_may_be_escaped_and_the_last_of_two_counts() {
    assert_eq!(
        collapse(Dialect::OpenAiChat, [chunk(r#"{"content":"a","\u0063ontent":"b"}"#)]).text(),
        "b"
    );
}

#[test]
fn content_of_the_wrong_type_is_dropped_not_ignored() {
    let payloads = [
        chunk(r#"{"content":5}"#),
        chunk("7"),
        r#"{"choices":{"0":{}}}"#.into(),
        r#"{"choices":[{"index":-1}]}"#.into(),
    ];
    assert_eq!(collapse(Dialect::OpenAiChat, payloads).integrity.dropped_chunks, 4);
}

#[test]
fn a_placeholder_is_not_an_error() {
    let payloads = ["null", "{}", "\"\"", "false", r#"{"message":"","code":null}"#]
        .map(|error| format!(r#"{{"error":{error}}}"#));
    assert_eq!(collapse(Dialect::OpenAiChat, payloads).error, None);
}

#[test]
fn the_first_id_and_the_last_count_stay() {
    let payload = |id, count| {
        format!(
            r#"{{"id":"{id}","choices":[{{"delta":{{"content":"a"}}}}],"usage":{{"completion_tokens":{count}}}}}"#
        )
    };
    let result = collapse(
        Dialect::OpenAiChat,
        [payload(" ", "1"), payload("a", "2"), payload("b", "3.0"), payload("c", "null")],
    );
    assert_eq!(
        (result.id.as_deref(), result.usage.as_ref().unwrap().output_tokens),
        (Some("a"), Some(3))
    );
}

#[test]
fn a_total_shows_what_a_server_counts_apart() {
    for (total, expected) in
        [(15, (10, 5)), (18, (10, 8)), (19, (14, 5)), (22, (14, 8)), (99, (10, 5))]
    {
        let usage = json!({"prompt_tokens": 10, "completion_tokens": 5, "cached_tokens": 4, "reasoning_tokens": 3, "total_tokens": total});
        let usage = collapse(Dialect::OpenAiChat, [json!({"usage": usage}).to_string()])
            .response
            .usage
            .unwrap();
        assert_eq!(usage.total_input_tokens.zip(usage.total_output_tokens), Some(expected));
    }
}

#[test]
fn every_choice_must_finish_and_choices_are_in_index_order() {
    let payloads = [
        r#"{"choices":[{"index":9223372036854775808,"finish_reason":"stop"}]}"#,
        r#"{"choices":[{"index":1,"finish_reason":" "}]}"#,
    ];
    let result = collapse(Dialect::OpenAiChat, payloads);
    assert_eq!(result.choices.iter().map(|choice| choice.index).collect::<Vec<_>>(), [1, 1 << 63]);
    assert_eq!(result.outcome(), Outcome::Truncated);
}

#[test]
fn a_result_that_is_not_whole_says_why_and_keeps_its_content() {
    let error = collapse(Dialect::OpenAiChat, [text("a"), "oops".into()]).into_whole().unwrap_err();
    let expected = "truncated: the stream ended without [DONE] or a finish reason for each choice (at byte 59); \
                    1 dropped chunk, the first at byte 47: invalid JSON at byte 0 of the payload";
    assert_eq!((error.to_string(), error.partial().text()), (expected.to_owned(), "a".into()));
}

#[test]
fn arguments_for_a_block_that_never_opened_are_dropped() {
    let payloads = [
        (
            Dialect::Anthropic,
            r#"{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"{"}}"#,
        ),
        (
            Dialect::OpenAiResponses,
            r#"{"type":"response.function_call_arguments.delta","output_index":3,"delta":"{"}"#,
        ),
        (
            Dialect::Cohere,
            r#"{"type":"tool-call-delta","delta":{"message":{"tool_calls":{"function":{"arguments":"{"}}}}}"#,
        ),
        (
            Dialect::GeminiInteractions,
            r#"{"event_type":"step.delta","delta":{"type":"arguments_delta","arguments":"{"}}"#,
        ),
        (
            Dialect::Gemini,
            r#"{"candidates":[{"content":{"parts":[{"functionCall":{"partialArgs":[{"jsonPath":"$.a","stringValue":"b"}]}}]}}]}"#,
        ),
    ];
    for (dialect, payload) in payloads {
        let result = collapse(dialect, [payload, payload, r#"{"type":"not_invented_yet"}"#]);
        assert_eq!((result.integrity.dropped_chunks, blocks(&result)), (2, json!([])), "{dialect}");
    }
}

#[test]
fn a_reused_block_number_starts_another_block() {
    let start =
        r#"{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"a"}}"#;
    assert_eq!(collapse(Dialect::Anthropic, [start, start]).choices[0].blocks.len(), 2);
}

#[test]
fn a_cut_server_tool_keeps_its_progress() {
    let payloads = [
        r#"{"type":"response.output_item.added","item":{"type":"code_interpreter_call","code":""}}"#,
        r#"{"type":"response.code_interpreter_call_code.delta","delta":"1"}"#,
        r#"{"type":"response.code_interpreter_call_code.delta","delta":"+1"}"#,
    ];
    assert_eq!(blocks(&collapse(Dialect::OpenAiResponses, payloads))[0]["raw"]["code"], "1+1");
}

#[test]
fn a_failed_response_is_an_error_with_or_without_details() {
    for (error, message) in
        [("null", "failed"), (r#"{"code":"server_error","message":"No"}"#, "No")]
    {
        let payload = format!(
            r#"{{"type":"response.failed","response":{{"status":"failed","error":{error}}}}}"#
        );
        let result = collapse(Dialect::OpenAiResponses, [payload]);
        assert_eq!(
            (result.error.as_ref().unwrap().message.as_str(), result.choices[0].stop),
            (message, Some(Stop::Other))
        );
    }
}

#[test]
fn gemini_paths_audio_and_numbered_reasons() {
    let part = |part: &str| format!(r#"{{"candidates":[{{"content":{{"parts":[{part}]}}}}]}}"#);
    let payloads = [
        part(r#"{"functionCall":{"name":"f","willContinue":true}}"#),
        part(
            r#"{"functionCall":{"partialArgs":[{"jsonPath":"$.a[1]","boolValue":true},{"jsonPath":"$.b","nullValue":null}]}}"#,
        ),
        part(r#"{"inlineData":{"mimeType":"audio/pcm","data":"-_8"}}"#),
        part(r#"{"inlineData":{"mimeType":"audio/pcm","data":"?"}}"#),
        r#"{"candidates":[{"finishReason":3}]}"#.into(),
    ];
    let result = collapse(Dialect::Gemini, payloads);
    let expected = json!([
        {"type": "tool_call", "name": "f", "arguments": r#"{"b":null}"#},
        {"type": "audio", "mime_type": "audio/pcm", "data": "+/8="},
    ]);
    assert_eq!((blocks(&result), result.integrity.dropped_chunks), (expected, 2));
    assert_eq!(
        (result.choices[0].finish_reason.as_deref(), result.choices[0].stop),
        (Some("SAFETY"), Some(Stop::Filtered))
    );
}

#[test]
fn harmony_messages_stand_where_the_first_text_did() {
    let markup =
        "<|channel|>final<|message|>a<|end|><|channel|>commentary to=functions.f<|message|>{}";
    let finish = r#"{"choices":[{"finish_reason":"stop"}]}"#;
    let payloads =
        [text(&markup[..5]), chunk(r#"{"reasoning":"r"}"#), text(&markup[5..]), finish.into()];
    let result = collapse(Dialect::OpenAiChat, &payloads);
    let expected = json!([{"type": "text", "text": "a"}, {"type": "tool_call", "name": "f", "arguments": "{}"}, {"type": "reasoning", "text": "r"}]);
    assert_eq!((blocks(&result), result.choices[0].stop), (expected, Some(Stop::ToolCalls)));

    let cut = collapse(Dialect::OpenAiChat, &payloads[..3]);
    assert!(cut.integrity.harmony_unparsed && cut.text() == markup);
    let off = collapse_every_way(named(Dialect::OpenAiChat).harmony(false), sse(&payloads));
    assert!(off.is_whole() && off.text() == markup);
}

#[test]
fn a_text_part_keeps_its_own_annotations() {
    let delta = r#"{"content":[{"type":"text","text":"a","annotations":[{"n":1}]}]}"#;
    let expected = json!([{"type": "text", "text": "a", "citations": [{"n": 1}]}]);
    assert_eq!(blocks(&collapse(Dialect::OpenAiChat, [chunk(delta)])), expected);
}

#[test]
fn a_value_that_changes_in_the_middle_of_a_run_is_seen() {
    let event = |(created, token): (u32, &str)| {
        format!(r#"{{"created":{created},"choices":[{{"delta":{{"content":"{token}"}}}}]}}"#)
    };
    let seconds = [1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 40];
    let result = collapse(
        Dialect::OpenAiChat,
        seconds.into_iter().zip(["a", "b", "", "c"].into_iter().cycle()).map(event),
    );
    assert_eq!(
        (&*result.text(), result.extra.get("created").unwrap().as_str()),
        ("abcabcabcab", "40")
    );
}

#[test]
fn each_signature_stays_with_its_own_reasoning() {
    let payloads = [
        r#"{"reasoning":"AB","reasoning_details":[{"text":"A","signature":"1"},{"text":"","summary":"B","signature":"2"}]}"#,
        r#"{"reasoning_details":[{"signature":"2"}]}"#,
        r#"{"reasoning_content":"C","thinking_blocks":[{"thinking":"C","signature":"3"}]}"#,
    ];
    let expected = [("A", "1"), ("B", "2"), ("C", "3")].map(
        |(text, signature)| json!({"type": "reasoning", "text": text, "signature": signature}),
    );
    assert_eq!(blocks(&collapse(Dialect::OpenAiChat, payloads.map(chunk))), json!(expected));
}

#[test]
fn an_unspecified_reason_is_no_ending() {
    let payloads = [
        r#"{"candidates":[{"finishReason":"FINISH_REASON_UNSPECIFIED"}]}"#,
        r#"{"promptFeedback":{"blockReason":0}}"#,
    ];
    assert_eq!(collapse(Dialect::Gemini, payloads).outcome(), Outcome::Truncated);
}

#[test]
fn unknown_content_beside_text_is_kept() {
    let payloads = [
        (Dialect::Gemini, r#"{"candidates":[{"content":{"parts":[{"text":"a"},{"new":{}}]}}]}"#),
        (
            Dialect::GeminiInteractions,
            r#"{"event_type":"step.start","step":{"type":"model_output","content":[{"type":"text","text":"a"},{"type":"new"}]}}"#,
        ),
    ];
    for (dialect, payload) in payloads {
        assert_eq!(blocks(&collapse(dialect, [payload]))[1]["kind"], "new");
    }
}
