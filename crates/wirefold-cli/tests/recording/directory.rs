//! What recording does to the files.

use std::fs;

use rustix::process::Signal;

use crate::support::*;

#[tokio::test]
async fn recording_again_replaces_that_requests_tapes_and_no_others() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    for (asked, body) in [("[1]", "old a"), ("[1]", "old b"), ("[1]", "old c"), ("[2]", "other")] {
        upstream.answer_through(&server, asked, "200 OK", body).await;
    }
    server.stop().await;
    let with = |body: &str| {
        let has_body = |file: &_| fs::read_to_string(file).unwrap().contains(body);
        tape_files(dir.path()).into_iter().find(has_body).unwrap()
    };
    let (first_name, other) = (with("old a"), fs::read(with("other")).unwrap());
    fs::rename(with("old c"), dir.path().join("renamed.json")).unwrap();

    let mut server = Wirefold::record(dir.path(), &upstream.url).await;
    let (answer, mut peer) = upstream.stream_through(&server, "[1]").await;
    peer.chunk("new a").await;
    assert_eq!(bodies(dir.path()), ["old a", "old b", "old c", "other"]);
    peer.end().await;
    answer.text().await;
    server.logged("200 POST", 1).await;
    assert_eq!(bodies(dir.path()), ["old a", "old b", "old c", "other"]);
    upstream.answer_through(&server, "[1]", "200 OK", "new b").await;
    server.stop().await;
    assert_eq!(bodies(dir.path()), ["new a", "new b", "other"]);
    assert_eq!((with("new a"), fs::read(with("other")).unwrap()), (first_name, other));
}

#[tokio::test]
async fn a_file_that_has_a_new_tapes_name_is_not_overwritten() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let record = async || {
        let server = Wirefold::record(dir.path(), &upstream.url).await;
        upstream.answer_through(&server, "[1]", "200 OK", "body").await;
        server.stop().await.code
    };
    record().await;
    let file = &tape_files(dir.path())[0];
    fs::write(file, "notes").unwrap();
    assert_eq!(record().await, Some(0));
    assert_eq!((fs::read(file).unwrap(), tape_files(dir.path()).len()), (b"notes".into(), 2));
}

#[tokio::test]
async fn an_unwritable_directory_spares_the_client_and_fails_the_run() {
    // Permissions do not stop root, but a file in the way does.
    let (file, upstream) = (tempfile::NamedTempFile::new().unwrap(), Upstream::new().await);
    let server = Wirefold::record(&file.path().join("tapes"), &upstream.url).await;
    upstream.answer_through(&server, "{}", SSE, HELLO).await;
    let exit = server.stop().await;
    assert_eq!(exit.code, Some(1));
    assert!(exit.log.contains("cannot save the tape of POST /chat: cannot write in"));
}

#[tokio::test]
async fn every_tape_loads_after_a_kill() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let body = format!("data: {}\n\n", "x".repeat(1000)).repeat(200);
    for round in 1..=4 {
        let mut server = Wirefold::record(dir.path(), &upstream.url).await;
        let mut streams = Vec::new();
        for stream in 0..8 {
            let (mut answer, mut peer) =
                upstream.stream_through(&server, &format!("[{stream}]")).await;
            tokio::join!(peer.chunk(&body), answer.expect(&body));
            streams.push((answer, peer));
        }
        // All end at once, so that the kill comes while some are being written or replaced.
        for (_, peer) in &mut streams {
            peer.chunk("").await;
        }
        server.logged("200 POST", round).await;
        assert_eq!(server.signal(Signal::KILL).await.code, None);

        let bodies = bodies(dir.path());
        assert!(!bodies.is_empty() && bodies.iter().all(|saved| *saved == body));
        assert_eq!(Wirefold::replay(dir.path()).await.stop().await.code, Some(0));
    }
}

#[tokio::test]
async fn no_path_places_a_file_outside_the_directory() {
    let (root, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let dir = root.path().join("a/b/tapes");
    let server = Wirefold::record(&dir, &upstream.url).await;
    let long = "/long".repeat(200);
    let targets = ["/../../out", "/%2e%2e/%2E%2E%2Fout", "/..\\..\\out", "/..", "/", &long];
    for target in targets {
        tokio::join!(server.ask(target, ""), upstream.answer("200 OK", ""));
    }
    assert_eq!(server.stop().await.code, Some(0));
    assert_eq!(testkit::files_under(root.path()), tape_files(&dir));
    assert_eq!(tapes(&dir).len(), targets.len());
}
