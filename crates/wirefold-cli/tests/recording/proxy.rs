//! The proxy that a command gets. No host here is ever looked up: the way out is a stand-in for the
//! user's own proxy, which answers as every host under a root of its own.

use std::path::Path;
use std::sync::Arc;

use hyper_util::rt::TokioIo;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::process::Command;
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::support::*;

const HOSTS: [&str; 3] = ["api.example.test", "other.example.test", "api.openai.com"];

struct StandIn {
    home: TempDir,
    proxy: Upstream,
    acceptor: TlsAcceptor,
}

/// A server, and what its command was told.
struct Run {
    server: Wirefold,
    running: std::io::PipeWriter,
    login: String,
    roots: String,
}

impl StandIn {
    async fn new() -> Self {
        let identity = rcgen::generate_simple_self_signed(HOSTS.map(String::from)).unwrap();
        let home = tempdir().unwrap();
        std::fs::write(home.path().join("root.pem"), identity.cert.pem()).unwrap();
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        #[allow(deprecated, reason = "the provider is ring, as in the client")]
        let config = ServerConfig::builder().with_no_client_auth();
        let config = config.with_single_cert(vec![identity.cert.into()], key.into()).unwrap();
        Self { home, proxy: Upstream::new().await, acceptor: Arc::new(config).into() }
    }

    async fn run(&self, command: &mut Command) -> Run {
        command.envs(["HTTPS_PROXY", "HTTP_PROXY"].map(|name| (name, &self.proxy.url)));
        command.env("SSL_CERT_FILE", self.home.path().join("root.pem"));
        let (reader, running) = std::io::pipe().unwrap();
        command.stdin(reader).args(["--", "sh", "-c", "echo $HTTPS_PROXY $SSL_CERT_FILE; cat"]);
        let (mut server, mut line) = (Wirefold::start(command).await, String::new());
        server.stdout.read_line(&mut line).await.unwrap();
        let (url, roots) = line.trim().split_once(' ').unwrap();
        let login = url.strip_prefix("http://").unwrap().split_once('@').unwrap().0;
        let login = format!("Basic {}", base64_simd::STANDARD.encode_to_string(login));
        Run { server, running, login, roots: roots.to_owned() }
    }

    async fn record(&self, dir: &Path, options: &[&str]) -> Run {
        self.run(wirefold("record").arg("--dir").arg(dir).args(options)).await
    }

    async fn replay(&self, dir: &Path, options: &[&str]) -> Run {
        self.run(wirefold("replay").arg(dir).args(options)).await
    }

    /// Answers one request over TLS, and gives its head.
    async fn answer(&self, body: &str) -> String {
        let mut tunnel = Peer::read(self.proxy.connection().await).await;
        tunnel.write(b"HTTP/1.1 200 OK\r\n\r\n").await;
        let mut peer = Peer::read(self.acceptor.accept(tunnel.stream).await.unwrap()).await;
        peer.answer("200 OK", body).await;
        peer.head
    }
}

impl Run {
    async fn connect(&self, host: &str, login: &str) -> (String, TcpStream) {
        let mut stream = TcpStream::connect(self.server.address).await.unwrap();
        let head = format!("CONNECT {host}:443 HTTP/1.1\r\nproxy-authorization: {login}\r\n\r\n");
        stream.write_all(head.as_bytes()).await.unwrap();
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(patiently(stream.read_u8()).await.unwrap().into());
        }
        (head, stream)
    }

    async fn try_ask(&self, host: &str, path: &str, headers: &[(&str, &str)]) -> Option<Answer> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(
            CertificateDer::pem_file_iter(&self.roots).unwrap().flatten(),
        );
        #[allow(deprecated, reason = "the provider is ring, as in the client")]
        let config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
        let (_, tunnel) = self.connect(host, &self.login).await;
        let tls = TlsConnector::from(Arc::new(config))
            .connect(host.to_owned().try_into().unwrap(), tunnel);
        let io = TokioIo::new(tls.await.ok()?);
        let (mut sender, connection) = hyper::client::conn::http1::handshake(io).await.unwrap();
        tokio::spawn(connection);
        let request = post(path, &[&[("host", host)], headers].concat(), "{}");
        Some(Answer::of(patiently(sender.send_request(request)).await.unwrap()))
    }

    async fn ask(&self, host: &str, path: &str) -> String {
        self.try_ask(host, path, &[]).await.unwrap().text().await
    }

    async fn ask_plainly(&self, url: &str) -> String {
        self.server
            .send(post(url, &[("proxy-authorization", &self.login)], "{}"))
            .await
            .text()
            .await
    }

    async fn finish(self) -> Exit {
        drop(self.running);
        let exit = self.server.exit().await;
        assert!(!Path::new(&self.roots).exists());
        exit
    }
}

