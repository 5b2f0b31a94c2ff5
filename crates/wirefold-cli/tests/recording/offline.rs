//! `--offline`, `--prune`, `--quiet` and `--mask`: what a CI job relies on.

use serde_json::json;

use crate::support::*;

const OK: &str = "200 OK";

#[tokio::test]
async fn replay_sets_all_six_base_urls_with_no_tape_and_says_that_there_is_none() {
    let dir = tempdir().unwrap();
    let (server, running) = hold(wirefold("replay").arg(dir.path()), "env").await;
    let url = format!("=http://{}/", server.address);
    assert_eq!(server.ask("/openai/chat/completions", "{}").await.status, 404);
    drop(running);
    let exit = server.exit().await;
    assert_eq!((exit.code, exit.stdout.matches(&url).count()), (Some(1), 6));
    assert!(exit.stdout.contains("OPENAI_API_KEY=replay\n"));
    assert!(exit.log.contains("there are no tapes in"));
}

#[tokio::test]
async fn replay_takes_away_every_key_but_those_of_what_it_may_reach() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let kept = ["ANTHROPIC_API_KEY", "MISTRAL_API_KEY"];
    let taken = ["OPENAI_API_KEY", "GROQ_API_KEY", "GOOGLE_API_KEY", "AWS_SECRET_ACCESS_KEY"];
    let mut command = wirefold("replay");
    command.arg(dir.path()).envs(kept.iter().chain(&taken).map(|name| (name, "real")));
    command.args(["--upstream", &format!("anthropic={}", upstream.url), "--allow", "*.mistral.ai"]);
    let stdout = Exit::of(command.args(["--", "env"])).await.stdout;
    let mut real: Vec<_> = stdout.lines().filter_map(|line| line.strip_suffix("=real")).collect();
    real.sort();
    assert_eq!(real, kept);

    let allowed = ["--allow", "*.amazonaws.com", "--allow", "api.openai.com", "--", "env"];
    let stdout = Exit::of(wirefold("replay").arg(dir.path()).args(allowed)).await.stdout;
    assert!(
        !stdout.contains("/bedrock") && !stdout.contains("/openai") && stdout.contains("/cohere")
    );

    let mut command = wirefold("replay");
    command.arg(dir.path()).args(["--offline", "--allow", "a.test"]);
    assert_eq!(Exit::of(&mut command).await.code, Some(2));
}

#[tokio::test]
async fn a_run_that_uses_no_tape_prunes_none() {
    let dir = tempdir().unwrap();
    record_run(dir.path(), &[["a", "[1]", OK, ""]]).await;
    let exit = Exit::of(wirefold("replay").arg(dir.path()).args(["--prune", "--", "true"])).await;
    assert_eq!((exit.code, snapshot(dir.path()).len()), (Some(0), 1));
}

#[tokio::test]
async fn a_tape_in_a_scope_sets_its_base_url() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &format!("openai={}", upstream.url)).await;
    server.set_scope("a").await;
    tokio::join!(server.ask("/openai/chat", ""), upstream.answer(OK, ""));
    server.stop().await;
    let exit = Exit::of(wirefold("replay").arg(dir.path()).args(["--", "env"])).await;
    assert!(exit.stdout.contains("OPENAI_BASE_URL=http://"), "{}", exit.stdout);
}

#[tokio::test]
async fn prune_deletes_unused_tapes_only_after_a_success() {
    let dir = tempdir().unwrap();
    let scopes = ["used", "", "a", "b", "c", "d", "e/f"];
    record_run(dir.path(), &scopes.map(|scope| [scope, "[1]", OK, ""])).await;
    let run = async |asked, script| {
        let mut command = wirefold("replay");
        let (server, running) = hold(command.arg(dir.path()).arg("--prune"), script).await;
        server.ask_in("used", asked).await.text().await;
        drop(running);
        (server.exit().await, snapshot(dir.path()).len())
    };
    let (exit, left) = run("[1]", "exit 3").await;
    assert_eq!((exit.code, left, exit.log.matches("never used: ").count()), (Some(3), 7, 5));
    assert!(exit.log.contains("6 of 7 tapes went unused"), "{}", exit.log);
    assert_eq!(run("[9]", "exit 0").await.1, 7);
    Wirefold::start(Wirefold::replayer(dir.path()).arg("--prune")).await.stop().await;
    assert_eq!(snapshot(dir.path()).len(), 7);

    let (exit, left) = run("[1]", "exit 0").await;
    assert_eq!((exit.code, left, dir.path().read_dir().unwrap().count()), (Some(0), 1, 1));
    assert!(dir.path().join("used/001.json").exists());
}

#[tokio::test]
async fn quiet_logs_only_what_goes_wrong() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server =
        Wirefold::start(Wirefold::recorder(dir.path(), &upstream.url).arg("--quiet")).await;
    for asked in ["[1]", "[2]"] {
        upstream.answer_through(&server, asked, OK, "").await;
    }
    assert_eq!(server.stop().await.log, "");
    let server = Wirefold::start(Wirefold::replayer(dir.path()).arg("--quiet")).await;
    for asked in ["[1]", "[3]"] {
        server.ask("/chat", asked).await.text().await;
    }
    let log = server.stop().await.log;
    assert!(log.lines().count() == 1 && log.contains("no tape matches"), "{log}");
}

#[tokio::test]
async fn a_masked_date_may_change_even_in_a_string_that_is_stored_as_a_digest() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let mask = ["--mask", r"\d{4}-\d\d-\d\d"];
    let ask = |day: &str, word: &str| {
        json!([format!("{word} {day}"), format!("{day} {}", "x".repeat(100_000))]).to_string()
    };
    for day in ["2025-01-01", "2025-01-02"] {
        let server =
            Wirefold::start(Wirefold::recorder(dir.path(), &upstream.url).args(mask)).await;
        upstream.answer_through(&server, &ask(day, "Today"), OK, day).await;
        server.stop().await;
    }
    assert!(only_tape(dir.path()).to_json().len() < 1000);
    let server = Wirefold::start(Wirefold::replayer(dir.path()).args(mask)).await;
    assert_eq!(server.ask("/chat", &ask("2031-07-09", "Today")).await.text().await, "2025-01-02");
    let miss = server.ask("/chat", &ask("2031-07-09", "Since")).await.text().await;
    assert!(miss.contains("Since <masked>"), "{miss}");
    assert_eq!(Exit::of(Wirefold::replayer(dir.path()).args(["--mask", "("])).await.code, Some(2));
}
