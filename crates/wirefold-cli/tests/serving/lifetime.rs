//! Clients that leave, upstreams that fall silent, and the server's own end.

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use wirefold::{ErrorClass, Outcome, collapse};

use crate::*;

async fn impatient(setting: &str) -> (Wirefold, Upstream) {
    let upstream = Upstream::new().await;
    let routes = "routes = [{model = '*', to = ['a']}]";
    let file = format!("{routes}\n[upstreams.a]\nurl = '{}'\n{setting}", upstream.url);
    (configured(&file).await, upstream)
}

#[tokio::test]
async fn a_client_that_leaves_ends_the_upstreams_request() {
    let (server, upstream) = single(&[]).await;
    let (answer, peer) = open_stream(&server, &upstream).await;
    drop(answer);
    peer.expect_hang_up().await;

    let (mut client, body) = (TcpStream::connect(server.address).await.unwrap(), question("m"));
    let request =
        format!("POST {MESSAGES} HTTP/1.1\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    client.write_all(request.as_bytes()).await.unwrap();
    let before_its_head = Peer::read(upstream.connection().await).await;
    drop(client);
    before_its_head.expect_hang_up().await;

    let lines = log_lines(&server.stop().await.log);
    assert_eq!(lines.iter().map(|line| &line["outcome"]).collect::<Vec<_>>(), ["abandoned"; 2]);
}

#[tokio::test]
async fn an_upstream_that_holds_back_its_head_gets_keep_alives_sent_for_it() {
    let (server, upstream) = single(&[]).await;
    let overload = r#"{"error":{"code":"overloaded","message":"Busy"}}"#;
    let question = question("m");
    let mut asked = Vec::new();
    for _ in 0..2 {
        let mut answer = Box::pin(server.ask(MESSAGES, &question));
        tokio::select! {
            _ = &mut answer => panic!("answered for nobody"),
            connection = upstream.connection() => asked.push((answer, Peer::read(connection).await)),
        }
    }
    let endings = [
        (SSE, whole_answer(), "Héllo", None),
        ("503 Busy", overload.to_owned(), "", Some(ErrorClass::Overloaded)),
    ];
    for ((answer, mut peer), (head, body, text, class)) in asked.into_iter().zip(endings) {
        let mut answer = answer.await;
        assert_eq!(answer.status, 200);
        answer.expect("event: ping\ndata: {\"type\":\"ping\"}\n\n").await;
        peer.answer(head, body).await;
        let result = collapse(&answer.bytes().await);
        assert_eq!((&*result.text(), result.error.as_ref().and_then(|it| it.class)), (text, class));
    }
}

#[tokio::test]
async fn an_upstream_that_never_answers_gives_an_http_error() {
    let (server, upstream) = impatient("first_token_timeout = 1").await;
    let question = question("m");
    let (answer, peer) = tokio::join!(server.ask(MESSAGES, &question), upstream.begin(SSE));
    assert_eq!(answer.status, 504);
    assert!(answer.text().await.contains("the upstream sent no content for 1s"));
    peer.expect_hang_up().await;
}

#[tokio::test]
async fn an_upstream_that_falls_silent_ends_the_stream_in_an_error() {
    let (server, upstream) = impatient("idle_timeout = 0.5").await;
    let (answer, peer) = open_stream(&server, &upstream).await;
    assert_eq!(collapse(&answer.bytes().await).outcome(), Outcome::Error);
    peer.expect_hang_up().await;
    assert_eq!(only_line(server).await["error_class"], "timeout");
}

#[tokio::test]
async fn sigterm_lets_open_streams_finish_and_takes_no_new_ones() {
    let (server, upstream) = single(&[]).await;
    let _idle = TcpStream::connect(server.address).await.unwrap();
    let (address, (answer, mut peer)) = (server.address, open_stream(&server, &upstream).await);
    let finish = async {
        while TcpStream::connect(address).await.is_ok() {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
        peer.chunk([STOP, DONE].concat()).await;
        peer.end().await;
        answer.bytes().await
    };
    let (exit, stream) = tokio::join!(server.stop(), patiently(finish));
    assert!(collapse(&stream).is_whole());
    assert_eq!((exit.code, &log_lines(&exit.log)[0]["outcome"]), (Some(0), &json!("complete")));
    assert!(exit.log.contains("open streams have 25s to finish"));
}
