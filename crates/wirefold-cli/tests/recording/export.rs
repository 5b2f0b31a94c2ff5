//! Tapes as aimock fixtures. `e2e/aimock_export.py` has the real aimock serve them.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use wirefold_tape::{Recorder, Request};

use crate::support::*;

/// Tapes made without a server, so that their times are exact: a frame every 10 ms.
struct Shelf(tempfile::TempDir);

impl Shelf {
    fn new() -> Self {
        Self(tempdir().unwrap())
    }

    fn add(&self, path: &str, asked: Value, status: u16, stream: &str, ending: Ending) -> &Self {
        let (head, _) = post(path, &[("retry-after", "7")], "").into_parts();
        let request = Request::new(&head, asked.to_string().as_bytes(), &[]);
        let rank = tape_files(self.0.path()).len();
        let status = status.try_into().unwrap();
        let mut recorder =
            Recorder::new(request, status, &head.headers, Duration::ZERO).with_rank(rank as u64);
        for (number, frame) in (1..).zip(stream.split_inclusive("\n\n")) {
            recorder.push(frame.as_bytes(), Duration::from_millis(10 * number));
        }
        let tape = recorder.finish(ending, Duration::ZERO).unwrap();
        std::fs::write(self.0.path().join(format!("{}.json", 9 - rank)), tape.to_json()).unwrap();
        self
    }

    fn chat(&self, text: &str, status: u16, stream: &str, ending: Ending) -> &Self {
        let asked =
            json!({"model": "m-2025-01-31", "messages": [{"role": "user", "content": text}]});
        self.add("/chat", asked, status, stream, ending)
    }

    async fn export(&self) -> (Vec<Value>, Exit) {
        export(self.0.path()).await
    }
}

async fn export(path: &Path) -> (Vec<Value>, Exit) {
    let exit = Exit::of(wirefold("export").arg(path)).await;
    let file: Value = exit.stdout.parse().unwrap();
    (file["fixtures"].as_array().unwrap().clone(), exit)
}

fn events(payloads: &[Value]) -> String {
    payloads.iter().map(|payload| format!("data: {payload}\n\n")).collect()
}

fn quirk(name: &str) -> String {
    std::fs::read_to_string(testkit::corpus("quirks").join(name)).unwrap()
}

#[tokio::test]
async fn a_gemini_audio_turn_keeps_its_companions_through_record_replay_and_export() {
    let parts = |parts: Value| json!({"candidates": [{"content": {"parts": parts}}]});
    let audio = |data: &str| json!({"inlineData": {"mimeType": "audio/wav", "data": data}});
    let stream = events(&[
        parts(json!([{"text": "Plan.", "thought": true}, audio("AQ==")])),
        parts(json!([{"text": "Hi."}, audio("AgME")])),
        parts(json!([{"functionCall": {"name": "wave", "args": {"hand": "left"}}}])),
        json!({"candidates": [{"finishReason": "STOP"}]}),
    ]);
    let target = "/v1beta/models/tts:streamGenerateContent?alt=sse";
    let asked = json!({"contents": [{"parts": [{"text": "speak"}]}]}).to_string();

    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    let (answer, _) = tokio::join!(server.ask(target, &asked), upstream.answer(SSE, &stream));
    assert_eq!(answer.text().await, stream);
    server.stop().await;
    let server = Wirefold::replay(dir.path()).await;
    assert_eq!(server.ask(target, &asked).await.text().await, stream);

    let (fixtures, exit) = export(&tape_files(dir.path())[0]).await;
    assert_eq!((exit.code, exit.log.as_str()), (Some(0), ""));
    let criteria =
        json!({"userMessage": "speak", "model": "tts", "turnIndex": 0, "hasToolResult": false});
    assert_eq!(fixtures[0]["match"], criteria);
    let response = json!({
        "audio": {"b64Json": "AQIDBA==", "contentType": "audio/wav"},
        "content": "Hi.",
        "reasoning": "Plan.",
        "toolCalls": [{"name": "wave", "arguments": "{\"hand\":\"left\"}"}],
    });
    assert_eq!(fixtures[0]["response"], response);
}

