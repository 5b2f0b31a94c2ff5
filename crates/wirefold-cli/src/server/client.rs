//! Connections to one upstream: plain, TLS, or TLS through the proxy in `HTTPS_PROXY`.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use bytes::Bytes;
use http_body_util::Full;
use hyper::http::uri::Scheme;
use hyper::{Request, Uri};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::client::legacy::{self, ResponseFuture};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::{ClientConfig, RootCertStore};

use super::first_set;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Many servers close an idle connection after five seconds, and one reused just then fails.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

/// The three kinds of connection have three types, and only this in common.
pub struct Client(Box<dyn Fn(Request<Full<Bytes>>) -> ResponseFuture + Send + Sync>);

impl Client {
    pub fn new(origin: &Uri) -> anyhow::Result<Self> {
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        if origin.scheme() != Some(&Scheme::HTTPS) {
            return Ok(Self::over(tcp));
        }
        tcp.enforce_http(false);
        let tls = Arc::new(tls()?);
        let direct = HttpsConnector::from((tcp, Arc::clone(&tls)));
        let Some(proxy) = proxy_for(origin)? else { return Ok(Self::over(direct)) };
        let mut tunnel = Tunnel::new(proxy.uri().clone(), direct);
        if let Some(credentials) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(credentials.clone());
        }
        Ok(Self::over(HttpsConnector::from((tunnel, tls))))
    }

    pub fn send(&self, request: Request<Full<Bytes>>) -> ResponseFuture {
        (self.0)(request)
    }

    fn over(connector: impl Connect + Clone + Send + Sync + 'static) -> Self {
        let client = legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .build(connector);
        Self(Box::new(move |request| client.request(request)))
    }
}

fn tls() -> anyhow::Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    ensure!(!roots.is_empty(), "found no certificates: install the system's, or set SSL_CERT_FILE");
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
    let provider = rustls::crypto::ring::default_provider();
    let builder = ClientConfig::builder_with_provider(provider.into());
    Ok(builder
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth())
}

fn proxy_for(origin: &Uri) -> anyhow::Result<Option<Intercept>> {
    let Some(url) = first_set(&["HTTPS_PROXY", "https_proxy"]) else { return Ok(None) };
    let direct = first_set(&["NO_PROXY", "no_proxy"]).unwrap_or_default();
    let matcher = |direct: &str| Matcher::builder().https(&url).no(direct).build();
    // The matcher's `*` covers names, but not addresses.
    if direct.trim() == "*" {
        return Ok(None);
    }
    // It also takes a proxy that it cannot parse for none, and going direct is not ours to decide.
    let proxy = matcher("").intercept(origin);
    let is_http = |proxy: &Intercept| matches!(proxy.uri().scheme_str(), Some("http" | "https"));
    proxy.filter(is_http).context("HTTPS_PROXY is not an http:// or https:// URL")?;
    Ok(matcher(&direct).intercept(origin))
}
