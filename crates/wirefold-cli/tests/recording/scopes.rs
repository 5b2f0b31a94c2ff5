//! Scopes and their journals.

use std::fs;

use serde_json::json;

use crate::support::*;

const OK: &str = "200 OK";

#[tokio::test]
async fn each_scope_has_its_own_tapes_and_ranks_in_any_order() {
    let dir = tempdir().unwrap();
    let exchange = |scope, body| [scope, "[1]", OK, body];
    let run = [exchange("a", "a1"), exchange("b/c", "b1"), exchange("a", "a2")];
    record_run(dir.path(), &run).await;
    let names = Vec::from_iter(snapshot(dir.path()).into_keys());
    assert_eq!(names, ["a/001.json", "a/002.json", "b/c/001.json"]);

    let server = Wirefold::replay(dir.path()).await;
    let miss = server.ask("/chat", "[1]").await;
    assert!(miss.status == 404 && miss.text().await.contains("with no scope set"));
    for (scope, answers) in [("b/c", &["b1"][..]), ("a", &["a1", "a2", "a2"]), ("a\n", &["a1"])] {
        server.set_scope(scope).await;
        for answer in answers {
            assert_eq!(server.ask("/chat", "[1]").await.text().await, *answer);
        }
    }
    assert_eq!(server.ask_in("b/c", "[1]").await.text().await, "b1");
    server.set_scope("").await;
    assert_eq!(server.ask("/chat", "[1]").await.status, 404);
}

#[tokio::test]
async fn every_scope_falls_back_on_the_shared_tapes_from_their_first() {
    let dir = tempdir().unwrap();
    let run = [["", "[1]", OK, "first"], ["", "[1]", OK, "second"], ["a", "[2]", OK, "own"]];
    record_run(dir.path(), &run).await;
    let server = Wirefold::replay(dir.path()).await;
    for (scope, answer) in [("a", "first"), ("b", "first"), ("a", "second")] {
        assert_eq!(server.ask_in(scope, "[1]").await.text().await, answer);
    }
    let miss = server.ask_in("b", "[2]").await.text().await;
    assert!(miss.contains("in the scope b, no tape matches"), "{miss}");
}

#[tokio::test]
async fn the_header_is_not_passed_on() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    let (_, peer) = tokio::join!(server.ask_in("a", ""), upstream.answer(OK, ""));
    assert!(!peer.head.contains("wirefold"), "{}", peer.head);
}

