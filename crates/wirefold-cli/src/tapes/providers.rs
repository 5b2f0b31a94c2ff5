//! The six upstream names that have a meaning: where their SDKs look, and which hosts they stand for.

use hyper::Uri;

pub struct Provider {
    pub name: &'static str,
    /// The variable that its SDK takes a base URL from.
    pub base_url: &'static str,
    /// The path in its SDK's own base URL.
    base_path: &'static str,
    serves: fn(host: &str, port: Option<u16>) -> bool,
}

pub const PROVIDERS: &[Provider] = &[
    Provider {
        name: "openai",
        base_url: "OPENAI_BASE_URL",
        base_path: "/v1",
        serves: |host, _| host == "api.openai.com" || host.ends_with(".api.openai.com"),
    },
    Provider {
        name: "anthropic",
        base_url: "ANTHROPIC_BASE_URL",
        base_path: "",
        serves: |host, _| host == "api.anthropic.com",
    },
    Provider {
        name: "gemini",
        base_url: "GOOGLE_GEMINI_BASE_URL",
        base_path: "",
        serves: |host, _| host == "generativelanguage.googleapis.com",
    },
    Provider {
        name: "ollama",
        base_url: "OLLAMA_HOST",
        base_path: "",
        serves: |host, port| host == "ollama.com" || port == Some(11434),
    },
    Provider {
        name: "cohere",
        base_url: "CO_API_URL",
        base_path: "",
        serves: |host, _| matches!(host, "api.cohere.com" | "api.cohere.ai"),
    },
    Provider {
        name: "bedrock",
        base_url: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        base_path: "",
        serves: |host, _| {
            matches!(host.split('.').next(), Some("bedrock-runtime" | "bedrock-runtime-fips"))
                && [".amazonaws.com", ".amazonaws.com.cn"].iter().any(|end| host.ends_with(end))
        },
    },
];

impl Provider {
    /// What follows the path of its SDK's base URL.
    pub fn rest_of<'a>(&self, path: &'a str) -> &'a str {
        path.strip_prefix(self.base_path).filter(|rest| rest.starts_with('/')).unwrap_or(path)
    }

    pub fn of(url: &Uri) -> Option<&'static Self> {
        let host = url.host()?.to_ascii_lowercase();
        PROVIDERS.iter().find(|provider| (provider.serves)(&host, url.port_u16()))
    }
}

/// The base URL that the SDK had, and what it will ask of a server that stands in for that.
pub fn split(url: &Uri, provider: Option<&Provider>) -> (String, String) {
    let name = provider.map_or("", |provider| provider.name);
    let rest = provider.map_or(url.path(), |provider| provider.rest_of(url.path()));
    let base_path = &url.path()[..url.path().len() - rest.len()];
    let authority = url.authority().map_or("", |authority| authority.as_str());
    let base = format!("{}://{authority}{base_path}", url.scheme_str().unwrap_or_default());
    let prefix = if name.is_empty() { String::new() } else { format!("/{name}") };
    let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
    (base, format!("{prefix}{rest}{query}"))
}

/// The host as a tape holds it: in lower case, and with its port unless that is the usual one.
pub fn host_of(url: &Uri) -> Option<String> {
    let usual = if url.scheme_str() == Some("http") { 80 } else { 443 };
    let port = url.port_u16().filter(|port| *port != usual).map(|port| format!(":{port}"));
    Some(url.host()?.to_ascii_lowercase() + &port.unwrap_or_default())
}
