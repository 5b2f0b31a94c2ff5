//! Credentials reach the upstream, and neither the disk nor the log.

use serde_json::json;

use crate::support::*;

const HEADERS: [&str; 7] = [
    "authorization",
    "x-api-key",
    "api-key",
    "x-goog-api-key",
    "x-amz-security-token",
    "cookie",
    "x-some-gateway",
];

fn request(key: &str) -> hyper::Request<http_body_util::Full<bytes::Bytes>> {
    let body = json!({
        "mcp_servers": [{"name": "kept", "authorization_token": key}],
        "tools": [{"type": "mcp", "authorization": key, "headers": {"X-Own": key}}],
        "messages": [{"pin": key}],
    });
    let target = format!("/chat?key={key}&api_key={key}&access_token={key}&X-Amz-Signature={key}");
    post(&target, &HEADERS.map(|name| (name, key)), body.to_string())
}

#[tokio::test]
async fn a_key_is_found_nowhere_and_any_key_replays() {
    let key = "sk-live-0123456789";
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let url = format!("http://me:{key}@{}/?key={key}", upstream.address);
    let mut command = Wirefold::recorder(dir.path(), &url);
    let server = Wirefold::start(command.args(["--redact", "/messages/*/pin"])).await;

    let head = format!("401 No\r\nset-cookie: s={key}\r\nx-request-id: {key}");
    let echo = json!({"error": {"message": format!("{key} is wrong")}}).to_string();
    let (answer, peer) = tokio::join!(server.send(request(key)), upstream.answer(&head, &echo));
    assert_eq!(peer.head.matches(key).count(), HEADERS.len() + 5);
    assert_eq!(String::from_utf8(peer.body).unwrap().matches(key).count(), 4);
    assert_eq!(answer.text().await, echo);
    let exit = server.stop().await;

    let mut written = exit.log + &exit.stdout;
    for file in testkit::files_under(dir.path()) {
        written += &(file.display().to_string() + &std::fs::read_to_string(file).unwrap());
    }
    assert!(written.contains("kept") && !written.contains(key), "{written}");

    let server = Wirefold::replay(dir.path()).await;
    assert_eq!(server.send(request("another")).await.status, 401);
    let mut miss = request(key);
    *miss.method_mut() = hyper::Method::PUT;
    assert_eq!(server.send(miss).await.status, 404);
    assert!(!server.stop().await.log.contains(key));
}

#[tokio::test]
async fn the_password_in_an_upstream_url_is_sent_as_basic_authorization() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server =
        Wirefold::record(dir.path(), &format!("http://me:p%40ss@{}", upstream.address)).await;
    let (_, peer) = tokio::join!(server.ask("/", ""), upstream.answer("200 OK", ""));
    assert!(peer.head.contains("authorization: Basic bWU6cEBzcw==\r\n"));
}

#[tokio::test]
async fn a_recorded_upstreams_requests_never_go_to_the_unnamed_one() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &format!("a={}", upstream.url)).await;
    tokio::join!(server.ask("/a/1", ""), upstream.answer("200 OK", ""));
    server.stop().await;

    let mut command = Wirefold::replayer(dir.path());
    let server = Wirefold::start(command.args(["--upstream", &upstream.url])).await;
    assert_eq!(server.ask("/a/2", "").await.status, 404);
}

#[tokio::test]
async fn a_nested_key_and_its_escaped_echo_reach_neither_tape_nor_log() {
    let (key, dir) = ("live/0123456789+x", tempdir().unwrap());
    let line =
        json!({"fallbacks": [{"api_key": key}], "tools": [{"exaAiSearch": {"api_key": key}}]});
    let echo = r#"{"error":{"message":"live\/0123456789+x, or live%2F0123456789%2Bx, is wrong"}}"#;
    let bodies = [line.to_string(), format!("{line}\n{line}\n")];
    let exit =
        record_run(dir.path(), &bodies.each_ref().map(|body| ["", body, "401 No", echo])).await;
    let written = exit.log + &String::from_iter(snapshot(dir.path()).into_values());
    assert!(written.contains("is wrong") && !written.contains("0123456789"), "{written}");
}
