//! The next upstream is tried only before the client has its head.

use wirefold::{Outcome, collapse};

use crate::*;

async fn pair(first_url: &str, settings: &str) -> (Wirefold, Upstream) {
    let second = Upstream::new().await;
    let file = format!(
        "[upstreams.first]\nurl = '{first_url}'\nkey_env = 'FIRST_KEY'\n{settings}\n\
         [upstreams.second]\nurl = '{}'\nkey_env = 'SECOND_KEY'\n\
         [[routes]]\nmodel = '*'\nto = ['first', 'second/org/spare']",
        second.url
    );
    (configured(&file).await, second)
}

fn error(code: &str, message: &str) -> String {
    json!({"error": {"code": code, "message": message}}).to_string()
}

#[tokio::test]
async fn each_failure_before_the_head_goes_to_the_next_upstream_with_its_own_key() {
    let first = Upstream::new().await;
    let (server, second) = pair(&first.url, "first_token_timeout = 2").await;
    let role = "data: {\"choices\":[{\"index\":0,\"delta\":{\"role\":\"assistant\"}}]}\n\n";
    let late_error = format!("{role}data: {}\n\n", error("server_error", "sk-first"));
    let failures = [
        Some(("503 Busy", error("overloaded", "A private question"))),
        Some(("429 Slow", error("insufficient_quota", "No money"))),
        Some((SSE, late_error)),
        Some((SSE, role.to_owned())),
        Some(("307 Moved\r\nlocation: /elsewhere", String::new())),
        None,
    ];
    for failure in &failures {
        let upstreams = async {
            let failed = match failure {
                Some((head, body)) => first.answer(head, body).await,
                None => Peer::read(first.connection().await).await,
            };
            (failed, second.answer(SSE, whole_answer()).await)
        };
        let keys = [("x-api-key", "sk-client"), ("authorization", "Bearer sk-client")];
        let (answer, (failed, spare)) =
            tokio::join!(server.send(post(MESSAGES, &keys, question("m"))), upstreams);
        let text = answer.text().await;
        assert_eq!(text.matches("event: message_start").count(), 1);
        assert_eq!(collapse(text.as_bytes()).into_whole().unwrap().text(), "Héllo");
        for (peer, key) in [(&failed, "Bearer sk-first"), (&spare, "Bearer sk-second")] {
            assert!(peer.head.contains(key) && peer.head.matches("sk-").count() == 1);
        }
        assert_eq!(serde_json::from_slice::<Value>(&spare.body).unwrap()["model"], "org/spare");
    }
    let log = server.stop().await.log;
    assert!(!["sk-", "private", "llo"].iter().any(|secret| log.contains(secret)), "{log}");
    let lines = log_lines(&log);
    let classes: Vec<_> = lines.iter().map(|line| &line["tries"][0]["error_class"]).collect();
    assert_eq!(classes, ["overloaded", "quota", "server", "server", "server", "timeout"]);
    assert!(lines.iter().all(|it| it["upstream"] == "second" && it["outcome"] == "complete"));
}

#[tokio::test]
async fn when_all_fail_the_client_gets_the_last_error() {
    let gone = Upstream::new().await.url;
    let (server, second) = pair(&gone, "").await;
    let (question, busy) = (question("m"), error("overloaded", "Busy"));
    let (answer, _) = tokio::join!(
        server.ask(MESSAGES, &question),
        second.answer("503 Busy\r\nretry-after: 7", busy)
    );
    assert_eq!((answer.status, answer.headers["retry-after"].as_bytes()), (529, &b"7"[..]));
    drop(second);
    let answer = server.ask(MESSAGES, &question).await;
    assert!(answer.status >= 500);
    assert!(answer.text().await.contains("cannot reach the upstream second"));
}

#[tokio::test]
async fn an_error_that_would_recur_is_final_and_shows_no_key() {
    let first = Upstream::new().await;
    let (server, second) = pair(&first.url, "").await;
    let (question, wrong) = (question("m"), error("invalid_api_key", "Bad key: sk-first"));
    let (answer, _) = tokio::join!(server.ask(MESSAGES, &question), first.answer("401 No", wrong));
    assert_eq!(answer.status, 401);
    assert!(answer.text().await.contains("Bad key: ********"));
    assert!(is_silent(second.connection()).await);
}

#[tokio::test]
async fn an_error_inside_a_stream_shows_no_secret() {
    let first = Upstream::new().await;
    let (server, _) = pair(&first.url, "headers = {x-gateway = 'Bearer gw-secret'}").await;
    let text = json!({"choices": [{"delta": {"content": "Hi"}}]});
    let question = question("m");
    // One client's stream is rewritten, and the other's passes through.
    for path in [MESSAGES, "/v1/chat/completions"] {
        let begin = async {
            let mut peer = first.begin(SSE).await;
            peer.chunk(format!("data: {text}\n\n")).await;
            peer
        };
        let (answer, mut peer) = tokio::join!(server.ask(path, &question), begin);
        peer.chunk(format!("data: {}\n\n", error("revoked", "sk-first, gw-secret"))).await;
        drop(peer);
        let result = collapse(&answer.bytes().await);
        assert_eq!(result.text(), "Hi");
        assert!(result.error.as_ref().unwrap().message.contains("********, *********"));
    }
}

#[tokio::test]
async fn nothing_is_spliced_onto_a_stream_that_has_begun() {
    let first = Upstream::new().await;
    let (server, second) = pair(&first.url, "").await;
    let (answer, peer) = open_stream(&server, &first).await;
    drop(peer);
    let result = collapse(&answer.bytes().await);
    assert_eq!((result.outcome(), &*result.text()), (Outcome::Error, "Héllo"));
    assert!(is_silent(second.connection()).await);
    assert_eq!(only_line(server).await["outcome"], "truncated");
}
