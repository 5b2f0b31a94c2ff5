//! Bedrock's credentials, neither of which can simply pass through `/bedrock/`.
//!
//! A signature covers the host name, and boto3 sends an API key to HTTPS endpoints only. So the
//! recorder keeps the key, the SDK signs with anything, and the key takes the signature's place.

use anyhow::{Context, ensure};
use hyper::header::{AUTHORIZATION, HeaderValue};
use hyper::http::uri::Scheme;
use hyper::{HeaderMap, Uri};
use tokio::process::Command;

use super::client::is_loopback;
use super::variables::first_set;

pub const NAME: &str = "bedrock";

pub const ADVICE: &str = "an AWS signature covers the host name, so it passes only through the \
    proxy that a command gets: give no upstream for it, or name that `bedrock` and set AWS_BEARER_TOKEN_BEDROCK to an API key";

const KEY_VARIABLE: &str = "AWS_BEARER_TOKEN_BEDROCK";

/// Variables that lead an SDK to credentials of the user's own.
const CREDENTIALS: &[&str] = &[
    "AWS_ACCESS_KEY_ID",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_PROFILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
];

pub struct ApiKey(HeaderValue);

impl ApiKey {
    /// The key in the environment, if there is one, for use with `origin`.
    pub fn from_env(origin: &Uri) -> anyhow::Result<Option<Self>> {
        let Some(key) = first_set(&[KEY_VARIABLE]) else { return Ok(None) };
        ensure!(is_private(origin), "{KEY_VARIABLE} is sent only over HTTPS or to this machine");
        let header = format!("Bearer {}", key.trim()).try_into();
        header.map(|header| Some(Self(header))).context(KEY_VARIABLE)
    }

    pub fn replace_signature(&self, headers: &mut HeaderMap) {
        if is_signed(headers) {
            headers.insert(AUTHORIZATION, self.0.clone());
            headers.remove("x-amz-date");
            headers.remove("x-amz-security-token");
        }
    }
}

pub fn is_signed(headers: &HeaderMap) -> bool {
    headers.get(AUTHORIZATION).is_some_and(|value| value.as_bytes().starts_with(b"AWS4-"))
}

/// Has the command's SDK sign its requests, for a server that does not look at the signature.
pub fn make_sign(command: &mut Command) {
    command.env_remove(KEY_VARIABLE);
    if first_set(CREDENTIALS).is_none() {
        command.env("AWS_ACCESS_KEY_ID", "replay").env("AWS_SECRET_ACCESS_KEY", "replay");
    }
}

fn is_private(origin: &Uri) -> bool {
    origin.scheme() == Some(&Scheme::HTTPS) || origin.host().is_some_and(is_loopback)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_key_never_crosses_a_network_in_the_clear() {
        let is_private = |origin: &str| super::is_private(&origin.parse().unwrap());
        assert!(
            ["https://a.test", "http://127.0.0.1:1", "http://[::1]"].map(is_private) == [true; 3]
        );
        assert!(["http://a.test", "http://127.0.0.1.test"].map(is_private) == [false; 2]);
    }
}
