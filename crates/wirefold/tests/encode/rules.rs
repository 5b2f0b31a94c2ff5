use serde_json::{Value, json};
use wirefold::{
    Collapsed, Content, Delta, Dialect, Encoded, Encoder, Json, Kind, Outcome, ReportKind,
};

use crate::round_trip::collapse;

fn result(dialect: Dialect, blocks: Value) -> Collapsed {
    let choices = json!([{"blocks": blocks, "stop": "end"}]);
    let result = json!({"dialect": dialect, "outcome": "complete", "id": "r", "model": "m", "choices": choices});
    serde_json::from_str(&result.to_string()).unwrap()
}

fn text(encoded: &Encoded) -> &str {
    str::from_utf8(encoded.bytes()).unwrap()
}

fn reports(encoded: &Encoded) -> Vec<(ReportKind, &str)> {
    encoded.reports().iter().map(|report| (report.kind, report.path.as_str())).collect()
}

#[test]
fn pieces_are_whole_characters_of_at_most_the_size() {
    let result = result(Dialect::Ollama, json!([{"type": "text", "text": "aø😀bc"}]));
    let sizes: [(usize, &[&str]); 3] =
        [(0, &["a", "ø", "😀", "b", "c"]), (3, &["aø", "😀", "bc"]), (5, &["aø", "😀b", "c"])];
    for (&dialect, (size, expected)) in
        Dialect::ALL.iter().flat_map(|it| sizes.map(|size| (it, size)))
    {
        let (mut pieces, mut collapser) = (Vec::new(), wirefold::Collapser::detect());
        collapser.push_with(
            Encoder::new(dialect).with_piece_size(size).encode(&result).bytes(),
            |delta| {
                if let Delta::Append { text, .. } = delta {
                    pieces.push(text.to_owned());
                }
            },
        );
        assert_eq!(pieces, expected, "{dialect}");
        assert_eq!(collapser.dialect(), Some(dialect));
    }
}

#[test]
fn made_up_ids_are_reported_distinct_and_repeatable() {
    let call = json!({"type": "tool_call", "name": "f", "arguments": "{}"});
    let mut result = result(Dialect::Gemini, json!([call, call]));
    let encoder = Encoder::new(Dialect::OpenAiChat);
    let ids = |result: &Collapsed| -> Vec<_> {
        let back = collapse(None, encoder.encode(result).bytes());
        back.tool_calls().map(|call| call.id.unwrap().to_owned()).collect()
    };
    let paths = ["choices[0].blocks[0].id", "choices[0].blocks[1].id"];
    assert_eq!(reports(&encoder.encode(&result)), paths.map(|path| (ReportKind::Invented, path)));

    let first = ids(&result);
    assert_ne!(first[0], first[1]);
    assert_eq!(first, ids(&result));
    result.id = Some("the next turn".to_owned());
    assert_ne!(first, ids(&result));
}

#[test]
fn usage_is_recounted_as_the_dialect_counts() {
    let mut result = result(Dialect::Gemini, json!([]));
    let gemini = br#"{"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":90,
        "candidatesTokenCount":5,"thoughtsTokenCount":20}}"#;
    result.usage = collapse(None, gemini).usage.clone();
    let usage = |dialect| {
        let body = Encoder::new(dialect).encode_native(&result);
        serde_json::from_slice::<Value>(body.bytes()).unwrap()["usage"].take()
    };
    let (anthropic, chat) = (usage(Dialect::Anthropic), usage(Dialect::OpenAiChat));
    assert_eq!([&anthropic["input_tokens"], &anthropic["output_tokens"]], [10, 25]);
    assert_eq!(
        [&chat["prompt_tokens"], &chat["completion_tokens"], &chat["total_tokens"]],
        [100, 25, 125]
    );
}

