//! What recording again must never take away.

use std::fs;

use crate::support::*;

const OK: &str = "200 OK";

#[tokio::test]
async fn a_denial_never_replaces_a_success() {
    let gemini = r#"{"error":{"details":[{"reason":"API_KEY_INVALID"}]}}"#;
    for scope in ["", "test"] {
        let dir = tempdir().unwrap();
        record_run(dir.path(), &[[scope, "[1]", OK, "good"], [scope, "[1]", OK, "more"]]).await;
        let before = snapshot(dir.path());
        for (head, body) in [("401 No", ""), ("402 No", ""), ("403 No", ""), ("400 No", gemini)] {
            let exit = record_run(dir.path(), &[[scope, "[1]", head, body]; 3]).await;
            assert_eq!((exit.code, snapshot(dir.path())), (Some(1), before.clone()));
            assert!(exit.log.contains("never replaces a success"), "{}", exit.log);
        }
    }
}

#[tokio::test]
async fn a_denial_halfway_brings_back_what_had_been_replaced() {
    for (scope, second) in [("", "[1]"), ("test", "[2]")] {
        let dir = tempdir().unwrap();
        record_run(dir.path(), &[[scope, "[1]", OK, "a"], [scope, second, OK, "b"]]).await;
        let before = snapshot(dir.path());
        let run = [[scope, "[1]", OK, "new"], [scope, second, "402 No credit", ""]];
        let exit = record_run(dir.path(), &run).await;
        assert_eq!((exit.code, snapshot(dir.path())), (Some(1), before));
    }
}

#[tokio::test]
async fn a_denial_of_a_changed_prompt_keeps_the_whole_scope() {
    let dir = tempdir().unwrap();
    record_run(dir.path(), &[["test", "[1]", OK, "a"], ["test", "[2]", OK, "b"]]).await;
    let before = snapshot(dir.path());
    let run = [["test", "[3]", "401 No", ""], ["test", "[4]", OK, "another provider"]];
    assert_eq!((record_run(dir.path(), &run).await.code, snapshot(dir.path())), (Some(1), before));
}

#[tokio::test]
async fn a_test_of_a_wrong_key_can_be_recorded_again() {
    for scope in ["", "test"] {
        let dir = tempdir().unwrap();
        for (denied, allowed) in [("a", "b"), ("c", "d")] {
            let run = [[scope, "[1]", "401 No", denied], [scope, "[1]", OK, allowed]];
            assert_eq!(record_run(dir.path(), &run).await.code, Some(0));
            assert_eq!(bodies(&dir.path().join(scope)), [denied, allowed]);
        }
    }
}

#[tokio::test]
async fn recording_a_scope_again_replaces_all_its_tapes_and_no_others() {
    let dir = tempdir().unwrap();
    let first = |scope| [scope, "[1]", OK, "old"];
    let run = [first(""), first("b"), first("a/inner"), first("a"), ["a", "[2]", OK, "old"]];
    record_run(dir.path(), &run).await;
    fs::write(dir.path().join("a/notes.json"), "{}").unwrap();
    let mut expected = snapshot(dir.path());

    assert_eq!(record_run(dir.path(), &[["a", "[3]", OK, "new"]]).await.code, Some(0));
    let mut after = snapshot(dir.path());
    assert!(after.remove("a/001.json").unwrap().contains("new"));
    assert!(expected.remove("a/001.json").and(expected.remove("a/002.json")).is_some());
    assert_eq!(after, expected);
}

#[tokio::test]
async fn a_scope_that_is_started_again_replaces_the_tapes_of_this_run_too() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    for answers in [&["a", "b"][..], &["c"]] {
        server.set_scope("test").await;
        for answer in answers {
            upstream.answer_through(&server, "[1]", OK, answer).await;
        }
    }
    server.stop().await;
    let tape = only_tape(&dir.path().join("test"));
    assert_eq!((frames(&tape).concat().as_str(), tape.rank()), ("c", 0));
}

#[tokio::test]
async fn two_recorders_keep_each_others_new_tapes() {
    for scope in ["", "test"] {
        let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
        record_run(dir.path(), &[[scope, "[1]", OK, "old"]]).await;
        let start = || Wirefold::record(dir.path(), &upstream.url);
        for (server, body) in [(start().await, "one"), (start().await, "two")] {
            server.set_scope(scope).await;
            upstream.answer_through(&server, "[1]", OK, body).await;
            assert_eq!(server.stop().await.code, Some(0));
        }
        assert_eq!(bodies(&dir.path().join(scope)), ["one", "two"]);
    }
}
