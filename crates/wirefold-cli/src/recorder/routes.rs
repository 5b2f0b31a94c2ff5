//! Where a request belongs: the addresses that its tapes may have, and the upstream that it may reach.

use std::collections::BTreeSet;

use hyper::Uri;
use hyper::http::uri::Authority;
use wirefold_tape::Tape;

use crate::server::bedrock;
use crate::server::client::is_loopback;
use crate::server::upstream::{Upstream, Upstreams};
use crate::server::variables::first_set;
use crate::tapes::providers::{PROVIDERS, Provider, host_of};

pub struct Routes {
    pub upstreams: Upstreams,
    /// The hosts of `--allow`, in lower case.
    pub allowed: Vec<String>,
    /// The names that are served under `/NAME/`, live or from tapes.
    pub names: BTreeSet<String>,
    /// The hosts of tapes, and of all that has a name.
    pub hosts: BTreeSet<String>,
    /// The URLs that names stand for. A request under one matches the tapes of that name.
    bases: Vec<Base>,
    is_recording: bool,
}

#[derive(PartialEq)]
struct Base {
    name: String,
    host: String,
    path: String,
}

#[derive(Clone)]
pub struct Route {
    /// The first is the one that a new tape gets.
    pub addresses: Vec<Address>,
    pub live: Option<Live>,
}

/// A request's host and path as a tape holds them. A path under `/NAME/` has no host.
#[derive(Clone)]
pub struct Address {
    pub host: Option<String>,
    pub path: String,
}

#[derive(Clone)]
pub struct Live {
    pub target: Uri,
    pub name: Option<String>,
    /// The base URL, which may hold credentials.
    pub url: String,
    pub is_proxied: bool,
}

impl Routes {
    pub fn new(upstreams: Upstreams, allowed: &[String], is_recording: bool) -> Self {
        let (names, hosts, bases) = Default::default();
        let allowed = allowed.iter().map(|host| host.to_ascii_lowercase()).collect();
        let mut routes = Self { upstreams, allowed, names, hosts, bases, is_recording };
        let named =
            routes.upstreams.iter().filter_map(|it| Some((it.name.clone()?, it.base.clone())));
        for (name, base) in Vec::from_iter(named) {
            routes.add_base(&name, &base);
            routes.names.insert(name);
        }
        routes
    }

    /// A base URL in an SDK's variable stands for that provider, since replay sets the variable anew.
    pub fn add_command(&mut self) {
        for Provider { name, base_url, .. } in PROVIDERS {
            self.names.extend((!self.is_recording).then(|| (*name).to_owned()));
            let Some(url) = first_set(&[base_url]) else { continue };
            // Ollama's variable may be a bare host.
            let url = match (
                url.contains("://"),
                url.rsplit(']').next().is_some_and(|it| it.contains(':')),
            ) {
                (true, _) => url,
                (false, has_port) => {
                    format!("http://{url}{}", if has_port { "" } else { ":11434" })
                }
            };
            let Ok(upstream) = Upstream::parse(&format!("{name}={url}")) else { continue };
            self.add_base(name, &upstream.base);
            // A signed request has to go through the proxy.
            if self.is_recording && *name != bedrock::NAME {
                self.upstreams.add(upstream);
                self.names.insert((*name).to_owned());
            }
        }
    }

    pub fn add_tape(&mut self, tape: &Tape) {
        self.hosts.extend(tape.request().host().map(str::to_owned));
        let Some(name) = tape.upstream_name() else { return };
        self.names.insert(name.to_owned());
        tape.upstream_url()
            .iter()
            .flat_map(|url| url.parse())
            .for_each(|url| self.add_base(name, &url));
    }

    /// A name known only from tapes has no upstream: its key must not go to the unnamed one.
    pub fn upstream_for(&self, path: &str) -> Option<&Upstream> {
        self.upstreams.named(path.split('/').nth(1).filter(|name| self.names.contains(*name)))
    }