#[tokio::test]
async fn a_fixture_has_the_timings_finish_reason_and_usage() {
    let stream = [HELLO, &STOP.replace("stop", "length"), DONE].concat();
    let (fixtures, _) = Shelf::new().chat("hi", 200, &stream, Ending::Normal).export().await;
    let expected = json!({
        "match": {"userMessage": "hi", "model": "m", "turnIndex": 0, "hasToolResult": false},
        "response": {
            "content": "Héllo",
            "finishReason": "length",
            "usage": {"prompt_tokens": 9, "completion_tokens": 2},
        },
        "recordedTimings": {"ttftMs": 10, "interChunkDelaysMs": [10, 10], "totalDurationMs": 30},
    });
    assert_eq!(fixtures, [expected]);
}

#[tokio::test]
async fn signatures_searches_harmony_calls_and_the_order_of_blocks_are_kept() {
    let response = async |stream: &str| {
        let (fixtures, _) = Shelf::new().chat("hi", 200, stream, Ending::Normal).export().await;
        fixtures[0]["response"].clone()
    };
    let block = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let anthropic = response(&events(&[
        json!({"type": "message_start", "message": {"id": "m"}}),
        block(0, json!({"type": "redacted_thinking", "data": "cmVk"})),
        block(1, json!({"type": "thinking", "thinking": "Hm.", "signature": "c2ln"})),
        block(2, json!({"type": "tool_use", "id": "t1", "name": "f", "input": {}})),
        json!({"type": "content_block_stop", "index": 2}),
        block(3, json!({"type": "text", "text": "Done."})),
        json!({"type": "message_stop"}),
    ]))
    .await;
    assert_eq!(anthropic["reasoningSignature"], "c2ln");
    assert_eq!(anthropic["redactedThinking"], json!(["cmVk"]));
    let call = json!({"type": "toolCall", "name": "f", "arguments": "{}", "id": "t1"});
    assert_eq!(anthropic["blocks"], json!([call, {"type": "text", "text": "Done."}]));

    let output = json!([
        {"type": "web_search_call", "action": {"query": "tides"}},
        {"type": "message", "content": [{"type": "output_text", "text": "High."}]},
    ]);
    let completed = json!({"status": "completed", "output": output});
    let searched =
        response(&events(&[json!({"type": "response.completed", "response": completed})])).await;
    assert_eq!(searched["webSearches"], json!(["tides"]));

    let markup = "<|channel|>commentary to=functions.f<|message|>{}<|call|>";
    let harmony = response(&[&HELLO.replace("Héllo", markup), STOP, DONE].concat()).await;
    assert_eq!(harmony["toolCalls"], json!([{"name": "f", "arguments": "{}"}]));
    assert_eq!((harmony.get("content"), &harmony["finishReason"]), (None, &json!("tool_calls")));
}

#[tokio::test]
async fn what_was_not_whole_never_looks_like_a_success() {
    let whole = [HELLO, STOP, DONE].concat();
    let broken_call = r#"{"tool_calls":[{"index":0,"function":{"name":"f","arguments":"{"}}]}"#;
    for (stream, ending, why) in [
        (HELLO.to_owned(), Ending::Normal, "truncated"),
        (whole.clone(), Ending::Cut, "cut by the upstream"),
        ([HELLO, STOP].concat(), Ending::Left, "left by the client"),
        (format!("data: oops\n\n{whole}"), Ending::Normal, "dropped chunk"),
        (quirk("openai-chat/harmony-unknown-channel.sse"), Ending::Normal, "harmony"),
        ([STOP, DONE].concat(), Ending::Normal, "no text, call or audio"),
        (whole.replace("{\"content\":\"Héllo\"}", broken_call), Ending::Normal, "not JSON"),
        ("<html>".to_owned(), Ending::Normal, "no known dialect"),
    ] {
        let shelf = Shelf::new();
        shelf.chat("good", 200, &whole, Ending::Normal).chat("bad", 200, &stream, ending);
        let (fixtures, exit) = shelf.export().await;
        assert_eq!((fixtures.len(), exit.code), (1, Some(1)), "{why}");
        assert!(exit.log.contains("skipped") && exit.log.contains(why), "{}", exit.log);
    }
}

