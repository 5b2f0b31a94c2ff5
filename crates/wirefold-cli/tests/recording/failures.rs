//! What went wrong goes wrong again.

use rustix::process::Signal;

use crate::support::*;

#[tokio::test]
async fn a_429_and_its_retry_replay_in_order() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    let busy = "429 Busy\r\nretry-after: 7\r\nretry-after-ms: 6500\r\nx-should-retry: true";
    upstream.answer_through(&server, "{}", busy, r#"{"error":"slow down"}"#).await;
    upstream.answer_through(&server, "{}", SSE, HELLO).await;
    server.stop().await;

    let server = Wirefold::replay(dir.path()).await;
    let answer = server.ask("/chat", "{}").await;
    assert_eq!(answer.status, 429);
    let steering = ["retry-after", "retry-after-ms", "x-should-retry"].map(|h| &answer.headers[h]);
    assert_eq!(steering, ["7", "6500", "true"]);
    assert_eq!(answer.text().await, r#"{"error":"slow down"}"#);
    for _ in 0..2 {
        assert_eq!(server.ask("/chat", "{}").await.text().await, HELLO);
    }
}

#[tokio::test]
async fn an_upstream_that_dies_is_a_cut_after_every_byte_it_sent() {
    // The long one fills the socket's buffers and the HTTP/2 window.
    let bodies = [String::new(), format!("{HELLO}data: {{\"cho"), "x".repeat(8 << 20)];
    for protocol in [Protocol::Http1, Protocol::Http2] {
        let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
        let server = Wirefold::record(dir.path(), &upstream.url).await;
        let check = async |server: &Wirefold, body: &str| {
            let mut answer = server.send_in(protocol, post("/", &[], body.len().to_string())).await;
            answer.expect(body).await;
            answer.expect_cut().await;
        };
        for body in &bodies {
            let die = async {
                let mut peer = upstream.begin(SSE).await;
                if !body.is_empty() {
                    peer.chunk(body).await;
                }
            };
            tokio::join!(check(&server, body), die);
        }
        assert_eq!(server.stop().await.log.matches("cut by the upstream").count(), 3);

        let server = Wirefold::replay(dir.path()).await;
        for body in &bodies {
            check(&server, body).await;
        }
    }
}

#[tokio::test]
async fn a_client_that_leaves_ends_the_upstream_request() {
    for protocol in [Protocol::Http1, Protocol::Http2] {
        let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
        let server = Wirefold::record(dir.path(), &upstream.url).await;
        let request = server.send_in(protocol, post("/chat", &[], "{}"));
        let (mut answer, mut peer) = tokio::join!(request, upstream.begin(SSE));
        peer.chunk([HELLO, STOP].concat()).await;
        answer.expect([HELLO, STOP].concat()).await;
        drop(answer);
        peer.expect_hang_up().await;
        server.stop().await;
        assert_eq!(only_tape(dir.path()).ending(), Ending::Left);

        let server = Wirefold::replay(dir.path()).await;
        let mut answer = server.ask("/chat", "{}").await;
        answer.expect([HELLO, STOP].concat()).await;
        answer.expect_silence().await;
    }
}

#[tokio::test]
async fn a_client_that_leaves_at_done_is_a_normal_end() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    let (mut answer, mut peer) = upstream.stream_through(&server, "{}").await;
    let stream = [HELLO, STOP, DONE].concat();
    peer.chunk(&stream).await;
    answer.expect(&stream).await;
    drop(answer);
    peer.expect_hang_up().await;
    server.stop().await;

    let server = Wirefold::replay(dir.path()).await;
    assert_eq!(server.ask("/chat", "{}").await.text().await, stream);
}

#[tokio::test]
async fn a_client_that_leaves_before_the_status_is_left_waiting_on_replay() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let mut server = Wirefold::record(dir.path(), &upstream.url).await;
    let peer = tokio::select! {
        _ = server.ask("/chat", "{}") => unreachable!(),
        peer = async { Peer::read(upstream.connection().await).await } => peer,
    };
    peer.expect_hang_up().await;
    server.logged("left by the client before any answer", 1).await;
    server.stop().await;
    assert!(only_tape(dir.path()).is_unanswered());

    let server = Wirefold::replay(dir.path()).await;
    assert!(is_silent(server.ask("/chat", "{}")).await);
    assert!(!server.stop().await.log.contains("no tape"));
}

#[tokio::test]
async fn a_signal_saves_what_is_in_flight() {
    for signal in [Signal::INT, Signal::TERM] {
        let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
        let server = Wirefold::record(dir.path(), &upstream.url).await;
        let (mut answer, mut peer) = upstream.stream_through(&server, "{}").await;
        peer.chunk(HELLO).await;
        answer.expect(HELLO).await;
        assert_eq!(server.signal(signal).await.code, Some(0));
        answer.expect_cut().await;
        let tape = only_tape(dir.path());
        assert_eq!((frames(&tape), tape.ending()), (vec![HELLO.into()], Ending::Left));
    }
}

#[tokio::test]
async fn an_unreachable_upstream_is_a_502_that_is_not_recorded() {
    // Bound but not listening, so the port refuses and stays ours.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (dir, address) = (tempdir().unwrap(), closed.local_addr().unwrap());
    let server = Wirefold::record(dir.path(), &format!("http://{address}/?key=hunter2")).await;
    let answer = server.ask("/chat", "{}").await;
    assert_eq!(answer.status, 502);
    assert!(answer.text().await.contains(&format!("no answer from {address}")));
    assert!(!server.stop().await.log.contains("hunter2"));
    assert!(tapes(dir.path()).is_empty());
}

#[tokio::test]
async fn a_refused_signature_gets_advice() {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    let signed = post("/", &[("authorization", "AWS4-HMAC-SHA256 Signature=abc")], "{}");
    tokio::join!(server.send(signed), upstream.answer("403 Forbidden", "{}"));
    assert!(server.stop().await.log.contains("set AWS_BEARER_TOKEN_BEDROCK"));
}
