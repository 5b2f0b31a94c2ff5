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
