//! Misses, unused tapes, damaged tapes, and recording what is missing.

use std::fs;

use tempfile::TempDir;

use crate::support::*;

/// A directory with one tape of `/chat` for each request, which answers with the request's body.
async fn recorded(requests: &[&str]) -> TempDir {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    for request in requests {
        upstream.answer_through(&server, request, "200 OK", request).await;
    }
    server.stop().await;
    dir
}

#[tokio::test]
async fn a_miss_names_the_nearest_tape_and_unused_tapes_are_listed() {
    let dir = recorded(&[r#"{"a":1,"b":1}"#, r#"{"c":1}"#]).await;
    let is_near = |file: &_| fs::read_to_string(file).unwrap().contains("\"b\": 1");
    let near = tape_files(dir.path()).into_iter().find(is_near).unwrap();
    let server = Wirefold::replay(dir.path()).await;
    server.ask("/chat", r#"{"c":1}"#).await.text().await;
    let answer = server.ask("/chat", r#"{"a":1,"b":2}"#).await;
    assert_eq!(answer.status, 404);
    let message = format!("the nearest is {}, which differs at /b", near.display());
    assert!(answer.text().await.contains(&message));

    let exit = server.stop().await;
    assert!(exit.log.contains(&message));
    let unused: Vec<_> = exit.log.lines().filter(|line| line.contains("never used")).collect();
    assert_eq!(unused, [format!("wirefold: never used: {}", near.display())]);
}

#[tokio::test]
async fn an_ignored_field_may_change() {
    let dir = recorded(&[r#"{"run":1}"#]).await;
    let server = Wirefold::start(Wirefold::replayer(dir.path()).args(["--ignore", "/run"])).await;
    assert_eq!(server.ask("/chat", r#"{"run":2}"#).await.text().await, r#"{"run":1}"#);
}

#[tokio::test]
async fn speed_divides_the_times_and_zero_does_not_wait() {
    let dir = tempdir().unwrap();
    let year_long = r#"{"wirefold_tape": 1, "request": {"method": "POST", "path": "/"}, "response":
        {"status": 200, "frames": [{"ms": 31536000000, "text": "late"}], "end": "normal"}}"#;
    fs::write(dir.path().join("slow.json"), year_long).unwrap();
    for speed in ["0", "1e9"] {
        let server = Wirefold::start(Wirefold::replayer(dir.path()).args(["--speed", speed])).await;
        assert_eq!(server.ask("/", "").await.text().await, "late");
    }
    let server = Wirefold::start(Wirefold::replayer(dir.path()).args(["--speed", "1e-300"])).await;
    let _waiting = server.ask("/", "").await;
    assert_eq!(server.stop().await.code, Some(0));
    let exit = Exit::of(Wirefold::replayer(dir.path()).arg("--speed=-1")).await;
    assert_eq!(exit.code, Some(2));
}

#[tokio::test]
async fn a_damaged_tape_stops_start_up() {
    let dir = recorded(&["{}"]).await;
    let file = &tape_files(dir.path())[0];
    let tape = fs::read_to_string(file).unwrap();
    let later = tape.replace("\"wirefold_tape\": 1", "\"wirefold_tape\": 2");
    for (content, cause) in [(&tape[..tape.len() / 2], "damaged tape"), (&later, "version 2")] {
        fs::write(file, content).unwrap();
        let exit = Exit::of(&mut Wirefold::replayer(dir.path())).await;
        assert_eq!((exit.code, exit.stdout.as_str()), (Some(2), ""));
        assert!(exit.log.contains(file.to_str().unwrap()) && exit.log.contains(cause));
    }
}

#[tokio::test]
async fn with_an_upstream_a_miss_is_recorded_and_a_retry_gets_past_a_failure() {
    let (dir, upstream) = (recorded(&["[1]"]).await, Upstream::new().await);
    let mut command = Wirefold::replayer(dir.path());
    let server = Wirefold::start(command.args(["--upstream", &upstream.url])).await;
    assert_eq!(server.ask("/chat", "[1]").await.text().await, "[1]");
    upstream.answer_through(&server, "[2]", "503 Busy", "later").await;
    upstream.answer_through(&server, "[2]", "200 OK", "now").await;
    assert_eq!(server.ask("/chat", "[2]").await.text().await, "now");
    assert!(!server.stop().await.log.contains("never used"));

    let server = Wirefold::replay(dir.path()).await;
    for (asked, expected) in [("[2]", "later"), ("[2]", "now"), ("[2]", "now"), ("[1]", "[1]")] {
        assert_eq!(server.ask("/chat", asked).await.text().await, expected);
    }
}

#[tokio::test]
async fn the_request_in_the_docs_is_answered_from_the_corpus() {
    let body = r#"{"model": "smollm2", "prompt": "What is the capital of France?"}"#;
    let as_curl_sends_it = [("content-type", "application/x-www-form-urlencoded")];
    let server = Wirefold::replay(&testkit::corpus("tapes")).await;
    let answer = server.send(post("/ollama/api/generate", &as_curl_sends_it, body)).await;
    assert!(answer.text().await.contains(r#""response":" Paris""#));
}

#[tokio::test]
async fn with_an_upstream_a_retry_gets_past_a_stream_that_failed_under_200() {
    let overloaded = "event: error\ndata: {\"type\":\"error\",\"error\":\
                      {\"type\":\"overloaded_error\",\"message\":\"Overloaded\"}}\n\n";
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let mut command = Wirefold::replayer(dir.path());
    let server = Wirefold::start(command.args(["--upstream", &upstream.url])).await;
    let whole = [HELLO, STOP, DONE].concat();
    for stream in [overloaded, HELLO, &whole] {
        upstream.answer_through(&server, "[1]", SSE, stream).await;
    }
    assert_eq!(server.ask("/chat", "[1]").await.text().await, whole);
}
