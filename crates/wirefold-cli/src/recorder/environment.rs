//! The variables that lead the command's clients to the server.

use std::net::SocketAddr;

use tokio::process::Command;

use super::keys::KEYS;
use super::routes::Routes;
use super::state::Server;
use crate::server::bedrock;
use crate::server::variables::first_set;
use crate::tapes::providers::{PROVIDERS, Provider};

const PLACEHOLDER: &str = "replay";

pub fn prepare(command: &mut Command, address: SocketAddr, server: &Server) {
    let routes = &server.routes;
    command.env("WIREFOLD_URL", format!("http://{address}"));
    server.proxy.iter().for_each(|proxy| proxy.prepare(command, address));
    for Provider { name, base_url, .. } in PROVIDERS {
        let is_live = routes.upstreams.named(Some(name)).is_some();
        if is_live || routes.names.contains(*name) && !is_allowed(name, routes) {
            command.env(base_url, format!("http://{address}/{name}"));
        }
    }
    let bedrock = routes.upstreams.named(Some(bedrock::NAME));
    if bedrock.map_or(server.player.is_some() && !is_allowed(bedrock::NAME, routes), |live| {
        live.bedrock_key.is_some()
    }) {
        bedrock::make_sign(command);
    }
    if server.player.is_some() {
        replace_keys(command, routes);
    }
}

/// Whether `--allow` covers one of a provider's hosts.
fn is_allowed(name: &str, routes: &Routes) -> bool {
    let urls = routes.allowed.iter().flat_map(|host| format!("https://{host}").parse());
    let mut domains = KEYS.iter().filter(|(own, ..)| *own == name).map(|(_, domain, _)| domain);
    urls.filter_map(|url| Provider::of(&url)).any(|provider| provider.name == name)
        || domains.any(|domain| routes.allows(&format!(".{domain}")))
}

/// A client that gets past the server with a placeholder is refused, and not billed.
fn replace_keys(command: &mut Command, routes: &Routes) {
    for (name, domain, variables) in KEYS {
        let live = routes.upstreams.iter().map(|upstream| upstream.host.host());
        let mut live = live.chain(routes.allowed.iter().map(String::as_str));
        let is_within = |host: &str| host == *domain || host.ends_with(&format!(".{domain}"));
        if routes.upstreams.named(Some(name)).is_some()
            || routes.allows(domain)
            || live.any(is_within)
        {
            continue;
        }
        // A CI job that only replays has no keys. But tests often skip a provider that has none, so
        // one is added only where there are tapes or a base URL.
        let is_used = routes.names.contains(*name) && *name != "ollama"
            || routes.hosts.iter().any(|host| is_within(host));
        let missing = variables.first().filter(|_| is_used && first_set(variables).is_none());
        let set = variables.iter().filter(|name| first_set(&[name]).is_some());
        command.envs(set.chain(missing).map(|name| (name, PLACEHOLDER)));
    }
}
