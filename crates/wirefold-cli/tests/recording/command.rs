//! `-- COMMAND`.

use tokio::io::AsyncBufReadExt;

use crate::support::*;

const BASE_URLS: [(&str, &str); 6] = [
    ("openai", "OPENAI_BASE_URL"),
    ("anthropic", "ANTHROPIC_BASE_URL"),
    ("gemini", "GOOGLE_GEMINI_BASE_URL"),
    ("ollama", "OLLAMA_HOST"),
    ("cohere", "CO_API_URL"),
    ("bedrock", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"),
];

#[tokio::test]
async fn the_command_gets_base_urls_and_in_replay_keys() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let assert_urls = |exit: &Exit, address| {
        assert!(exit.stdout.contains(&format!("WIREFOLD_URL=http://{address}\n")));
        for (name, variable) in BASE_URLS {
            assert!(exit.stdout.contains(&format!("{variable}=http://{address}/{name}\n")));
        }
    };

    let mut command = wirefold("record");
    command.arg("--upstream").args(BASE_URLS.map(|(name, _)| format!("{name}={}", upstream.url)));
    let (server, running) = hold(command.arg("--dir").arg(dir.path()), "env; exit 7").await;
    for (name, _) in BASE_URLS {
        let target = format!("/{name}/chat");
        tokio::join!(server.ask(&target, ""), upstream.answer("200 OK", ""));
    }
    let address = server.address;
    drop(running);
    let exit = server.exit().await;
    assert_urls(&exit, address);
    assert!(!exit.stdout.contains("_KEY="));
    assert_eq!((exit.code, tapes(dir.path()).len()), (Some(7), 6));

    let mut command = wirefold("replay");
    command.arg(dir.path()).env("CO_API_KEY", "mine");
    command.env("HTTP_PROXY", &upstream.url).env("NO_PROXY", "inside");
    let server = Wirefold::start(command.args(["--", "env"])).await;
    let address = server.address;
    let exit = server.exit().await;
    assert_urls(&exit, address);
    for line in
        ["OPENAI_API_KEY=replay\n", "CO_API_KEY=replay\n", "NO_PROXY=localhost,127.0.0.1,::1\n"]
    {
        assert!(exit.stdout.contains(line), "{}", exit.stdout);
    }
    assert_eq!(exit.code, Some(0));
}

#[tokio::test]
async fn the_recorder_keeps_bedrocks_key_and_puts_it_in_place_of_a_signature() {
    let (key, dir, upstream) = ("ABSK0123456789", tempdir().unwrap(), Upstream::new().await);
    let mut command = Wirefold::recorder(dir.path(), &format!("bedrock={}", upstream.url));
    command.args(["--upstream", &upstream.url]).env("AWS_BEARER_TOKEN_BEDROCK", key);
    let (server, running) = hold(&mut command, "env").await;
    let signed = [("authorization", "AWS4-HMAC-SHA256 Signature=abc")];

    let request = server.send(post("/bedrock/model", &signed, ""));
    let (answer, peer) = tokio::join!(request, upstream.answer("200 OK", key));
    assert!(peer.head.contains(&format!("authorization: Bearer {key}\r\n")));
    answer.text().await;
    let request = server.send(post("/other", &signed, ""));
    assert!(!tokio::join!(request, upstream.answer("200 OK", "")).1.head.contains(key));

    drop(running);
    let exit = server.exit().await;
    assert!(exit.stdout.contains("AWS_ACCESS_KEY_ID=replay\n") && !exit.stdout.contains(key));
    assert!(tapes(dir.path()).iter().all(|tape| !tape.to_json().contains(key)));
}

#[tokio::test]
async fn a_miss_fails_a_command_that_swallowed_it() {
    let dir = tempdir().unwrap();
    let (server, running) = hold(wirefold("replay").arg(dir.path()), "exit 0").await;
    assert_eq!(server.ask("/chat", "{}").await.status, 404);
    drop(running);
    assert_eq!(server.exit().await.code, Some(1));
}

#[tokio::test]
async fn a_signal_is_passed_on_to_the_command() {
    let dir = tempdir().unwrap();
    let mut command = wirefold("replay");
    command.arg(dir.path()).args(["--", "sh", "-c", "echo ready; exec sleep 100"]);
    let mut server = Wirefold::start(&mut command).await;
    server.stdout.read_line(&mut String::new()).await.unwrap();
    assert_eq!(server.stop().await.code, Some(128 + 15));
}

#[tokio::test]
async fn a_command_that_cannot_run_is_named() {
    let dir = tempdir().unwrap();
    let exit = Exit::of(wirefold("replay").arg(dir.path()).args(["--", "./no-such"])).await;
    assert_eq!(exit.code, Some(2));
    assert!(exit.log.contains("cannot run ./no-such"));
}