#[tokio::test]
async fn a_name_is_legal_everywhere_and_stays_in_the_directory() {
    let (root, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let dir = root.path().join("x/y/tapes");
    let long = ["a", "b"].map(|end| "n".repeat(300) + end);
    let names = [
        ("../../out", "%2E%2E/%2E%2E/out"),
        ("/etc//a", "etc/a"),
        (r"C:\..\b", "C%3A%5C..%5Cb"),
        ("t.py::test[a b*?]", "t.py%3A%3Atest[a b%2A%3F]"),
        ("nul.txt/end./.git", "%6Eul.txt/end%2E/%2Egit"),
        ("001.json", "001.jso%6E"),
        ("é\0%41", "%C3%A9%00%2541"),
        (&long[0], "nnn"),
        (&long[1], "nnn"),
    ];
    let server = Wirefold::record(&dir, &upstream.url).await;
    for (name, _) in names {
        server.set_scope(name).await;
        upstream.answer_through(&server, "", OK, name).await;
    }
    assert_eq!(server.stop().await.code, Some(0));

    let files = Vec::from_iter(snapshot(root.path()).into_keys());
    assert_eq!(files.len(), names.len());
    let server = Wirefold::replay(&dir).await;
    for (name, folder) in names {
        assert!(
            files.iter().any(|file| file.starts_with(&format!("x/y/tapes/{folder}"))),
            "{name}"
        );
        server.set_scope(name).await;
        assert_eq!(server.ask("/chat", "").await.text().await, name);
    }
    assert_eq!(server.ask_in(&"a/".repeat(100), "").await.status, 400);
}

#[tokio::test]
async fn a_link_does_not_lead_a_scope_out_of_the_directory() {
    let (dir, outside) = (tempdir().unwrap(), tempdir().unwrap());
    std::os::unix::fs::symlink(outside.path(), dir.path().join("link")).unwrap();
    let exit = record_run(dir.path(), &[["link/a", "", OK, ""]]).await;
    assert_eq!((exit.code, outside.path().read_dir().unwrap().count()), (Some(1), 0));
}

#[tokio::test]
async fn in_a_subfolder_other_files_are_ignored_but_a_damaged_tape_is_not() {
    let dir = tempdir().unwrap();
    record_run(dir.path(), &[["a", "", OK, "answer"]]).await;
    for (name, content) in [("list.json", "[1]"), ("broken.json", "{"), ("notes.txt", "")] {
        fs::write(dir.path().join("a").join(name), content).unwrap();
    }
    assert_eq!(Wirefold::replay(dir.path()).await.ask_in("a", "").await.text().await, "answer");
    fs::write(dir.path().join("a/002.json"), r#"{"wirefold_tape": 1, "req"#).unwrap();
    let exit = Exit::of(&mut Wirefold::replayer(dir.path())).await;
    assert!(exit.code == Some(2) && exit.log.contains("002.json: damaged tape"), "{}", exit.log);
}

#[tokio::test]
async fn the_journal_lists_a_scopes_requests_redacted_with_their_tapes() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let (target, body) = ("/chat?key=k&alt=sse", r#"{"q":1,"api_key":"k"}"#);
    let entry = json!({
        "method": "POST", "path": "/chat", "query": {"alt": "sse"}, "body": {"q": 1},
        "tape": dir.path().join("a/001.json"),
    });
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    server.set_scope("a").await;
    tokio::join!(server.ask(target, body), upstream.answer(OK, "x")).0.text().await;
    assert_eq!(server.journal_of(&[]).await, json!([entry]));
    server.stop().await;

    let server = Wirefold::replay(dir.path()).await;
    server.set_scope("a").await;
    server.ask(target, body).await.text().await;
    server.ask("/other", "").await.text().await;
    server.ask_in("b", "[2]").await.text().await;
    let miss = json!({"method": "POST", "path": "/other", "query": {}, "body": null, "tape": null});
    assert_eq!(server.journal_of(&[]).await, json!([entry, miss]));
    assert_eq!(server.journal_of(&[("x-wirefold-scope", "b")]).await[0]["body"], json!([2]));
    server.set_scope("a").await;
    assert_eq!(server.journal_of(&[]).await, json!([]));
}

#[tokio::test]
async fn with_an_upstream_a_miss_is_added_to_its_scope() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    record_run(dir.path(), &[["a", "[1]", OK, "old"]]).await;
    let mut command = Wirefold::replayer(dir.path());
    let server = Wirefold::start(command.args(["--upstream", &upstream.url])).await;
    server.set_scope("a").await;
    upstream.answer_through(&server, "[2]", "429 Slow", "later").await;
    upstream.answer_through(&server, "[2]", OK, "new").await;
    server.set_scope("a").await;
    for (asked, answer) in [("[1]", "old"), ("[2]", "later"), ("[2]", "new"), ("[2]", "new")] {
        assert_eq!(server.ask("/chat", asked).await.text().await, answer);
    }
    server.stop().await;
    assert_eq!(bodies(&dir.path().join("a")), ["later", "new", "old"]);
}

#[tokio::test]
async fn a_scope_can_have_options_of_its_own_and_the_tapes_of_another() {
    let dir = tempdir().unwrap();
    let exchange = |asked, body| ["all/file/test", asked, OK, body];
    record_run(dir.path(), &[exchange("[1]", "a"), exchange("[1]", "b"), exchange("[2]", "c")])
        .await;
    let server = Wirefold::replay(dir.path()).await;
    for (query, asked, answers) in [
        ("ignore=", ["x", "y", "z"], ["a", "b", "c"]),
        ("ignore=", ["[2]", "y", "z"], ["c", "a", "b"]),
        ("ignore=/0&speed=9", ["[7]", "[8]", "[9]"], ["a", "b", "c"]),
    ] {
        let route = format!("scope?or=file/test&{query}");
        assert_eq!(server.control(hyper::Method::PUT, &route, "own").await.status, 204);
        for (asked, answer) in asked.into_iter().zip(answers) {
            assert_eq!(server.ask("/chat", asked).await.text().await, answer);
        }
    }
    server.set_scope("all/file/test").await;
    assert_eq!(server.ask("/chat", "[7]").await.status, 404);
    let misses = server.control(hyper::Method::GET, "misses", "").await.text().await;
    assert!(misses.contains("differs at /0"), "{misses}");
}
