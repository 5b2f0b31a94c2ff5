//! Connections to upstreams, directly or through the user's own proxy.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper::http::uri::{Authority, Scheme};
use hyper::{Request, Response, Uri};
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;
use tower_service::Service;

use super::variables::first_set;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Many servers close an idle connection after five seconds, and one reused just then fails.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

type Direct = HttpsConnector<HttpConnector>;
type Pool<C> = legacy::Client<C, Full<Bytes>>;
pub type Stream = MaybeHttpsStream<TokioIo<TcpStream>>;

pub struct Client {
    connector: Direct,
    direct: Pool<Direct>,
    /// For the proxy in `HTTPS_PROXY`, if there is one that can be used.
    tunnelled: Option<Pool<HttpsConnector<Tunnel<Direct>>>>,
    has_roots: bool,
}

impl Client {
    pub fn new(roots: &[CertificateDer<'static>]) -> anyhow::Result<Self> {
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        tcp.enforce_http(false);
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots.iter().cloned());
        let has_roots = !store.is_empty();
        let tls =
            ClientConfig::builder_with_provider(crypto()).with_safe_default_protocol_versions()?;
        let tls = Arc::new(tls.with_root_certificates(store).with_no_client_auth());
        let connector = HttpsConnector::from((tcp, Arc::clone(&tls)));
        let proxy = proxy_variable(true)
            .and_then(|url| parse_proxy(&url, "", &Uri::from_static("https://any")));
        let tunnelled =
            proxy.map(|proxy| pool(HttpsConnector::from((tunnel(&proxy, &connector), tls))));
        Ok(Self { direct: pool(connector.clone()), connector, tunnelled, has_roots })
    }

    pub async fn send(
        &self,
        mut request: Request<Full<Bytes>>,
    ) -> anyhow::Result<Response<Incoming>> {
        let is_https = request.uri().scheme() == Some(&Scheme::HTTPS);
        ensure!(
            self.has_roots || !is_https,
            "found no certificates: install the system's, or set SSL_CERT_FILE"
        );
        let proxy = match (proxy_for(request.uri())?, &self.tunnelled) {
            (None, _) => return Ok(self.direct.request(request).await?),
            (Some(_), Some(tunnelled)) if is_https => {
                return Ok(tunnelled.request(request).await?);
            }
            (Some(proxy), _) => proxy,
        };
        // Plain HTTP goes to a proxy as it is, with the whole URL in its first line.
        let host = request.uri().authority().map_or("", Authority::as_str).try_into()?;
        request.headers_mut().entry(HOST).or_insert(host);
        request
            .headers_mut()
            .extend(proxy.basic_auth().map(|it| (PROXY_AUTHORIZATION, it.clone())));
        let stream = open(self.connector.clone(), proxy.uri().clone()).await?;
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
        tokio::spawn(connection);
        Ok(sender.send_request(request).await?)
    }

    /// A connection with no TLS of ours on it, for bytes to pass through untouched.
    pub async fn connect(&self, to: &Authority) -> anyhow::Result<Stream> {
        let [plain, secure] = ["http", "https"].map(|scheme| format!("{scheme}://{to}").parse());
        let secure: Uri = secure?;
        match proxy_for(&secure)?.filter(|_| !is_loopback(to.host())) {
            Some(proxy) => open(tunnel(&proxy, &self.connector), secure).await,
            None => open(self.connector.clone(), plain?).await,
        }
    }
}

pub fn crypto() -> Arc<rustls::crypto::CryptoProvider> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
    rustls::crypto::ring::default_provider().into()
}

pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|it| it.is_loopback() || it.is_unspecified())
}

fn pool<C: Connect + Clone>(connector: C) -> Pool<C> {
    legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(IDLE_TIMEOUT)
        .build(connector)
}

async fn open<C>(mut connector: C, to: Uri) -> anyhow::Result<Stream>
where
    C: Service<Uri, Response = Stream, Error: Into<Box<dyn std::error::Error + Send + Sync>>>,
{
    poll_fn(|context| connector.poll_ready(context)).await.map_err(|why| anyhow!(why.into()))?;
    connector.call(to).await.map_err(|why| anyhow!(why.into()))
}

fn tunnel(proxy: &Intercept, connector: &Direct) -> Tunnel<Direct> {
    let tunnel = Tunnel::new(proxy.uri().clone(), connector.clone());
    proxy.basic_auth().into_iter().cloned().fold(tunnel, Tunnel::with_auth)
}

fn proxy_for(url: &Uri) -> anyhow::Result<Option<Intercept>> {
    let is_https = url.scheme() == Some(&Scheme::HTTPS);
    let Some(proxy) = proxy_variable(is_https) else { return Ok(None) };
    let direct = first_set(&["NO_PROXY", "no_proxy"]).unwrap_or_default();
    // The matcher's `*` covers names, but not addresses.
    if direct.trim() == "*" || !is_https && url.host().is_some_and(is_loopback) {
        return Ok(None);
    }
    // It also takes a proxy that it cannot parse for none, and going direct is not ours to decide.
    parse_proxy(&proxy, "", url).context("the proxy is not an http:// or https:// URL")?;
    Ok(parse_proxy(&proxy, &direct, url))
}

fn proxy_variable(is_https: bool) -> Option<String> {
    let own = if is_https { ["HTTPS_PROXY", "https_proxy"] } else { ["http_proxy", "HTTP_PROXY"] };
    first_set(&own)
        .or_else(|| first_set(&["ALL_PROXY", "all_proxy"]).filter(|url| url.starts_with("http")))
}

fn parse_proxy(proxy: &str, direct: &str, url: &Uri) -> Option<Intercept> {
    let proxy = Matcher::builder().all(proxy).no(direct).build().intercept(url);
    proxy.filter(|proxy| matches!(proxy.uri().scheme_str(), Some("http" | "https")))
}
