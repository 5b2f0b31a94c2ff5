//! Where requests go, and which of them are equal.

use std::io::Write;

use flate2::write::GzEncoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;

#[tokio::test]
async fn several_upstreams_share_one_port() {
    let (dir, named, unnamed) = (tempdir().unwrap(), Upstream::new().await, Upstream::new().await);
    let mut command = Wirefold::recorder(dir.path(), &format!("one={}/v1/?v=2", named.url));
    let server = Wirefold::start(command.args(["--upstream", &unnamed.url])).await;
    let routes = [
        ("/one/chat?alt=sse", &named, "/v1/chat?v=2&alt=sse"),
        ("/one", &named, "/v1/?v=2"),
        ("/oneself/chat", &unnamed, "/oneself/chat"),
        ("/chat?alt=sse", &unnamed, "/chat?alt=sse"),
    ];
    for (target, upstream, forwarded) in routes {
        let (answer, peer) =
            tokio::join!(server.ask(target, ""), upstream.answer("200 OK", target));
        assert!(peer.head.starts_with(&format!("POST {forwarded} HTTP/1.1")), "{}", peer.head);
        answer.text().await;
    }
    server.stop().await;

    let server = Wirefold::replay(dir.path()).await;
    for (target, ..) in routes {
        assert_eq!(server.ask(target, "").await.text().await, target);
    }
}

#[tokio::test]
async fn neither_target_nor_host_nor_redirect_chooses_the_upstream() {
    let (dir, upstream, other) = (tempdir().unwrap(), Upstream::new().await, Upstream::new().await);
    let server = Wirefold::record(dir.path(), &format!("a={}", upstream.url)).await;
    let host = other.address.to_string();
    let redirect = format!("307 Elsewhere\r\nlocation: {}/", other.url);
    for target in [format!("{}/a/chat", other.url), format!("/a//{host}/"), format!("/a/@{host}/")]
    {
        let request = server.send(post(&target, &[("host", &host)], ""));
        let (answer, peer) = tokio::join!(request, upstream.answer(&redirect, ""));
        assert!(peer.head.contains(&format!("host: {}\r\n", upstream.address)));
        assert_eq!(answer.status, 307);
        assert_eq!(answer.headers["location"], format!("{}/", other.url));
    }
    let connect = hyper::Request::connect(&host).body(Default::default()).unwrap();
    assert_eq!(server.send(connect).await.status, 400);
    let answer = server.ask("/b/chat", "").await;
    assert_eq!(answer.status, 404);
    assert!(answer.text().await.contains("use /a/"));
}

#[tokio::test]
async fn a_compressed_request_is_forwarded_as_sent_and_matched_by_its_content() {
    let json = br#"{"model": "m", "n": 1}"#;
    let zstd = compress_to_vec(&json[..], CompressionLevel::Fastest);
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    let request = server.send(post("/chat", &[("content-encoding", "zstd")], &zstd));
    let (answer, peer) = tokio::join!(request, upstream.answer("200 OK", "yes"));
    assert!(peer.head.contains("content-encoding: zstd") && peer.body == zstd);
    answer.text().await;
    server.stop().await;

    let mut gzip = GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(json).unwrap();
    let plain = br#"{"n":1.0,"model":"m"}"#.to_vec();
    let server = Wirefold::replay(dir.path()).await;
    for (coding, body) in [("zstd", zstd), ("gzip", gzip.finish().unwrap()), ("identity", plain)] {
        let answer = server.send(post("/chat", &[("content-encoding", coding)], body)).await;
        assert_eq!(answer.text().await, "yes");
    }
}

#[tokio::test]
async fn a_multipart_request_matches_with_another_boundary() {
    let upload = |boundary: &str, audio: &str| {
        let disposition = "Content-Disposition: form-data; name=\"file\"; filename=\"a.wav\"";
        let body = format!("--{boundary}\r\n{disposition}\r\n\r\n{audio}\r\n--{boundary}--\r\n");
        post("/", &[("content-type", &format!("multipart/form-data; boundary={boundary}"))], body)
    };
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    let (answer, _) =
        tokio::join!(server.send(upload("a", "RIFF")), upstream.answer("200 OK", "hi"));
    answer.text().await;
    server.stop().await;

    let server = Wirefold::replay(dir.path()).await;
    assert_eq!(server.send(upload("b", "RIFF")).await.text().await, "hi");
    assert!(server.send(upload("a", "OggS")).await.text().await.contains("differs at /file/text"));
}

#[tokio::test]
async fn a_body_over_the_limit_is_refused_unread() {
    let dir = tempdir().unwrap();
    let server = Wirefold::replay(dir.path()).await;
    let mut stream = tokio::net::TcpStream::connect(server.address).await.unwrap();
    let head = format!("POST / HTTP/1.1\r\ncontent-length: {}\r\n\r\n", (512 << 20) + 1);
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut status = [0; 12];
    patiently(stream.read_exact(&mut status)).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[tokio::test]
async fn a_bad_upstream_is_explained_without_being_quoted() {
    let dir = tempdir().unwrap();
    for (upstream, cause) in [
        ("ftp://me:hunter2@127.0.0.1", "starts with http://"),
        ("127.0.0.1/?key=hunter2", "a name is made of"),
        ("a/b=http://me:hunter2@127.0.0.1", "a name is made of"),
        ("http://127.0.0.1:hunter2", "port"),
    ] {
        let exit = Exit::of(&mut Wirefold::recorder(dir.path(), upstream)).await;
        assert_eq!(exit.code, Some(2));
        assert!(exit.log.contains(cause) && !exit.log.contains("hunter2"), "{}", exit.log);
    }
}
