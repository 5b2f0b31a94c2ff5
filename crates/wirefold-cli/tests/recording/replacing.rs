//! What recording again must never take away.

use std::fs;

use hyper::Method;
use rustix::process::Signal;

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
            assert!(exit.log.contains("the earlier tapes stay"), "{}", exit.log);
        }
    }
}

#[tokio::test]
async fn a_denial_halfway_replaces_nothing() {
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

#[derive(Clone, Copy, Debug)]
enum Mishap {
    Status,
    ErrorInStream,
    StreamStopsShort,
    Cut,
    NoAnswer,
    TimeOut,
    Kill,
}

#[tokio::test]
async fn whatever_goes_wrong_at_any_step_the_scope_keeps_all_its_old_tapes() {
    use Mishap::*;

    let (dir, asked) = (tempdir().unwrap(), ["[1]", "[2]", "[3]"]);
    let (whole, scope) = ([HELLO, STOP, DONE].concat(), dir.path().join("test"));
    record_run(dir.path(), &asked.map(|asked| ["test", asked, OK, "old"])).await;
    let before = snapshot(&scope);
    let mishaps = [Status, ErrorInStream, StreamStopsShort, Cut, NoAnswer, TimeOut, Kill];
    for (mishap, step) in mishaps.into_iter().flat_map(|it| (0..3).map(move |step| (it, step))) {
        let upstream = Upstream::new().await;
        let server = Wirefold::record(dir.path(), &upstream.url).await;
        server.set_scope("test").await;
        for asked in &asked[..step] {
            upstream.answer_through(&server, asked, SSE, &whole).await;
        }
        let answer =
            async |head, body| upstream.answer_through(&server, asked[step], head, body).await;
        match mishap {
            Status => answer("429 Busy", "").await,
            ErrorInStream => answer(SSE, "data: {\"error\":{\"message\":\"no\"}}\n\n").await,
            StreamStopsShort => answer(SSE, HELLO).await,
            Cut => {
                let (answer, peer) = upstream.stream_through(&server, asked[step]).await;
                drop(peer);
                answer.expect_cut().await;
            }
            NoAnswer => {
                let hang_up = async { drop(upstream.connection().await) };
                assert_eq!(tokio::join!(server.ask("/chat", asked[step]), hang_up).0.status, 502);
            }
            TimeOut => {
                let (answer, peer) = upstream.stream_through(&server, asked[step]).await;
                drop(answer);
                peer.expect_hang_up().await;
            }
            Kill => {
                answer(SSE, &whole).await;
                server.journal_of(&[]).await;
            }
        }
        let exit =
            server.signal(if matches!(mishap, Kill) { Signal::KILL } else { Signal::TERM }).await;
        assert!(exit.code != Some(0) && snapshot(&scope) == before, "{mishap:?} at {step}");
    }

    // A retry makes up for a failure, and what the killed runs left is cleared away.
    let run = [["test", "[1]", "429 Busy", "wait"], ["test", "[1]", OK, "new"]];
    assert_eq!(record_run(dir.path(), &run).await.code, Some(0));
    assert_eq!(
        (bodies(&scope), snapshot(dir.path()).len()),
        (vec!["new".into(), "wait".into()], 2)
    );
}

#[tokio::test]
async fn a_kill_between_two_renames_is_completed_by_the_next_reader() {
    let new = tempdir().unwrap();
    record_run(new.path(), &[["a", "[1]", OK, "new"], ["a", "[2]", OK, "new"]]).await;
    for renamed in 0..=2 {
        let dir = tempdir().unwrap();
        record_run(dir.path(), &["[1]", "[2]", "[3]"].map(|asked| ["a", asked, OK, "old"])).await;
        let staging = dir.path().join(".wirefold-killed");
        fs::create_dir(&staging).unwrap();
        let moves = [("x", "a/001.json"), ("y", "a/002.json")];
        for (at, (staged, place)) in moves.iter().enumerate() {
            let now = if at < renamed { dir.path().join(place) } else { staging.join(staged) };
            fs::copy(new.path().join(place), now).unwrap();
        }
        let change = serde_json::json!({"moves": moves, "removals": ["a/003.json"]});
        fs::write(staging.join("change"), change.to_string()).unwrap();
        Wirefold::replay(dir.path()).await.stop().await;
        assert_eq!(bodies(&dir.path().join("a")), ["new", "new"]);
    }
}

#[tokio::test]
async fn a_kill_while_a_scope_ends_leaves_all_old_or_all_new() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let asked: Vec<_> = (0..12).map(|number| format!("[{number}]")).collect();
    for round in 0..8 {
        let server = Wirefold::record(dir.path(), &upstream.url).await;
        server.set_scope("a").await;
        for asked in &asked {
            upstream.answer_through(&server, asked, OK, &round.to_string()).await;
        }
        server.journal_of(&[]).await;
        let pause = std::time::Duration::from_millis(round * round / 2);
        let _ = tokio::time::timeout(pause, server.set_scope("")).await;
        server.signal(Signal::KILL).await;
        Wirefold::replay(dir.path()).await.stop().await;
        let bodies = bodies(&dir.path().join("a"));
        assert_eq!(bodies, vec![bodies[0].clone(); asked.len()]);
    }
}