#[tokio::test]
async fn errors_become_error_fixtures() {
    let error = r#"{"error":{"message":"Slow down","type":"rate_limit_error"}}"#;
    let slow_down = json!({"message": "Slow down", "type": "rate_limit_error"});
    for (status, stream, error, expected) in [
        (429, error.to_owned(), slow_down.clone(), 429),
        (200, format!("{HELLO}data: {error}\n\n"), slow_down, 500),
        (403, r#"{"message":"Denied"}"#.to_owned(), json!({"message": "Denied"}), 403),
        (503, String::new(), json!({"message": "the request failed", "type": "HTTP 503"}), 503),
    ] {
        let (fixtures, exit) =
            Shelf::new().chat("hi", status, &stream, Ending::Normal).export().await;
        let response = json!({"error": error, "status": expected, "retryAfter": 7});
        assert_eq!((&fixtures[0]["response"], exit.code), (&response, Some(0)));
    }
}

#[tokio::test]
async fn no_fixture_hides_another() {
    let (shelf, whole) = (Shelf::new(), [HELLO, STOP, DONE].concat());
    shelf.chat("hi there", 200, &whole, Ending::Normal);
    shelf.chat("hi", 429, "", Ending::Normal).chat("hi", 200, &whole, Ending::Normal);
    let (fixtures, _) = shelf.export().await;
    let order = fixtures.iter().map(|f| {
        json!([f["match"]["userMessage"], f["match"]["sequenceIndex"], f["response"]["status"]])
    });
    assert_eq!(
        order.collect::<Value>(),
        json!([["hi there", null, null], ["hi", 0, 429], ["hi", null, null]])
    );
}

#[tokio::test]
async fn a_tool_result_is_recognised_in_every_providers_request() {
    let (user, assistant) =
        (json!({"role": "user", "content": "ask"}), json!({"role": "assistant"}));
    let in_user = |part| json!({"role": "user", "content": [part]});
    let gemini = json!([
        {"parts": [{"text": "a"}, {"text": "sk"}]},
        {"role": "model"},
        {"role": "user", "parts": [{"functionResponse": {}}]},
    ]);
    for (path, key, turns) in [
        ("/chat", "messages", json!([user, assistant, {"role": "tool"}])),
        (
            "/messages",
            "messages",
            json!([user, assistant, in_user(json!({"type": "tool_result"}))]),
        ),
        (
            "/responses",
            "input",
            json!([user, {"type": "function_call"}, {"type": "function_call_output"}]),
        ),
        ("/models/m:generateContent", "contents", gemini),
        (
            "/model/m-20250131-v1%3A0/converse",
            "messages",
            json!([user, assistant, in_user(json!({"toolResult": {}}))]),
        ),
    ] {
        let model = (!path.starts_with("/model")).then_some("m-20250131");
        let shelf = Shelf::new();
        shelf.add(
            path,
            json!({key: turns, "model": model}),
            200,
            &[HELLO, STOP].concat(),
            Ending::Normal,
        );
        let expected =
            json!({"userMessage": "ask", "model": "m", "turnIndex": 1, "hasToolResult": true});
        assert_eq!(shelf.export().await.0[0]["match"], expected, "{path}");
    }
}

#[tokio::test]
async fn what_steers_a_terminal_is_escaped_and_a_digest_is_no_message() {
    let (shelf, stream) =
        (Shelf::new(), [&HELLO.replace("Héllo", "\u{9b}2J"), STOP, DONE].concat());
    let (fixtures, exit) =
        shelf.chat(&"x".repeat(70_000), 200, &stream, Ending::Normal).export().await;
    assert!(!exit.stdout.contains('\u{9b}') && exit.log.contains("too large to keep"));
    assert_eq!(fixtures[0]["response"]["content"], "\u{9b}2J");
    assert_eq!(fixtures[0]["match"].get("userMessage"), None);
}
