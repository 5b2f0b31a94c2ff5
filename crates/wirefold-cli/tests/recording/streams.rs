//! What the client sees is what the upstream sent, live and from the tape.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::{Duration, Instant};

use flate2::write::GzEncoder;
use testkit::{corpus, files_under};

use crate::support::*;

#[tokio::test]
async fn every_dialect_comes_back_byte_for_byte() {
    let mut streams = Vec::new();
    let mut dialects = BTreeSet::new();
    for file in files_under(&corpus("quirks")) {
        let media_type = match file.extension().unwrap().to_str().unwrap() {
            "sse" => "text/event-stream",
            "ndjson" => "application/x-ndjson",
            "bin" => "application/vnd.amazon.eventstream",
            "json" if !file.to_string_lossy().ends_with(".expected.json") => "application/json",
            _ => continue,
        };
        dialects.insert(file.parent().unwrap().to_owned());
        streams.push((format!("/{}", streams.len()), media_type, std::fs::read(file).unwrap()));
    }
    assert_eq!(dialects.len(), 9);

    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    for (path, media_type, bytes) in &streams {
        let head = format!("200 OK\r\ncontent-type: {media_type}");
        let (mut answer, mut peer) = tokio::join!(server.ask(path, "{}"), upstream.begin(&head));
        // Each cut is inside a character or a CRLF, and the client has a chunk before the next.
        for chunk in bytes.split_inclusive(|&byte| byte == b'\r' || !byte.is_ascii()) {
            peer.chunk(chunk).await;
            answer.expect(chunk).await;
        }
        peer.end().await;
        assert_eq!(answer.text().await, "");
    }
    assert_eq!(server.stop().await.code, Some(0));

    let server = Wirefold::replay(dir.path()).await;
    for (path, media_type, bytes) in &streams {
        let answer = server.ask(path, "{}").await;
        assert_eq!(answer.headers["content-type"], media_type);
        assert_eq!(answer.bytes().await, bytes);
    }
}

#[tokio::test]
async fn a_chunk_is_passed_on_before_the_next_is_sent_in_either_protocol() {
    for protocol in [Protocol::Http1, Protocol::Http2] {
        let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
        let server = Wirefold::record(dir.path(), &upstream.url).await;
        let request = server.send_in(protocol, post("/chat", &[], "{}"));
        let (mut answer, mut peer) = tokio::join!(request, upstream.begin(SSE));
        assert_eq!(peer.body, b"{}");
        for chunk in [&b"data: \xC3"[..], b"\xA9\r", b"\n\r", b"\ndata: 2\r\n\r\n"] {
            peer.chunk(chunk).await;
            answer.expect(chunk).await;
        }
        peer.end().await;
        assert_eq!(answer.text().await, "");
        server.stop().await;
        assert_eq!(frames(&only_tape(dir.path())), ["data: é\r\n\r\n", "data: 2\r\n\r\n"]);

        let server = Wirefold::replay(dir.path()).await;
        let answer = server.send_in(protocol, post("/chat", &[], "{}")).await;
        assert_eq!(answer.text().await, "data: é\r\n\r\ndata: 2\r\n\r\n");
    }
}

/// Only lower bounds, which a slow machine cannot break.
#[tokio::test]
async fn a_pause_is_recorded_and_kept() {
    let pause = Duration::from_millis(200);
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    let (mut answer, mut peer) = upstream.stream_through(&server, "{}").await;
    peer.chunk(HELLO).await;
    answer.expect(HELLO).await;
    tokio::time::sleep(pause).await;
    peer.chunk(DONE).await;
    peer.end().await;
    answer.text().await;
    server.stop().await;
    let tape = only_tape(dir.path());
    assert!(tape.frames()[1].at - tape.frames()[0].at >= pause);

    let server = Wirefold::start(Wirefold::replayer(dir.path()).args(["--speed", "0.5"])).await;
    let start = Instant::now();
    server.ask("/chat", "{}").await.text().await;
    assert!(start.elapsed() >= 2 * tape.frames()[1].at);
}

#[tokio::test]
async fn gzip_is_decoded_as_it_arrives_and_a_short_one_is_a_cut() {
    for ending in [Ending::Normal, Ending::Cut] {
        let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
        let server = Wirefold::record(dir.path(), &upstream.url).await;
        let request = server.send(post("/chat", &[("accept-encoding", "gzip, br")], "{}"));
        let head = format!("{SSE}\r\ncontent-encoding: gzip");
        let (mut answer, mut peer) = tokio::join!(request, upstream.begin(&head));
        assert!(peer.head.contains("accept-encoding: identity\r\n"));
        assert!(!answer.headers.contains_key("content-encoding"));

        let mut gzip = GzEncoder::new(Vec::new(), Default::default());
        for frame in [HELLO, DONE] {
            gzip.write_all(frame.as_bytes()).and_then(|()| gzip.flush()).unwrap();
            for piece in std::mem::take(gzip.get_mut()).chunks(3) {
                peer.chunk(piece).await;
            }
            answer.expect(frame).await;
        }
        if ending == Ending::Normal {
            peer.chunk(gzip.finish().unwrap()).await;
            peer.end().await;
            assert_eq!(answer.text().await, "");
        } else {
            peer.end().await;
            answer.expect_cut().await;
        }
        server.stop().await;
        let tape = only_tape(dir.path());
        assert_eq!((frames(&tape), tape.ending()), (vec![HELLO.into(), DONE.into()], ending));
        assert!(!tape.headers().contains_key("content-encoding"));
    }
}

#[tokio::test]
async fn responses_without_a_stream_or_a_body_are_recorded() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let cases = [
        ("GET", "200 OK\r\ncontent-length: 2\r\n\r\nhi", Some("2"), "hi"),
        ("HEAD", "200 OK\r\ncontent-length: 2\r\n\r\n", Some("2"), ""),
        ("DELETE", "204 No Content\r\n\r\n", None, ""),
    ];
    let check = async |server: &Wirefold, method, length: Option<&str>, body| {
        let request = hyper::Request::builder().method(method).uri("/models");
        let answer = server.send(request.body(Default::default()).unwrap()).await;
        assert_eq!(answer.headers.get("content-length").map(|v| v.to_str().unwrap()), length);
        assert_eq!(answer.text().await, body);
    };

    let server = Wirefold::record(dir.path(), &upstream.url).await;
    for (method, response, length, body) in cases {
        let response = format!("HTTP/1.0 {response}");
        let respond = async {
            Peer::read(upstream.connection().await).await.write(response.as_bytes()).await
        };
        tokio::join!(check(&server, method, length, body), respond);
    }
    server.stop().await;
    assert!(tapes(dir.path()).iter().all(|tape| tape.ending() == Ending::Normal));

    let server = Wirefold::replay(dir.path()).await;
    for (method, _, length, body) in cases {
        check(&server, method, length, body).await;
    }
}
