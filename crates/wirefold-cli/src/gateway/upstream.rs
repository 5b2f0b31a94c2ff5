//! One API that answers: where it is, what it speaks, and its key.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{AUTHORIZATION, HeaderName, HeaderValue, USER_AGENT};
use hyper::{HeaderMap, Request};
use wirefold_exchange::{Dialect, Route, Target, TimeLimits};

use crate::server::upstream::Upstream as Address;
use crate::server::variables::first_set;
use crate::tapes::providers::Provider;

/// A model on a laptop can take minutes over an agent's prompt. The SDKs give up after ten.
const FIRST_TOKEN_TIMEOUT: Duration = Duration::from_secs(600);
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);

/// A body that passes through may use what these turn on. No other header of a client's is sent on.
const FEATURE_HEADERS: [&str; 3] = ["anthropic-beta", "anthropic-version", "openai-beta"];

/// What the user says of an upstream.
#[derive(Default)]
pub struct Settings {
    pub url: String,
    pub target: Option<Target>,
    pub key_env: Option<String>,
    pub headers: HeaderMap,
    pub markup: bool,
    pub open_reasoning: bool,
    pub patch: Option<String>,
    pub first_token_timeout: Option<Duration>,
    pub idle_timeout: Option<Duration>,
}

pub struct Upstream {
    pub name: String,
    pub route: Route,
    pub limits: TimeLimits,
    pub key_env: Option<String>,
    pub secrets: Arc<[String]>,
    address: Address,
    /// The key among them.
    headers: HeaderMap,
}

impl Upstream {
    /// With no name, it goes by its host.
    pub fn new(name: Option<&str>, settings: Settings) -> anyhow::Result<Self> {
        let mut address = parse_url(&settings.url)?;
        let (usual_target, usual_key_env) = usual(&address).unzip();
        let target = settings.target.or(usual_target).unwrap_or(Target::Compatible);
        if usual_target == Some(Target::Responses) && address.base.path() == "/" {
            address = parse_url(&format!("{}/v1", settings.url.trim_end_matches('/')))?;
        }
        let usual_key_env = usual_key_env.filter(|name| first_set(&[name]).is_some());
        let key_env = settings.key_env.or(usual_key_env.map(String::from));
        let key = key_env.as_deref().map(key_in).transpose()?;

        let agent = HeaderValue::from_static(concat!("wirefold/", env!("CARGO_PKG_VERSION")));
        let mut headers = HeaderMap::from_iter([(USER_AGENT, agent)]);
        headers.extend(key.as_deref().map(|key| key_header(target, key)).transpose()?);
        headers.extend(settings.headers);
        address.authorize(&mut headers);

        let route = Route::new(target).with_markup(settings.markup);
        let route = route.with_open_reasoning(settings.open_reasoning);
        let route = settings.patch.iter().try_fold(route, |it, patch| it.with_patch(patch))?;
        let limits = TimeLimits {
            first_token: settings.first_token_timeout.unwrap_or(FIRST_TOKEN_TIMEOUT),
            idle: settings.idle_timeout.unwrap_or(IDLE_TIMEOUT),
        };
        let name = name.unwrap_or(address.host.as_str()).to_owned();
        Ok(Self { name, route, limits, key_env, secrets: secrets_in(&headers), address, headers })
    }

    pub fn speaks(&self, client: Dialect) -> bool {
        self.route.target().dialect() == client.name()
    }

    /// Puts a request that has only a path under the base URL, and adds the key.
    pub fn address(
        &self,
        mut request: Request<Bytes>,
        client: Dialect,
        clients_headers: &HeaderMap,
    ) -> anyhow::Result<Request<Full<Bytes>>> {
        // People end a base URL in the version even for the APIs whose paths start with it.
        let version = self.address.base.path().trim_end_matches('/').rsplit('/').next();
        let path = request.uri().to_string();
        let rest = path[1..].strip_prefix(version.unwrap_or_default());
        let rest = rest.filter(|rest| path.starts_with("/v1") && rest.starts_with('/'));
        *request.uri_mut() = self.address.target(&rest.unwrap_or(&path).parse()?)?;

        let mut features = HeaderMap::new();
        for name in FEATURE_HEADERS.into_iter().filter(|_| self.speaks(client)) {
            features.extend(
                clients_headers
                    .get_all(name)
                    .iter()
                    .map(|value| (HeaderName::from_static(name), value.clone())),
            );
        }
        request.headers_mut().extend(features);
        request.headers_mut().extend(self.headers.clone());
        Ok(request.map(Full::new))
    }
}

