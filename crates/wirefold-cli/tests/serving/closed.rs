//! The gateway holds keys, so not everyone may use it.

use crate::*;

#[tokio::test]
async fn a_web_page_or_a_foreign_host_is_refused() {
    let (server, upstream) = single(&[]).await;
    for header in [
        ("origin", "https://page.example"),
        ("origin", "null"),
        ("host", "page.example:7878"),
        ("host", "127.0.0.1.page.example"),
    ] {
        let answer = server.send(post(MESSAGES, &[header], question("m"))).await;
        assert_eq!(answer.status, 403, "{header:?}");
    }
    assert!(is_silent(upstream.connection()).await);
    for host in ["localhost:7878", "[::1]:7878", "127.0.0.1"] {
        assert_eq!(server.send(post("/other", &[("host", host)], "")).await.status, 404);
    }
}

#[tokio::test]
async fn an_open_address_needs_a_client_key() {
    let (mut command, upstream) = (wirefold("serve"), Upstream::new().await);
    let exit = Exit::of(command.args(["--upstream", &upstream.url, "--listen", "0.0.0.0:0"])).await;
    assert_eq!((exit.code, &*exit.stdout), (Some(2), ""));
    assert!(exit.log.contains("needs --client-key-env"));
}

#[tokio::test]
async fn the_client_key_is_taken_from_where_each_sdk_puts_it() {
    let (server, _upstream) = single(&["--client-key-env", "FIRST_KEY"]).await;
    for (target, header, status) in [
        ("/other", ("authorization", "Bearer sk-first"), 404),
        ("/other", ("x-api-key", "sk-first"), 404),
        ("/other", ("x-goog-api-key", "sk-first"), 404),
        ("/other?key=sk-first", ("accept", "*/*"), 404),
        (MESSAGES, ("x-api-key", "sk-firs"), 401),
        (MESSAGES, ("accept", "*/*"), 401),
    ] {
        assert_eq!(server.send(post(target, &[header], "")).await.status, status, "{header:?}");
    }
    assert!(!server.stop().await.log.contains("sk-"));
}
