//! Large bodies, many tapes, and a log that nobody reads.

use crate::support::*;

#[tokio::test]
async fn a_log_that_nobody_reads_holds_up_neither_tapes_nor_the_exit() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let (_unread, pipe) = std::io::pipe().unwrap();
    let server = Wirefold::start(Wirefold::recorder(dir.path(), &upstream.url).stderr(pipe)).await;
    // Their lines are several times what a pipe holds.
    let (count, target) = (150, "/long".repeat(500));
    for _ in 0..count {
        tokio::join!(server.ask(&target, ""), upstream.answer("200 OK", "")).0.text().await;
    }
    assert_eq!((server.stop().await.code, tape_files(dir.path()).len()), (Some(0), count));
}

#[tokio::test]
async fn hits_are_answered_while_a_miss_is_still_being_explained() {
    let dir = tempdir().unwrap();
    // Comparing with these is slow, as the only difference is at the far end of deep lists.
    let body = |end| format!("{}{}{end}{}", "[".repeat(10), "0,".repeat(5_000), "]".repeat(10));
    record_run(dir.path(), &[["", "[1]", "200 OK", "hit"]]).await;
    for number in 0..60 {
        let request = format!(r#"{{"method":"POST","path":"/chat","body":{}}}"#, body(number));
        let response = r#"{"status":200,"frames":[],"end":"normal"}"#;
        let tape = format!(r#"{{"wirefold_tape":1,"request":{request},"response":{response}}}"#);
        std::fs::write(dir.path().join(format!("{number}.json")), tape).unwrap();
    }
    let server = Wirefold::replay(dir.path()).await;
    let hit = async {
        // A miss is in the journal from just before the search for the nearest tape.
        while server.journal_of(&[]).await[0].is_null() {}
        server.ask("/chat", "[1]").await.text().await
    };
    let missing = body(99);
    tokio::select! {
        biased;
        answer = hit => assert_eq!(answer, "hit"),
        _ = server.ask("/chat", &missing) => panic!("the hit waited for the miss"),
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn memory_is_at_most_four_times_a_body_of_tiny_objects() {
    let body = format!("[{}0]", r#"{"a":0},"#.repeat(1 << 17));
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let mut server = Wirefold::record(dir.path(), &upstream.url).await;
    upstream.answer_through(&server, r#"[{"warm":"up"}]"#, "200 OK", "").await;
    server.journal_of(&[]).await;
    let before = server.peak_memory();
    upstream.answer_through(&server, &body, "200 OK", "").await;
    server.logged("200 POST", 2).await;
    let used = server.peak_memory() - before;
    assert!(used <= 4 * body.len(), "{used} bytes for a body of {}", body.len());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn memory_is_at_most_four_times_a_response_whatever_it_holds() {
    let filled = |piece: &str| piece.repeat((4 << 20) / piece.len());
    let message = |members: String| {
        format!(r#"{{"choices":[{{"message":{{{members}}},"finish_reason":"stop"}}]}}"#)
    };
    let logprob =
        r#"data: {"choices":[{"delta":{},"logprobs":{"content":[{"a":1},{"a":2},{"a":3}]}}]}"#;
    let mut measured = Vec::new();
    for (name, body) in [
        ("tiny frames", filled("data: 1\n\n")),
        ("tiny items", format!("[{}0]", filled("{},"))),
        ("tiny values", format!("{{\"data\":[{}0]}}", filled("0,"))),
        ("a stream of text", filled(&HELLO.replace("Héllo", &"word ".repeat(200)))),
        ("a stream of logprobs", filled(&format!("{logprob}\n\n"))),
        ("one escaped string", message(format!("\"content\":\"{}\"", filled("a line\\n")))),
        ("one plain string", message(format!("\"content\":\"{}\"", filled("A")))),
        ("one event", HELLO.replace("Héllo", &filled("a line\\n"))),
    ] {
        let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
        let mut server = Wirefold::record(dir.path(), &upstream.url).await;
        let ask = async |server: &Wirefold, body: &str| {
            let request = server.send(post("/", &[("x-api-key", "sk-0123456789")], ""));
            tokio::join!(async { request.await.bytes().await }, upstream.answer("200 OK", body));
            server.journal_of(&[]).await;
        };
        ask(&server, &HELLO.repeat(500)).await;
        let before = server.peak_memory();
        ask(&server, &body).await;
        server.logged("200 POST", 2).await;
        measured.push((name, (server.peak_memory() - before) as f64 / body.len() as f64));
    }
    println!("{measured:.2?}");
    assert!(measured.iter().all(|(_, times)| *times <= 4.0));
}

#[tokio::test]
async fn a_client_that_stops_reading_holds_up_its_upstream() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    let (_unread, mut peer) = upstream.stream_through(&server, "").await;
    let (mebibyte, mut sent) = (vec![b'x'; 1 << 20], 0);
    while !is_silent(peer.chunk(&mebibyte)).await {
        sent += 1;
        assert!(sent < 48, "that is more than the sockets' buffers hold");
    }
}

#[tokio::test]
async fn a_small_cassette_cannot_fill_the_disk_through_aliases_of_a_compressed_body() {
    let (from, dir) = (tempdir().unwrap(), tempdir().unwrap());
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    std::io::Write::write_all(&mut gzip, &[b'a'; 1 << 20]).unwrap();
    let body = base64_simd::STANDARD.encode_to_string(gzip.finish().unwrap());
    let exchange = format!(
        "{{request: {{uri: 'http://a.test/'}}, response: {{code: 200, body: !!binary {body}}}}}"
    );
    let file = format!("interactions:\n- &a {exchange}\n{}", "- *a\n".repeat(1000));
    std::fs::write(from.path().join("a.yaml"), file).unwrap();
    let exit = Exit::of(wirefold("import").arg(from.path()).arg("--dir").arg(dir.path())).await;
    assert!(exit.code == Some(1) && exit.log.contains("expands to over 16 MiB"), "{}", exit.log);
    assert_eq!(tape_files(&dir.path().join("a")).len(), 17);
}
