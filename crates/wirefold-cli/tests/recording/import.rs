//! HAR files and cassettes into tapes.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

const CHAT: &str = "/openai/chat/completions";

async fn import(dir: &Path, files: &[impl AsRef<Path>]) -> Exit {
    Exit::of(wirefold("import").args(files.iter().map(AsRef::as_ref)).arg("--dir").arg(dir)).await
}

/// Imports one file, and gives its tapes as JSON.
async fn import_text(text: impl AsRef<[u8]>) -> (Exit, Vec<Value>) {
    let (from, to) = (tempdir().unwrap(), tempdir().unwrap());
    fs::write(from.path().join("a.yaml"), text).unwrap();
    let exit = import(to.path(), &[from.path().join("a.yaml")]).await;
    (exit, snapshot(to.path()).values().map(|tape| serde_json::from_str(tape).unwrap()).collect())
}

#[tokio::test]
async fn each_tools_file_becomes_a_scope_that_replays_without_the_key() {
    let dir = tempdir().unwrap();
    for _again in 0..2 {
        assert_eq!(import(dir.path(), &cassettes()).await.code, Some(0));
        let files = snapshot(dir.path());
        assert!(files.len() == 9 && files.values().all(|tape| !tape.contains("sk-live")));
    }
    let server = Wirefold::start(Wirefold::replayer(dir.path()).args(["--speed", "0"])).await;
    for scope in ["browser", "go", "python", "ruby"] {
        server.set_scope(scope).await;
        for asked in [r#"{"q":"gzip"}"#, r#"{"q":"plain é"}"#] {
            let answer = server.ask(CHAT, asked).await;
            assert_eq!(answer.headers["content-type"], "text/event-stream");
            assert!(!answer.headers.contains_key("content-encoding"));
            let text = answer.text().await;
            assert!(text.starts_with(HELLO) && text.ends_with(DONE), "{scope}: {text}");
        }
    }
    let timed = &tapes(&dir.path().join("browser"))[0];
    assert_eq!((timed.headers_at().as_millis(), timed.frames()[2].at.as_millis()), (120, 200));
}