#[tokio::test]
async fn a_test_or_a_command_that_fails_replaces_nothing() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    record_run(dir.path(), &[["", "[1]", OK, "old"], ["a", "[1]", OK, "old"]]).await;
    let before = snapshot(dir.path());
    let (server, running) =
        hold(&mut Wirefold::recorder(dir.path(), &upstream.url), "exit 3").await;
    server.set_scope("a").await;
    upstream.answer_through(&server, "[1]", OK, "new").await;
    assert_eq!(server.control(Method::DELETE, "scope?failed", "").await.status, 204);
    upstream.answer_through(&server, "[1]", OK, "new").await;
    drop(running);
    assert_eq!((server.exit().await.code, snapshot(dir.path())), (Some(3), before));
}

#[tokio::test]
async fn requests_that_are_under_way_together_get_the_same_names_in_any_order() {
    let mut names = Vec::new();
    for asked in [["[1]", "[2]", "[3]"], ["[3]", "[1]", "[2]"], ["[2]", "[1]", "[3]"]] {
        let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
        let server = Wirefold::record(dir.path(), &upstream.url).await;
        server.set_scope("a").await;
        upstream.answer_through(&server, "[\"first\"]", OK, "first").await;
        let mut streams = Vec::new();
        for asked in asked {
            streams.push((asked, upstream.stream_through(&server, asked).await));
        }
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        for (asked, (answer, mut peer)) in streams {
            peer.chunk(asked).await;
            peer.end().await;
            answer.text().await;
        }
        assert_eq!(server.stop().await.code, Some(0));
        names.push(Vec::from_iter(
            tapes(&dir.path().join("a")).iter().map(|tape| frames(tape).concat()),
        ));
    }
    assert!(names[0].len() == 4 && names[0][0] == "first", "{names:?}");
    assert!(names.iter().all(|run| *run == names[0]), "{names:?}");
}

#[tokio::test]
async fn importing_a_cassette_that_now_holds_an_error_replaces_nothing() {
    let (from, dir) = (tempdir().unwrap(), tempdir().unwrap());
    for (status, body, code, kept) in [(200, "a", 0, "a"), (429, "b", 1, "a"), (200, "c", 0, "c")] {
        let exchange = format!(
            "{{request: {{uri: 'http://a.test/'}}, response: {{code: {status}, body: {body}}}}}"
        );
        fs::write(from.path().join("test.yaml"), format!("interactions:\n- {exchange}")).unwrap();
        let exit = Exit::of(wirefold("import").arg(from.path()).arg("--dir").arg(dir.path())).await;
        assert_eq!(
            (exit.code, bodies(&dir.path().join("test"))),
            (Some(code), vec![kept.to_owned()])
        );
    }
}
