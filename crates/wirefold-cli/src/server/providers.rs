//! The six upstream names that have a meaning: where their SDKs look, and which hosts they stand for.

use hyper::Uri;

use super::bedrock;

pub struct Provider {
    pub name: &'static str,
    /// The variable that its SDK takes a base URL from.
    pub base_url: &'static str,
    /// The variables that its SDK takes a key from.
    pub keys: &'static [&'static str],
    /// The path in its SDK's own base URL.
    pub base_path: &'static str,
    serves: fn(host: &str, port: Option<u16>) -> bool,
}

pub const PROVIDERS: &[Provider] = &[
    Provider {
        name: "openai",
        base_url: "OPENAI_BASE_URL",
        keys: &["OPENAI_API_KEY"],
        base_path: "/v1",
        serves: |host, _| host == "api.openai.com" || host.ends_with(".api.openai.com"),
    },
    Provider {
        name: "anthropic",
        base_url: "ANTHROPIC_BASE_URL",
        keys: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        base_path: "",
        serves: |host, _| host == "api.anthropic.com",
    },
    Provider {
        name: "gemini",
        base_url: "GOOGLE_GEMINI_BASE_URL",
        keys: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        base_path: "",
        serves: |host, _| host == "generativelanguage.googleapis.com",
    },
    Provider {
        name: "ollama",
        base_url: "OLLAMA_HOST",
        keys: &[],
        base_path: "",
        serves: |host, port| host == "ollama.com" || port == Some(11434),
    },
    Provider {
        name: "cohere",
        base_url: "CO_API_URL",
        keys: &["CO_API_KEY"],
        base_path: "",
        serves: |host, _| matches!(host, "api.cohere.com" | "api.cohere.ai"),
    },
    Provider {
        name: bedrock::NAME,
        base_url: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        keys: &[],
        base_path: "",
        serves: |host, _| {
            matches!(host.split('.').next(), Some("bedrock-runtime" | "bedrock-runtime-fips"))
                && [".amazonaws.com", ".amazonaws.com.cn"].iter().any(|end| host.ends_with(end))
        },
    },
];

impl Provider {
    pub fn of(url: &Uri) -> Option<&'static Self> {
        let host = url.host()?.to_ascii_lowercase();
        PROVIDERS.iter().find(|provider| (provider.serves)(&host, url.port_u16()))
    }
}