/// What an upstream may quote in an error, and its clients must not see.
fn secrets_in(headers: &HeaderMap) -> Arc<[String]> {
    let is_public = |name: &str| name == USER_AGENT || FEATURE_HEADERS.contains(&name);
    let private = headers.iter().filter(|(name, _)| !is_public(name.as_str()));
    let after_scheme = private.filter_map(|(_, value)| value.to_str().ok()?.rsplit(' ').next());
    // A shorter one is a word such as `ollama`, for a server that checks none.
    after_scheme.filter(|secret| secret.len() >= 8).map(String::from).collect()
}

/// No message quotes the URL, which may hold a password.
pub fn parse_url(url: &str) -> anyhow::Result<Address> {
    let address = Address::parse(url)?;
    ensure!(address.name.is_none(), "expected a URL that starts with http:// or https://");
    Ok(address)
}

pub fn key_in(variable: &str) -> anyhow::Result<String> {
    // A key that was given in place of its variable must not be shown.
    let is_name = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    let shown = if variable.chars().all(is_name) { variable } else { "that is named for the key" };
    let key = first_set(&[variable]).map(|key| key.trim().to_owned()).filter(|it| !it.is_empty());
    let key = key.with_context(|| format!("the environment variable {shown} is not set"))?;
    ensure!(HeaderValue::from_str(&key).is_ok(), "the variable {shown} holds more than a key");
    Ok(key)
}

/// What a provider's own host speaks, and where its SDK looks for the key.
fn usual(address: &Address) -> Option<(Target, &'static str)> {
    let provider =
        Provider::of(&address.base).filter(|_| address.base.scheme_str() == Some("https"));
    let (target, key_env) = match provider?.name {
        "openai" => (Target::Responses, "OPENAI_API_KEY"),
        "anthropic" => (Target::Anthropic, "ANTHROPIC_API_KEY"),
        "gemini" => (Target::Gemini, "GEMINI_API_KEY"),
        "bedrock" => (Target::Bedrock, "AWS_BEARER_TOKEN_BEDROCK"),
        _ => return None,
    };
    let imitates_openai = address.base.path().contains("/openai");
    Some((if imitates_openai { Target::Compatible } else { target }, key_env))
}

fn key_header(target: Target, key: &str) -> anyhow::Result<(HeaderName, HeaderValue)> {
    Ok(match target {
        Target::Anthropic => (HeaderName::from_static("x-api-key"), key.try_into()?),
        Target::Gemini => (HeaderName::from_static("x-goog-api-key"), key.try_into()?),
        _ => (AUTHORIZATION, format!("Bearer {key}").try_into()?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_gives_the_target_and_the_place_to_post() {
        let google = "https://generativelanguage.googleapis.com/v1beta";
        for (url, rest) in [
            ("https://api.openai.com", "/v1/responses"),
            ("https://api.openai.com/v1", "/responses"),
            ("https://api.anthropic.com", "/v1/messages"),
            ("https://api.anthropic.com/v1/", "messages"),
            (google, "/models/m:generateContent"),
            (&format!("{google}/openai"), "/chat/completions"),
            ("https://bedrock-runtime.us-east-1.amazonaws.com", "/model/m/converse"),
            ("https://api.anthropic.com.example/v1", "/chat/completions"),
        ] {
            let upstream = Upstream::new(None, Settings { url: url.into(), ..Settings::default() });
            let (upstream, client) = (upstream.unwrap(), Dialect::OpenAiResponses);
            let exchange = upstream.route.exchange(client, "", br#"{"model":"m","input":"Hi"}"#);
            let request = exchange.unwrap().http_request("").unwrap();
            let request = upstream.address(request, client, &HeaderMap::new()).unwrap();
            assert_eq!(request.uri().to_string(), format!("{url}{rest}"));
        }
    }
}
