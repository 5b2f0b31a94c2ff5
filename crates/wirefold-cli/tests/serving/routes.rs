//! What each path answers, and what the upstream and the log get.

use hyper::Method;
use wirefold::{Dialect, collapse};

use crate::*;

async fn json_of(answer: Answer) -> Value {
    serde_json::from_slice(&answer.bytes().await).unwrap()
}

#[tokio::test]
async fn each_client_is_answered_in_its_dialect_and_under_its_name_for_the_model() {
    let (server, upstream) = single(&["--model", "served"]).await;
    let gemini = r#"{"contents":[{"parts":[{"text":"Hi"}]}]}"#;
    for (dialect, path, body) in [
        (Dialect::Anthropic, MESSAGES, &*question("m")),
        (Dialect::OpenAiChat, "/v1/chat/completions", &question("m")),
        (Dialect::OpenAiResponses, "/v1/responses", r#"{"model":"m","input":"Hi"}"#),
        (Dialect::Gemini, "/v1beta/models/m:streamGenerateContent?alt=sse", gemini),
        (Dialect::Gemini, "/v1beta/models/m:generateContent", gemini),
    ] {
        let (answer, peer) =
            tokio::join!(server.ask(path, body), upstream.answer(SSE, whole_answer()));
        assert!(peer.head.starts_with("POST /chat/completions HTTP"));
        assert_eq!(serde_json::from_slice::<Value>(&peer.body).unwrap()["model"], "served");
        let result = collapse(&answer.bytes().await);
        assert_eq!((result.dialect, result.model.as_deref()), (Some(dialect), Some("m")));
        assert_eq!(result.into_whole().unwrap().text(), "Héllo");
    }
}

#[tokio::test]
async fn the_log_has_usage_times_and_folded_reports() {
    let (server, upstream) = single(&["--model", "served"]).await;
    let turn = json!({"role": "user", "content": "A private question", "mood": "private"});
    let body = json!({"model": "m", "max_tokens": 9, "messages": [turn, turn, turn]}).to_string();
    let (answer, _) =
        tokio::join!(server.ask(MESSAGES, &body), upstream.answer(SSE, whole_answer()));
    answer.bytes().await;
    let line = only_line(server).await;
    let names = ["client", "model", "upstream_model", "outcome"].map(|name| &line[name]);
    assert_eq!(names, ["anthropic", "m", "served", "complete"]);
    assert_eq!([&line["status"], &line["usage"]["output_tokens"]], [200, 2]);
    assert!(line["first_token_ms"].as_u64().unwrap() <= line["total_ms"].as_u64().unwrap());
    let report = &line["reports"][0];
    assert_eq!((&report["path"], &report["count"]), (&json!("/messages/*/mood"), &json!(3)));
    assert!(!line.to_string().contains("private"));
}

#[tokio::test]
async fn the_first_route_that_fits_applies_its_upstreams_settings() {
    let upstream = Upstream::new().await;
    let server = configured(&format!(
        "routes = [{{model = 'big-*', to = ['a/big-1']}}, {{model = 'big-2', to = ['a']}}]\n\
         [upstreams.a]\nurl = '{}/v1?version=2'\nheaders = {{x-team = 'blue'}}\n\
         patch = {{top_k = 5}}\nmarkup = true\nopen_reasoning = true",
        upstream.url
    ))
    .await;
    let (asked, leaked) = (question("big-2"), whole_answer().replace("Hé", "Hm</think>Hé"));
    let (answer, peer) = tokio::join!(server.ask(MESSAGES, &asked), upstream.answer(SSE, leaked));
    assert!(peer.head.starts_with("POST /v1/chat/completions?version=2 "));
    assert!(peer.head.contains("x-team: blue"));
    let sent: Value = serde_json::from_slice(&peer.body).unwrap();
    assert_eq!((&sent["model"], &sent["top_k"]), (&json!("big-1"), &json!(5)));
    assert_eq!(collapse(&answer.bytes().await).text(), "Héllo");

    assert_eq!(server.ask(MESSAGES, &question("small")).await.status, 404);
    assert_eq!(server.ask(MESSAGES, "{").await.status, 400);
    let get = async |path, headers: &[_]| {
        let mut request = post(path, headers, "");
        *request.method_mut() = Method::GET;
        server.send(request).await
    };
    assert_eq!(json_of(get("/v1/models", &[]).await).await["data"][1]["id"], "big-2");
    assert_eq!(get("/health", &[]).await.status, 200);
    assert_eq!(get("/v1/responses", &[("upgrade", "websocket")]).await.status, 426);
}

#[tokio::test]
async fn tokens_are_counted_by_an_upstream_of_the_same_dialect_or_else_estimated() {
    let options = ["--target", "anthropic", "--model", "served", "--key-env", "FIRST_KEY"];
    let (server, upstream) = single(&options).await;
    let body = r#"{"model":"m","messages":[{"role":"user","content":"Hi"}]}"#;
    let ask = || server.send(post("/v1/messages/count_tokens", &[("anthropic-beta", "b1")], body));
    let (answer, peer) = tokio::join!(ask(), upstream.answer(JSON, r#"{"input_tokens":777}"#));
    assert_eq!(json_of(answer).await["input_tokens"], 777);
    let sent = ["POST /v1/messages/count_tokens ", "anthropic-beta: b1", "x-api-key: sk-first"];
    assert!(sent.iter().all(|it| peer.head.contains(it)), "{}", peer.head);
    assert_eq!(serde_json::from_slice::<Value>(&peer.body).unwrap()["model"], "served");

    let (answer, _) = tokio::join!(ask(), upstream.answer("404 Not Found", ""));
    assert!(matches!(json_of(answer).await["input_tokens"].as_u64(), Some(1..99)));
    let wrapped = r#"{"generateContentRequest":{"contents":[{"parts":[{"text":"Hi"}]}]}}"#;
    let answer = server.ask("/v1beta/models/m:countTokens", wrapped).await;
    assert!(matches!(json_of(answer).await["totalTokens"].as_u64(), Some(1..99)));
}
