//! The HTTP and HTTPS proxy that a command is given.

use std::io::Write;
use std::net::SocketAddr;

use anyhow::anyhow;
use base64_simd::STANDARD;
use hyper::header::{HeaderValue, PROXY_AUTHENTICATE, PROXY_AUTHORIZATION};
use hyper::http::uri::{self, Scheme};
use hyper::upgrade::Upgraded;
use hyper::{HeaderMap, Response, StatusCode};
use hyper_util::rt::TokioIo;
use pem::Pem;
use rustls::pki_types::CertificateDer;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;
use tokio_rustls::TlsAcceptor;

use super::authority::Authority;
use super::client::crypto;
use super::feed::Body;
use super::listen::{self, Handler};
use super::refusal::Refusal;
use super::roots;

/// The first byte of a TLS handshake.
const TLS_RECORD: u8 = 0x16;

pub struct Proxy {
    /// As `user:password`.
    login: String,
    authority: Authority,
    /// The run's root and the user's own: certificates only.
    bundle: NamedTempFile,
}

impl Proxy {
    pub fn new(own_roots: &[CertificateDer<'static>]) -> anyhow::Result<Self> {
        let mut random = [0; 16];
        crypto().secure_random.fill(&mut random).map_err(|_| anyhow!("there is no randomness"))?;
        let password = format!("{:032x}", u128::from_le_bytes(random));
        let authority = Authority::new(&format!("{:.8x}", Sha256::digest(&password)))?;
        let roots = [authority.root()].into_iter().chain(own_roots);
        let roots: Vec<_> = roots.map(|root| Pem::new("CERTIFICATE", root.as_ref())).collect();
        let mut bundle = tempfile::Builder::new().prefix("wirefold-").suffix(".pem").tempfile()?;
        bundle.write_all(pem::encode_many(&roots).as_bytes())?;
        Ok(Self { login: format!("wirefold:{password}"), authority, bundle })
    }

    /// Has the command's clients use the proxy for all but this machine, and trust its root.
    pub fn prepare(&self, command: &mut Command, address: SocketAddr) {
        let url = format!("http://{}@{address}", self.login);
        let mut direct = vec!["localhost".to_owned(), "127.0.0.1".into(), "::1".into()];
        direct.extend(Some(address.ip().to_string()).filter(|own| !direct.contains(own)));
        let direct = direct.join(",");
        for (name, value) in [
            ("http_proxy", &url),
            ("https_proxy", &url),
            ("all_proxy", &url),
            ("no_proxy", &direct),
        ] {
            command.env(name, value).env(name.to_ascii_uppercase(), value);
        }
        command.envs(roots::VARIABLES.iter().map(|name| (name, self.bundle.path())));
        command.env("NODE_USE_ENV_PROXY", "1");
    }

    /// Deletes the file of roots, since open connections can keep the proxy from being dropped.
    pub fn close(&self) {
        let _ = std::fs::remove_file(self.bundle.path());
    }

    /// The answer to a request that lacks this run's password.
    pub fn challenge(&self, headers: &HeaderMap) -> Option<Response<Body>> {
        let sent = headers.get(PROXY_AUTHORIZATION).and_then(|value| {
            let (scheme, login) = value.to_str().ok()?.split_once(' ')?;
            STANDARD.decode_to_vec(login).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))
        });
        // Comparing digests gives away nothing by its timing.
        if sent.map(Sha256::digest) == Some(Sha256::digest(&self.login)) {
            return None;
        }
        let message = "the proxy takes only the password in the command's HTTPS_PROXY".into();
        let mut response =
            Refusal(StatusCode::PROXY_AUTHENTICATION_REQUIRED, message).logged("proxy");
        let basic = HeaderValue::from_static("Basic realm=\"wirefold\"");
        response.headers_mut().insert(PROXY_AUTHENTICATE, basic);
        Some(response)
    }

    /// Answers the requests in a tunnel as if it were `host`. Some clients tunnel plain HTTP too.
    /// It fails if the client refuses the certificate.
    pub async fn impersonate<H: Handler>(
        &self,
        tunnel: Upgraded,
        host: &uri::Authority,
        handler: impl FnOnce(Scheme) -> H,
    ) -> anyhow::Result<()> {
        let mut stream = BufReader::new(TokioIo::new(tunnel));
        match stream.fill_buf().await.unwrap_or_default().first() {
            None => {}
            Some(&TLS_RECORD) => {
                match TlsAcceptor::from(self.authority.config_for(host.host())?)
                    .accept(stream)
                    .await
                {
                    Ok(stream) => listen::converse(stream, handler(Scheme::HTTPS)).await,
                    Err(error) if error.kind() == std::io::ErrorKind::InvalidData => Err(error)?,
                    // A client may drop a connection that it opened to spare.
                    Err(_) => {}
                }
            }
            Some(_) => listen::converse(stream, handler(Scheme::HTTP)).await,
        }
        Ok(())
    }
}
