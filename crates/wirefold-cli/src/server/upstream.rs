//! The upstreams given, and which of them a path belongs to.

use anyhow::{Context, bail, ensure};
use hyper::header::{AUTHORIZATION, HeaderValue};
use hyper::http::uri::{Authority, Scheme};
use hyper::{HeaderMap, Uri};
use percent_encoding::percent_decode_str;

use super::bedrock::{self, ApiKey};

pub struct Upstreams(Vec<Upstream>);

pub struct Upstream {
    pub name: Option<String>,
    /// As given, so it may hold credentials.
    pub url: String,
    /// Host and port alone, which are safe to show.
    pub host: Authority,
    /// From the URL's user and password.
    authorization: Option<HeaderValue>,
    pub bedrock_key: Option<ApiKey>,
    scheme: Scheme,
    pub base: Uri,
}

impl Upstreams {
    pub fn parse(arguments: &[String]) -> anyhow::Result<Self> {
        let mut upstreams: Vec<Upstream> = Vec::new();
        // Messages count the arguments, since quoting one could put a credential in a log.
        for (number, argument) in (1..).zip(arguments) {
            let upstream =
                Upstream::parse(argument).with_context(|| format!("upstream {number}"))?;
            if upstreams.iter().any(|other| other.name == upstream.name) {
                bail!("upstream {number} needs a name of its own, as in NAME=URL");
            }
            upstreams.push(upstream);
        }
        Ok(Self(upstreams))
    }

    /// Adds one, unless its name is taken.
    pub fn add(&mut self, upstream: Upstream) {
        if self.named(upstream.name.as_deref()).is_none() {
            self.0.push(upstream);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Upstream> {
        self.0.iter()
    }

    pub fn named(&self, name: Option<&str>) -> Option<&Upstream> {
        self.0.iter().find(|upstream| upstream.name.as_deref() == name)
    }
}

impl Upstream {
    /// Where a request goes. Only its path and query count, so it cannot choose another host.
    pub fn target(&self, requested: &Uri) -> Result<Uri, hyper::http::Error> {
        let rest = &requested.path()[self.name.as_ref().map_or(0, |name| 1 + name.len())..];
        let mut target = match rest {
            "" => self.base.path().to_owned(),
            _ => format!("{}{rest}", self.base.path().trim_end_matches('/')),
        };
        for (separator, query) in
            ['?', '&'].iter().zip(self.base.query().iter().chain(&requested.query()))
        {
            target.push(*separator);
            target.push_str(query);
        }
        let uri = Uri::builder().scheme(self.scheme.clone()).authority(self.host.clone());
        uri.path_and_query(target).build()
    }

    /// Adds the credentials that the recorder holds for this upstream.
    pub fn authorize(&self, headers: &mut HeaderMap) {
        if let Some(authorization) = &self.authorization {
            headers.entry(AUTHORIZATION).or_insert_with(|| authorization.clone());
        }
        if let Some(key) = &self.bedrock_key {
            key.replace_signature(headers);
        }
    }

    pub fn parse(argument: &str) -> anyhow::Result<Self> {
        let (name, url) = match argument.split_once('=') {
            Some((name, url)) if !name.contains(':') => (Some(name), url),
            _ => (None, argument),
        };
        let is_name = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        ensure!(name.is_none_or(is_name), "a name is made of letters, digits, `-`, `_` and `.`");

        const EXPECTED: &str = "expected a URL that starts with http:// or https://";
        let base: Uri = url.parse().context(EXPECTED)?;
        let scheme = [Scheme::HTTP, Scheme::HTTPS].into_iter().find(|s| base.scheme() == Some(s));
        let scheme = scheme.context(EXPECTED)?;
        let authority = base.authority().context(EXPECTED)?.as_str();
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let host: Authority = host.parse().context(EXPECTED)?;
        ensure!(host.port().is_some() || host == host.host(), "the port is not a number");
        let origin = format!("{scheme}://{host}").parse()?;
        let is_bedrock = name == Some(bedrock::NAME);
        Ok(Self {
            name: name.map(str::to_owned),
            url: url.to_owned(),
            authorization: (!user.is_empty()).then(|| basic(user)).transpose()?,
            bedrock_key: if is_bedrock { ApiKey::from_env(&origin)? } else { None },
            host,
            scheme,
            base,
        })
    }
}

fn basic(user: &str) -> anyhow::Result<HeaderValue> {
    let mut pair: Vec<u8> = percent_decode_str(user).collect();
    pair.extend((!user.contains(':')).then_some(b':'));
    Ok(format!("Basic {}", base64_simd::STANDARD.encode_to_string(pair)).try_into()?)
}