#[test]
fn an_edited_count_or_message_outranks_what_was_sent() {
    let stream = b"data: {\"choices\":[],\"usage\":{\"prompt_tokens\":1,\"cost\":0.10}}\n\n\
        data: {\"error\":{\"message\":\"key sk-1 is revoked\"}}\n\n";
    let mut result = collapse(None, stream);
    result.usage.as_mut().unwrap().input_tokens = Some(2);
    result.error.as_mut().unwrap().message = "revoked".to_owned();
    let encoded = Encoder::new(Dialect::OpenAiChat).encode(&result);
    assert!(text(&encoded).contains(r#""usage":{"prompt_tokens":2,"cost":0.10}"#));
    assert!(text(&encoded).ends_with("data: {\"error\":{\"message\":\"revoked\"}}\n\n"));
}

#[test]
fn kept_json_keeps_its_key_order_and_digits() {
    let arguments = r#"{"z": 1.50, "a": 12345678901234567890123}"#;
    let result = result(
        Dialect::OpenAiChat,
        json!([{"type": "tool_call", "name": "f", "arguments": arguments}]),
    );
    for dialect in [Dialect::Anthropic, Dialect::Gemini, Dialect::Ollama, Dialect::BedrockConverse]
    {
        assert!(
            text(&Encoder::new(dialect).encode_native(&result)).contains(arguments),
            "{dialect}"
        );
    }
}

#[test]
fn kept_json_that_is_not_json_cannot_break_a_frame() {
    let mut result = result(Dialect::Ollama, json!([{"type": "text", "text": "Hi"}]));
    result.extra.set("context", "\"\n{\"error\":\"injected\"}\n");
    result.choices[0].logprobs.push(Json::new("}"));
    let encoded = Encoder::new(Dialect::Ollama).encode(&result);
    assert!(collapse(None, encoded.bytes()).is_whole());
    let paths = ["id", "extra.context", "choices[0].logprobs"];
    assert_eq!(reports(&encoded), paths.map(|path| (ReportKind::Lost, path)));
}

#[test]
fn unicode_line_breaks_are_escaped() {
    let breaks = "\u{85}\u{2028}\u{2029}";
    let result = result(Dialect::Ollama, json!([{"type": "text", "text": breaks}]));
    for dialect in [Dialect::Ollama, Dialect::Gemini] {
        let encoded = Encoder::new(dialect).encode(&result);
        assert!(text(&encoded).is_ascii());
        assert_eq!(collapse(None, encoded.bytes()).text(), breaks);
    }
}

#[test]
fn a_gemini_audio_turn_keeps_its_companions() {
    let result = result(
        Dialect::Gemini,
        json!([
            {"type": "reasoning", "text": "Say it.", "signature": "c2ln"},
            {"type": "audio", "mime_type": "audio/L16;rate=24000", "data": "AAEC".repeat(3000) + "AA=="},
            {"type": "text", "text": "Hello"},
            {"type": "tool_call", "name": "wave", "arguments": "{}"},
        ]),
    );
    let encoded = Encoder::new(Dialect::Gemini).encode(&result);
    assert_eq!(text(&encoded).matches("inlineData").count(), 3);
    assert_eq!(collapse(None, encoded.bytes()).choices[0].blocks, result.choices[0].blocks);
    assert_eq!(reports(&encoded), []);
}

#[test]
fn a_call_that_was_cut_off_is_never_closed() {
    let call = json!({"type": "tool_call", "id": "c", "name": "f", "arguments": "{\"a"});
    let result = json!({"outcome": "truncated", "choices": [{"blocks": [call]}]});
    let result: Collapsed = serde_json::from_str(&result.to_string()).unwrap();
    for (dialect, closing) in [
        (Dialect::Anthropic, "content_block_stop"),
        (Dialect::OpenAiResponses, ".done"),
        (Dialect::Cohere, "tool-call-end"),
        (Dialect::GeminiInteractions, "step.stop"),
    ] {
        let encoded = Encoder::new(dialect).encode(&result);
        assert!(!text(&encoded).contains(closing), "{dialect}");
        let back = collapse(None, encoded.bytes());
        assert_eq!(
            (back.outcome(), back.choices[0].blocks[0].kind()),
            (Outcome::Truncated, Kind::ToolCall)
        );
    }
}

#[test]
fn what_has_no_place_is_reported_at_its_path() {
    let result = result(
        Dialect::OpenAiChat,
        json!([
            {"type": "reasoning", "text": "Hm.", "signature": "c2ln"},
            {"type": "media", "mime_type": "image/png", "data": "AAAA"},
            {"type": "refusal", "text": "No."},
        ]),
    );
    let encoded = Encoder::new(Dialect::Ollama).encode(&result);
    let lines: Vec<_> = encoded.reports().iter().map(ToString::to_string).collect();
    let expected = [
        "id: left out: ollama has no place for it",
        "choices[0].blocks[0].signature: left out: ollama has no place for it",
        "choices[0].blocks[1]: left out: ollama has no place for this media",
        "choices[0].blocks[2]: the refusal is written as text",
    ];
    assert_eq!(lines, expected);
    let back = collapse(None, encoded.bytes());
    assert!(
        matches!(&back.choices[0].blocks[1].content, Content::Text { text, .. } if text == "No.")
    );
}

#[test]
fn an_error_with_no_dialect_has_a_native_body() {
    let body = r#"{"error":{"message":"Slow down","type":"rate_limit","code":429}}"#;
    let result = collapse(None, body.as_bytes());
    assert_eq!((result.dialect, text(&result.to_native())), (None, body));
}

#[test]
fn a_gemini_body_joins_its_log_probabilities() {
    let mut result = result(Dialect::Gemini, json!([]));
    let entry = Json::new(r#"{"chosenCandidates":[{"token":"a"}],"logProbabilitySum":-0.25}"#);
    result.choices[0].logprobs = vec![entry; 2];
    let joined = r#"{"chosenCandidates":[{"token":"a"},{"token":"a"}],"logProbabilitySum":-0.5}"#;
    assert!(text(&result.to_native()).contains(joined));
}
