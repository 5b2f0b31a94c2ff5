//! HTTPS upstreams, directly and through a proxy.

use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tempfile::TempDir;
use tokio::process::Command;
use tokio_rustls::TlsAcceptor;

use crate::support::*;

struct Https {
    dir: TempDir,
    upstream: Upstream,
    acceptor: TlsAcceptor,
}

impl Https {
    async fn new() -> Self {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        let dir = tempdir().unwrap();
        std::fs::write(dir.path().join("trusted.pem"), identity.cert.pem()).unwrap();
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        #[allow(deprecated, reason = "the provider is ring, as in the client")]
        let config = ServerConfig::builder().with_no_client_auth();
        let config = config.with_single_cert(vec![identity.cert.into()], key.into()).unwrap();
        Self { dir, upstream: Upstream::new().await, acceptor: Arc::new(config).into() }
    }

    fn recorder(&self) -> Command {
        let url = format!("https://{}", self.upstream.address);
        let mut command = Wirefold::recorder(self.dir.path(), &url);
        command.env("SSL_CERT_FILE", self.dir.path().join("trusted.pem"));
        command
    }

    async fn assert_recorded(&self, server: Wirefold) {
        let respond = async {
            let stream = self.acceptor.accept(self.upstream.connection().await).await.unwrap();
            let mut peer = Peer::read(stream).await;
            assert!(!peer.head.contains("proxy-authorization"));
            peer.answer(SSE, HELLO).await;
        };
        let (answer, ()) = tokio::join!(server.ask("/chat", "{}"), respond);
        assert_eq!(answer.text().await, HELLO);
        server.stop().await;
        assert_eq!(frames(&only_tape(self.dir.path())), [HELLO]);
    }
}

#[tokio::test]
async fn directly() {
    let https = Https::new().await;
    https.assert_recorded(Wirefold::start(&mut https.recorder()).await).await;
}

#[tokio::test]
async fn through_a_proxy() {
    let (https, proxy) = (Https::new().await, Upstream::new().await);
    let url = format!("http://me:pw@{}", proxy.address);
    let server = Wirefold::start(https.recorder().env("HTTPS_PROXY", url)).await;
    let tunnel = async {
        let mut peer = Peer::read(proxy.connection().await).await;
        assert!(peer.head.starts_with(&format!("CONNECT {} ", https.upstream.address)));
        assert!(peer.head.contains("Proxy-Authorization: Basic bWU6cHc="));
        let mut onward = tokio::net::TcpStream::connect(https.upstream.address).await.unwrap();
        peer.write(b"HTTP/1.1 200 OK\r\n\r\n").await;
        let _ = tokio::io::copy_bidirectional(&mut peer.stream, &mut onward).await;
    };
    tokio::join!(https.assert_recorded(server), tunnel);
}

#[tokio::test]
async fn past_a_proxy_that_no_proxy_excuses() {
    for direct in ["localhost,127.0.0.1", "*"] {
        let (https, silent) = (Https::new().await, Upstream::new().await);
        let mut command = https.recorder();
        command.env("HTTPS_PROXY", &silent.url).env("NO_PROXY", direct);
        https.assert_recorded(Wirefold::start(&mut command).await).await;
    }
}

#[tokio::test]
async fn an_untrusted_certificate_is_a_502() {
    let (https, stranger) = (Https::new().await, Https::new().await);
    let server = Wirefold::start(&mut https.recorder()).await;
    let handshake = async { stranger.acceptor.accept(https.upstream.connection().await).await };
    let (answer, handshake) = tokio::join!(server.ask("/chat", "{}"), handshake);
    assert!(handshake.is_err() && answer.status == 502);
    assert!(answer.text().await.contains("certificate"));
}