    /// For a request to the server's own address.
    pub fn direct(&self, asked: &Uri) -> anyhow::Result<Route> {
        let mut addresses = vec![Address { host: None, path: asked.path().to_owned() }];
        let mut asked = asked.clone();
        // Google's SDKs send a file to the host of their base URL, and leave out its path.
        if asked.path().starts_with("/upload/v1")
            && self.names.contains("gemini")
            && self.upstreams.named(None).is_none()
        {
            asked = format!("/gemini{}", asked.path_and_query().map_or("", |it| it.as_str()))
                .parse()?;
            addresses.insert(0, Address { host: None, path: asked.path().to_owned() });
        }
        let Some(upstream) = self.upstream_for(asked.path()) else {
            return Ok(Route { addresses, live: None });
        };
        let (target, name, url) =
            (upstream.target(&asked)?, upstream.name.clone(), upstream.url.clone());
        addresses.push(Address { host: host_of(&target), path: target.path().to_owned() });
        Ok(Route { addresses, live: Some(Live { target, name, url, is_proxied: false }) })
    }

    /// For a request through the proxy. On replay it is live only under an upstream's URL.
    pub fn proxied(&self, target: &Uri) -> Route {
        let (host, path) = (host_of(target).unwrap_or_default(), target.path());
        let rest_under = |base_host: &str, base_path: &str| {
            let rest = path.strip_prefix(base_path.trim_end_matches('/'));
            rest.filter(|rest| base_host == host && (rest.is_empty() || rest.starts_with('/')))
        };
        let mut named: Vec<_> = (self.bases.iter())
            .filter_map(|base| Some((base.name.as_str(), rest_under(&base.host, &base.path)?)))
            .collect();
        named.sort_by_key(|(_, rest)| rest.len());
        named.extend(Provider::of(target).map(|provider| (provider.name, provider.rest_of(path))));

        let origin = format!("{}://{host}", target.scheme_str().unwrap_or("https"));
        let (name, url) = match named.first() {
            Some((name, rest)) => {
                (Some((*name).to_owned()), origin + &path[..path.len() - rest.len()])
            }
            None => (None, origin),
        };
        let is_given = |upstream: &Upstream| {
            rest_under(&host_of(&upstream.base).unwrap_or_default(), upstream.base.path()).is_some()
        };
        let live = (self.is_recording || self.upstreams.iter().any(is_given)).then(|| Live {
            target: target.clone(),
            name,
            url,
            is_proxied: true,
        });
        let named =
            named.iter().map(|(name, rest)| Address { host: None, path: format!("/{name}{rest}") });
        let own = Address { host: Some(host.clone()), path: path.to_owned() };
        Route { addresses: named.chain([own]).collect(), live }
    }

    /// Whether the proxy lets `host` pass untouched: it is allowed, or is on this machine and unknown.
    pub fn passes(&self, host: &Authority) -> bool {
        let is_known = || {
            let url = format!("http://{host}").parse().unwrap_or_default();
            Provider::of(&url).is_some() || host_of(&url).is_some_and(|it| self.hosts.contains(&it))
        };
        self.allows(host.host())
            || self.allows(host.as_str())
            || is_loopback(host.host()) && !is_known()
    }

    pub fn allows(&self, host: &str) -> bool {
        let host = host.to_ascii_lowercase();
        let is_under = |pattern: &str| pattern.starts_with("*.") && host.ends_with(&pattern[1..]);
        self.allowed.iter().any(|pattern| *pattern == host || is_under(pattern))
    }

    fn add_base(&mut self, name: &str, url: &Uri) {
        let host = host_of(url).unwrap_or_default();
        self.hosts.insert(host.clone());
        let base = Base { name: name.to_owned(), host, path: url.path().to_owned() };
        if !self.bases.contains(&base) {
            self.bases.push(base);
        }
    }
}
