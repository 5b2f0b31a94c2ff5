//! Who may use the gateway, and so spend its keys.

use std::net::ToSocketAddrs;

use anyhow::{Context, ensure};
use hyper::header::{HOST, ORIGIN};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use sha2::{Digest, Sha256};

use crate::server::client::is_loopback;

const KEY_HEADERS: [&str; 4] = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];

pub struct Door {
    is_local: bool,
    /// Digests are compared, so that the time taken tells nothing of the key.
    key: Option<[u8; 32]>,
}

impl Door {
    pub fn new(address: Option<&str>, key: Option<&str>) -> anyhow::Result<Self> {
        let address = address.unwrap_or("127.0.0.1:0");
        let found = address.to_socket_addrs();
        let mut found = found.with_context(|| format!("cannot listen on {address}"))?;
        let is_local = found.all(|address| address.ip().is_loopback());
        ensure!(
            is_local || key.is_some(),
            "other machines can reach {address}, so it needs --client-key-env"
        );
        Ok(Self { is_local, key: key.map(digest) })
    }

    /// A web page can post to loopback, and can read the answer if it has its own name lead there.
    pub fn check_source(&self, request: &Parts) -> Result<(), &'static str> {
        let headers = request.headers.get_all(HOST).iter();
        let hosts = headers.map(|host| Authority::try_from(host.as_bytes()).ok());
        let mut hosts = hosts.chain(request.uri.authority().cloned().map(Some));
        if !self.is_local {
            Ok(())
        } else if request.headers.contains_key(ORIGIN) {
            Err("wirefold refuses requests from web pages")
        } else if !hosts.all(|host| host.is_some_and(|host| is_loopback(host.host()))) {
            Err("wirefold refuses a Host that is not this machine")
        } else {
            Ok(())
        }
    }

    /// Looks wherever an SDK puts its key.
    pub fn has_key(&self, request: &Parts) -> bool {
        let Some(key) = self.key else { return true };
        let values =
            KEY_HEADERS.iter().filter_map(|name| request.headers.get(*name)?.to_str().ok());
        let mut in_headers = values.map(|value| match value.split_once(' ') {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => token,
            _ => value,
        });
        let mut query = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
        in_headers.any(|value| digest(value) == key)
            || query.any(|(name, value)| name == "key" && digest(&value) == key)
    }
}

fn digest(key: &str) -> [u8; 32] {
    Sha256::digest(key).into()
}