#[tokio::test]
async fn any_host_is_recorded_and_replay_reaches_none() {
    let (dir, outside) = (tempdir().unwrap(), StandIn::new().await);
    let run = outside.record(dir.path(), &[]).await;
    assert!(!std::fs::read_to_string(&run.roots).unwrap().contains("PRIVATE KEY"));
    for host in &HOSTS[..2] {
        assert_eq!(tokio::join!(run.ask(host, "/chat"), outside.answer(host)).0, *host);
    }
    let plain = "http://api.example.test:8080/plain";
    let (_, peer) = tokio::join!(run.ask_plainly(plain), outside.proxy.answer("200 OK", "plain"));
    assert!(
        peer.head.starts_with(&format!("POST {plain} ")) && !peer.head.contains("authorization")
    );
    assert_eq!(run.finish().await.code, Some(0));

    let run = outside.replay(dir.path(), &[]).await;
    for host in &HOSTS[..2] {
        assert_eq!(run.ask(host, "/chat").await, *host);
    }
    assert_eq!(run.ask_plainly(plain).await, "plain");
    assert!(run.ask("third.example.test", "/chat").await.contains("differs at the host"));
    assert!(run.ask_plainly("http://api.example.test/new").await.contains("no tape matches"));
    assert_eq!(run.finish().await.code, Some(1));
    assert!(is_silent(outside.proxy.connection()).await);
}

#[tokio::test]
async fn a_provider_or_a_named_upstream_has_the_same_tapes_by_either_way() {
    let (dir, outside) = (tempdir().unwrap(), StandIn::new().await);
    let run = outside.record(dir.path(), &["--upstream", "own=https://api.example.test/v2"]).await;
    tokio::join!(run.ask("api.openai.com", "/v1/responses"), outside.answer("a"));
    tokio::join!(run.ask("api.example.test", "/v2/b"), outside.answer("b"));
    tokio::join!(run.server.ask("/own/c", "{}"), outside.answer("c")).0.text().await;
    run.finish().await;

    let run = outside.replay(dir.path(), &[]).await;
    assert_eq!(run.server.ask("/openai/responses", "{}").await.text().await, "a");
    assert_eq!(run.server.ask("/own/b", "{}").await.text().await, "b");
    assert_eq!(run.ask("api.example.test", "/v2/c").await, "c");
    assert_eq!(run.finish().await.code, Some(0));
}

#[tokio::test]
async fn replay_reaches_what_is_named_and_records_only_an_upstream() {
    let (dir, outside) = (tempdir().unwrap(), StandIn::new().await);
    let options = ["--upstream", "https://api.openai.com/v1", "--allow", "*.example.test"];
    let run = outside.replay(dir.path(), &options).await;
    assert_eq!(tokio::join!(run.ask(HOSTS[0], "/a"), outside.answer("allowed")).0, "allowed");
    assert_eq!(tokio::join!(run.ask(HOSTS[2], "/v1/a"), outside.answer("new")).0, "new");
    let local = Upstream::new().await;
    assert_eq!(
        tokio::join!(run.ask_plainly(&local.url), local.answer("200 OK", "local")).0,
        "local"
    );
    assert!(run.ask("example.test", "/a").await.contains("no tape matches"));
    run.finish().await;
    assert_eq!(bodies(dir.path()), ["new"]);
}

#[tokio::test]
async fn a_signed_request_goes_on_unchanged() {
    let (dir, outside) = (tempdir().unwrap(), StandIn::new().await);
    let run = outside.record(dir.path(), &[]).await;
    let signed = [("authorization", "AWS4-HMAC-SHA256 Signature=abc"), ("accept-encoding", "gzip")];
    let (_, head) =
        tokio::join!(run.try_ask(HOSTS[0], "/m/a%3A0?b=%20", &signed), outside.answer(""));
    assert!(
        head.starts_with("POST /m/a%3A0?b=%20 ") && head.contains("host: api.example.test\r\n")
    );
    assert!(signed.iter().all(|(name, value)| head.contains(&format!("{name}: {value}\r\n"))));
}

#[tokio::test]
async fn the_proxy_needs_its_password_and_a_refused_certificate_fails_the_run() {
    let (dir, outside) = (tempdir().unwrap(), StandIn::new().await);
    let mut run = outside.record(dir.path(), &[]).await;
    for login in ["", "Basic d2lyZWZvbGQ6"] {
        assert!(run.connect(HOSTS[0], login).await.0.starts_with("HTTP/1.1 407"));
    }
    assert_eq!(run.server.ask("http://api.example.test/", "").await.status, 407);
    let own = std::mem::replace(
        &mut run.roots,
        outside.home.path().join("root.pem").display().to_string(),
    );
    assert!(run.try_ask(HOSTS[0], "/", &[]).await.is_none());
    run.server.logged("refused this run's certificate", 1).await;
    run.roots = own;
    assert_eq!(run.finish().await.code, Some(1));
    assert!(is_silent(outside.proxy.connection()).await);
}
