//! Written answers and faults.

use hyper::Method;
use serde_json::{Value, json};
use wirefold::{Collapsed, Collapser, Dialect, ErrorClass};

use crate::support::*;

/// Each dialect, with the paths of a request that streams and of one that does not.
const PATHS: [(Dialect, &str, &str); 10] = [
    (Dialect::OpenAiChat, "/v1/chat/completions", "/v1/chat/completions"),
    (Dialect::OpenAiResponses, "/responses", "/responses"),
    (Dialect::Anthropic, "/v1/messages", "/m:rawPredict"),
    (Dialect::Gemini, "/m:streamGenerateContent?alt=sse", "/m:generateContent"),
    (Dialect::Gemini, "/m:streamGenerateContent", "/m:generateContent"),
    (Dialect::GeminiInteractions, "/interactions", "/interactions"),
    (Dialect::Ollama, "/api/chat", "/api/chat"),
    (Dialect::Cohere, "/v2/chat", "/v2/chat"),
    (Dialect::BedrockConverse, "/m/converse-stream", "/m/converse"),
    (Dialect::BedrockInvoke, "/m/invoke-with-response-stream", "/m/invoke"),
];
const CHAT: &str = "/chat/completions";

async fn queue(server: &Wirefold, entry: Value) {
    assert_eq!(
        server.control(Method::POST, "answers", &json!([entry]).to_string()).await.status,
        204
    );
}

async fn ask(server: &Wirefold, path: &str, stream: bool) -> Answer {
    server.ask(path, &json!({"model": "m", "messages": [], "stream": stream}).to_string()).await
}

async fn read(answer: Answer, dialect: Dialect) -> Collapsed {
    let mut collapser = Collapser::new(dialect).with_head(answer.status, &answer.headers);
    collapser.push(&answer.bytes().await);
    collapser.finish()
}

#[tokio::test]
async fn an_answer_and_an_error_come_in_the_dialect_and_form_that_is_asked_for() {
    let dir = tempdir().unwrap();
    let server = Wirefold::replay(dir.path()).await;
    for (dialect, streamed, plain) in PATHS {
        for (path, stream) in [(streamed, true), (plain, false)] {
            let calls = json!([{"name": "f", "arguments": {"a": 1}}]);
            let usage = json!({"input_tokens": 3, "output_tokens": 4});
            queue(&server, json!({"text": "Héllo there", "tool_calls": calls, "usage": usage}))
                .await;
            let answer = ask(&server, path, stream).await;
            let is_json = answer.headers["content-type"] == "application/json";
            assert_eq!(is_json, !stream || path.ends_with("GenerateContent"), "{path}");
            let result = read(answer, dialect).await;
            let call = result.tool_calls().next().unwrap();
            assert!(result.is_whole(), "{path}: {result:?}");
            assert_eq!(
                (&*result.text(), call.name, call.arguments),
                ("Héllo there", "f", "{\"a\":1}")
            );
            let usage = result.usage.as_ref().unwrap();
            assert_eq!(
                (usage.total_input_tokens, usage.total_output_tokens),
                (Some(3), Some(4)),
                "{path}"
            );

            queue(
                &server,
                json!({"error": "rate_limit", "message": "Slow", "retry_after_ms": 1500}),
            )
            .await;
            let answer = ask(&server, path, stream).await;
            assert!(answer.status == 429 && answer.headers["retry-after"] == "2", "{path}");
            if path.contains("converse") {
                assert_eq!(answer.headers["x-amzn-errortype"], "ThrottlingException");
            }
            let error = read(answer, dialect).await.response.error.unwrap();
            assert_eq!(
                (error.class, error.retry_after_ms),
                (Some(ErrorClass::RateLimit), Some(1500))
            );
        }
        let text = "word ".repeat(40);
        queue(&server, json!({"text": text, "error": "overloaded", "after": 6})).await;
        let answer = ask(&server, streamed, true).await;
        assert_eq!(answer.status, 200);
        let result = read(answer, dialect).await;
        assert!(result.error.is_some() && (1..100).contains(&result.text().len()), "{result:?}");
    }
    queue(&server, json!({"text": "Hi"})).await;
    assert!(ask(&server, "/api/generate", false).await.text().await.contains(r#""response":"Hi""#));
    assert_eq!(server.journal_of(&[]).await[0]["written"], true);
}

#[tokio::test]
async fn a_fault_happens_to_a_written_answer_or_to_the_tape_even_while_that_is_recorded() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let whole = [HELLO, STOP, DONE].concat();
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    queue(&server, json!({"text": "never saved", "after": 0, "then": "cut"})).await;
    // Only a request to a model takes an entry.
    upstream.answer_through(&server, "{}", "200 OK", "other").await;
    ask(&server, CHAT, true).await.expect_cut().await;
    queue(&server, json!({"after": 1, "then": "cut"})).await;
    let (mut answer, _) = tokio::join!(ask(&server, CHAT, true), upstream.answer(SSE, &whole));
    answer.expect(HELLO).await;
    answer.expect_cut().await;
    server.stop().await;
    assert_eq!(bodies(dir.path()), [&whole, "other"]);

    let server = Wirefold::replay(dir.path()).await;
    queue(&server, json!({"after": 2, "then": "stall"})).await;
    let mut answer = ask(&server, CHAT, true).await;
    answer.expect([HELLO, STOP].concat()).await;
    answer.expect_silence().await;
    assert_eq!(ask(&server, CHAT, true).await.text().await, whole);
}

#[tokio::test]
async fn a_mistake_is_named_and_queues_nothing() {
    let dir = tempdir().unwrap();
    let server = Wirefold::replay(dir.path()).await;
    for (entry, why) in [
        (json!({"txet": "a"}), "unknown field `txet`"),
        (json!({"error": "busy"}), "is no class of error"),
        (json!({"text": "a", "after": 1}), "answer 2: `after` needs"),
        (json!({}), "no answer"),
    ] {
        let answer = server
            .control(Method::POST, "answers", &json!([{"text": "a"}, entry]).to_string())
            .await;
        assert!(answer.status == 400 && answer.text().await.contains(why), "{why}");
    }
    assert_eq!(ask(&server, CHAT, true).await.status, 404);
}
