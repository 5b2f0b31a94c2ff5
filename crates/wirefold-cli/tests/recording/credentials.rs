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

/// A seeded source of choices.
struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }

    fn key(&mut self) -> String {
        let letters = b"ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz0123456789";
        let mut word =
            || String::from_iter((0..12).map(|_| letters[self.below(letters.len())] as char));
        format!("sk-{}/{}+{}", word(), word(), word())
    }

    fn spell(&mut self, key: &str) -> String {
        let each = |spell: fn(u8) -> String| key.bytes().map(spell).collect();
        let shifted = format!("{}{key}", "x".repeat(self.below(3)));
        match self.below(8) {
            0 => key.replace('/', "\\/"),
            1 => key.replace('/', "%2F").replace('+', "%2B"),
            2 => each(|byte| format!("%{byte:02x}")),
            3 => each(|byte| format!("\\u{byte:04x}")),
            4 => each(|byte| format!("{byte:02X}")),
            5 => base64_simd::STANDARD.encode_to_string(shifted),
            6 => base64_simd::URL_SAFE.encode_to_string(shifted),
            _ => key.to_owned(),
        }
    }
}

#[tokio::test]
async fn a_key_anywhere_in_any_encoding_and_at_any_cut_reaches_neither_disk_nor_log() {
    let (dir, upstream, mut dice) = (tempdir().unwrap(), Upstream::new().await, Dice(28));
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    let mut spellings = Vec::new();
    for round in 0..150 {
        let key = dice.key();
        let [in_path, in_query, in_prompt, in_header, in_answer] =
            [(); 5].map(|()| dice.spell(&key));
        let escape = |text: &str| text.replace('\\', "%5C").replace('+', "%2B");
        let mut target = format!("/{round}/{}?note={}", escape(&in_path), escape(&in_query));
        let mut body = json!({"messages": [{"content": format!("my key is {in_prompt}")}]});
        let (bearer, mut headers) = (format!("Bearer {key}"), Vec::new());
        match dice.below(4) {
            0 => headers.push(("authorization", bearer.as_str())),
            1 => headers.push(("x-goog-api-key", key.as_str())),
            2 => target += &format!("&key={}", escape(&key)),
            _ => body["mcp_servers"] = json!([{"authorization_token": key}]),
        }

        let block = match dice.below(3) {
            0 => json!({"type": "text", "text": in_answer}),
            1 => json!({"type": "reasoning", "text": in_answer}),
            _ => {
                json!({"type": "tool_call", "name": "f", "arguments": json!({"a": in_answer}).to_string()})
            }
        };
        let mut result =
            json!({"outcome": "complete", "model": in_header, "choices": [{"blocks": [block]}]});
        if dice.below(4) == 0 {
            result["error"] = json!({"message": in_answer});
        }
        let dialect = wirefold::Dialect::ALL[dice.below(wirefold::Dialect::ALL.len())];
        let encoder = wirefold::Encoder::new(dialect).with_piece_size(1 + dice.below(40));
        let answer = encoder.encode(&serde_json::from_value(result).unwrap());
        let head = format!(
            "200 OK\r\ncontent-type: {}\r\nx-request-id: {in_header}",
            answer.content_type()
        );
        let request = server.send(post(&target, &headers, body.to_string()));
        let (got, _) = tokio::join!(request, upstream.answer(&head, answer.bytes()));
        assert_eq!(got.bytes().await, answer.bytes());
        spellings.extend([key, in_path, in_query, in_prompt, in_header, in_answer]);
    }
    let exit = server.stop().await;
    assert_eq!((exit.code, tapes(dir.path()).len()), (Some(0), 150));

    let mut written = exit.log + &format!("{:?}", snapshot(dir.path()));
    written.extend(tapes(dir.path()).iter().map(|tape| format!("{:?}", tape.collapse())));
    let written = written.replace('\\', "").to_lowercase();
    for spelling in spellings {
        // Long enough to be no chance, and short enough to stand between two escapes.
        let plain = spelling.replace('\\', "").to_lowercase();
        let part = &plain[plain.len() / 10..][..plain.len() / 4];
        assert!(!written.contains(part), "{spelling}");
    }
}

#[tokio::test]
async fn an_issued_token_and_a_key_from_the_environment_are_masked_and_still_match() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let (token, key) = ("tok-0123456789abcdef", "gsk-9876543210");
    let own = "url-5566778899";
    let mut command = Wirefold::recorder(dir.path(), &format!("{}?key={own}", upstream.url));
    let server = Wirefold::start(command.env("GROQ_API_KEY", key)).await;
    let carrying =
        |token: &str, key: &str| json!({"session": token, "note": key, "own": own}).to_string();
    upstream
        .answer_through(&server, "login", "200 OK", &json!({"access_token": token}).to_string())
        .await;
    upstream.answer_through(&server, &carrying(token, key), "200 OK", "welcome").await;
    let written = server.stop().await.log + &format!("{:?}", snapshot(dir.path()));
    assert!(![token, key, own].iter().any(|it| written.contains(it)), "{written}");

    let server = Wirefold::replay(dir.path()).await;
    let login: serde_json::Value = server.ask("/chat", "login").await.text().await.parse().unwrap();
    let asked = carrying(login["access_token"].as_str().unwrap(), "replay");
    assert_eq!(server.ask("/chat", &asked).await.text().await, "welcome");
}

#[tokio::test]
async fn a_response_that_cannot_be_searched_is_not_saved_and_fails_the_run() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    let request = server.send(post("/", &[("x-api-key", "sk-0123456789")], ""));
    let (answer, _) =
        tokio::join!(request, upstream.answer("200 OK\r\ncontent-encoding: lzma", "?"));
    assert_eq!(answer.text().await, "?");
    assert_eq!((server.stop().await.code, snapshot(dir.path()).len()), (Some(1), 0));
}

#[tokio::test]
async fn the_headers_that_a_client_needs_are_kept_and_more_can_be_named() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let mut command = Wirefold::recorder(dir.path(), &upstream.url);
    let server = Wirefold::start(command.args(["--keep-header", "X-Own"])).await;
    let kept = ["date", "mcp-session-id", "x-goog-upload-url", "x-own"];
    let head =
        format!("200 OK\r\nx-other: a{}", kept.map(|name| format!("\r\n{name}: a")).concat());
    upstream.answer_through(&server, "", &head, "").await;
    server.stop().await;
    let headers = Wirefold::replay(dir.path()).await.ask("/chat", "").await.headers;
    assert!(kept.iter().all(|name| headers[*name] == "a") && !headers.contains_key("x-other"));
}