#[tokio::test]
async fn a_suite_that_sets_no_scope_is_answered_unless_scopes_differ() {
    let (dir, asked) = (tempdir().unwrap(), r#"{"q":"gzip"}"#);
    import(dir.path(), &cassettes()[1..2]).await;
    assert_eq!(Wirefold::replay(dir.path()).await.ask(CHAT, asked).await.status, 200);
    import(dir.path(), &cassettes()[2..3]).await;
    let server = Wirefold::replay(dir.path()).await;
    let miss = server.ask(CHAT, asked).await.text().await;
    assert!(miss.contains("so set one: go, python"), "{miss}");
}

#[tokio::test]
async fn a_providers_host_is_filed_under_its_name() {
    let places = [
        ("https://api.openai.com:443/v1/responses", "/openai/responses"),
        ("https://api.anthropic.com/v1/messages?beta=true", "/anthropic/v1/messages"),
        ("https://generativelanguage.googleapis.com/v1beta/m:g?key=<KEY>", "/gemini/v1beta/m:g"),
        ("http://localhost:11434/api/chat", "/ollama/api/chat"),
        ("https://api.cohere.com/v2/chat", "/cohere/v2/chat"),
        ("https://bedrock-runtime.eu-west-1.amazonaws.com/model/a%3A0", "/bedrock/model/a%3A0"),
        ("https://me:KEY@api.openai.com.example.com/v1/chat", "/v1/chat"),
    ];
    let exchange = |(uri, _)| json!({"request": {"uri": uri}, "response": {"code": 200}});
    let (_, tapes) = import_text(json!({"interactions": places.map(exchange)}).to_string()).await;
    let paths: Vec<_> =
        tapes.iter().map(|tape| tape["request"]["path"].as_str().unwrap()).collect();
    assert_eq!(paths, places.map(|(_, path)| path));
    assert!(!json!(tapes).to_string().contains("KEY"));
}

#[tokio::test]
async fn the_less_common_ways_to_store_an_exchange_are_read() {
    let (exit, tapes) = import_text(
        r#"interactions:
- request: &asked
    method: POST
    uri: https://a.test/
    parsed_body: {n: 1.0e-05, word: 1e3, quoted: '1', none: null, yes: true}
  response: {status_code: 429, content: older httpx, headers: {Content-Encoding: [gzip]}}
- request: *asked
  response:
    code: 200
    duration: 1m2.5s
    body:
      string: 'closed at the margin

'
- request:
    method: :put
    uri: https://a.test/
    body: !!python/object/new:_io.BytesIO
      state: !!python/tuple [!!binary dXBsb2Fk, 0, null]
  response: {status: {code: 201}, body: {encoding: ASCII-8BIT, base64_string: "ZXhh\nY3Q=\n"}}
"#,
    )
    .await;
    let facts = |tape: &Value| {
        let (request, frame) = (&tape["request"], &tape["response"]["frames"][0]);
        json!([request["method"], request["body"], request["rank"], frame["text"], frame["ms"]])
    };
    let parsed = json!({"n": 1e-5, "word": "1e3", "quoted": "1", "none": null, "yes": true});
    let expected = [
        json!(["POST", parsed, 0, "older httpx", 0]),
        json!(["POST", parsed, 1, "closed at the margin\n", 62_500]),
        json!(["PUT", "upload", 0, "exact", 0]),
    ];
    assert_eq!((exit.code, tapes.iter().map(facts).collect()), (Some(0), expected.to_vec()));
}

#[tokio::test]
async fn a_compressed_file_of_two_lists_is_named_without_either_extension() {
    let (from, to) = (tempdir().unwrap(), tempdir().unwrap());
    fs::create_dir(from.path().join("module")).unwrap();
    let file = fs::File::create(from.path().join("module/test.yaml.gz")).unwrap();
    let text =
        "requests:\n- {method: GET, uri: 'http://a.test/'}\nresponses:\n- status: {code: 200}\n";
    flate2::write::GzEncoder::new(file, Default::default()).write_all(text.as_bytes()).unwrap();
    assert_eq!(import(to.path(), &[from.path()]).await.code, Some(0));
    assert_eq!(Vec::from_iter(snapshot(to.path()).into_keys()), ["module/test/001.json"]);
}

#[tokio::test]
async fn a_flawed_exchange_is_named_and_spoils_no_other() {
    let (exit, tapes) = import_text(
        "interactions:
- {request: {uri: 'http://a.test/'}}
- {request: {uri: 'http://a.test/'}, response: {code: 200, body: !!binary H4sIAAAA}}
- {request: {uri: REDACTED}, response: {code: 200, body: kept}}",
    )
    .await;
    assert_eq!((exit.code, tapes.len(), &tapes[0]["response"]["end"]), (Some(1), 2, &json!("cut")));
    for words in ["#1: skipped: it has no response", "#2: the response's comp", "#3: the request"] {
        assert!(exit.log.contains(words), "{}", exit.log);
    }
}

#[tokio::test]
async fn what_is_no_cassette_or_would_grow_without_end_is_refused() {
    let doubling = |level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    let deepening = |level| format!("a{level}: &a{level} [*a{}]\n", level - 1);
    let with_first = |rest: String| format!("a0: &a0 [x]\n{rest}");
    for (text, why) in [
        (with_first((1..60).map(doubling).collect()), "its aliases stand for over 64 MiB"),
        (with_first((1..999).map(deepening).collect()), "nested over 128 levels"),
        ("- ".repeat(100_000), "nested over 128 levels"),
        ("interactions: &a [*a]".into(), "an alias is inside its anchor"),
        ("interactions: [".into(), "not valid YAML"),
        ("{\"log\": ".into(), "cannot be read as JSON"),
        ("name: value".into(), "neither a HAR file nor a cassette"),
    ] {
        let (exit, tapes) = import_text(text).await;
        assert!(exit.code == Some(2) && tapes.is_empty() && exit.log.contains(why), "{}", exit.log);
    }
}

#[tokio::test]
async fn two_files_never_become_one_scope() {
    let (from, to) = (tempdir().unwrap(), tempdir().unwrap());
    let (first, second) = (&cassettes()[1], &from.path().join("go.yml"));
    fs::copy(first, second).unwrap();
    let exit = import(to.path(), &[first, second]).await;
    assert_eq!((exit.code, snapshot(to.path()).len()), (Some(2), 0));
}

#[tokio::test]
async fn the_indent_after_a_line_separator_is_not_text() {
    for body in
        ["'a\u{2028}      b\u{2029}\n      c'", "|-\n      a\u{2028}      b\u{2029}\n      c"]
    {
        let file = format!("interactions:\n- response:\n    code: 200\n    body: {body}\n");
        let (_, tapes) = import_text(file).await;
        assert_eq!(tapes[0]["response"]["frames"][0]["text"], "a\u{2028}b\u{2029}\nc");
    }
}

#[tokio::test]
async fn a_stream_that_chrome_saved_as_events_is_rebuilt_with_its_times() {
    let events = json!([
        {"time": 100.0, "eventName": "start", "eventId": "", "data": "a\nb"},
        {"time": 100.25, "eventName": "message", "eventId": "2", "data": "[DONE]"},
    ]);
    let entry = json!({
        "request": {"method": "POST", "url": "https://a.test/"},
        "response": {"status": 200, "content": {"size": 40, "mimeType": "text/event-stream"}},
        "timings": {"wait": 50, "receive": 300},
        "_eventSourceMessages": events,
    });
    let (_, tapes) = import_text(json!({"log": {"entries": [entry]}}).to_string()).await;
    let frames = json!([
        {"ms": 50, "text": "event: start\ndata: a\ndata: b\n\n"},
        {"ms": 300, "text": "id: 2\ndata: [DONE]\n\n"},
    ]);
    assert_eq!(tapes[0]["response"]["frames"], frames);
}
