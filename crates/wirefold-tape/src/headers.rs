//! The response headers that a tape keeps.

use http::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION};

use crate::credentials;
use crate::secrets::{Finder, Secrets};

const NAMES: &[&str] = &[
    // What the body is.
    "cache-control",
    "content-disposition",
    "content-encoding",
    "content-length",
    "content-range",
    "content-type",
    // What to do next.
    "allow",
    "date",
    "etag",
    "link",
    "location",
    "mcp-protocol-version",
    "mcp-session-id",
    "operation-location",
    "retry-after",
    "retry-after-ms",
    "www-authenticate",
    "x-amzn-errortype",
    "x-should-retry",
    // What SDKs show their callers.
    "openai-model",
    "openai-processing-ms",
    "openai-version",
    "request-id",
    "x-amzn-requestid",
    "x-request-id",
];

const PREFIXES: &[&str] = &[
    "access-control-",
    "anthropic-ratelimit-",
    "x-amzn-bedrock-",
    "x-goog-upload-",
    "x-ratelimit-",
];

/// The allowed headers, each with one value, and whether a secret in them was overwritten.
pub fn keep(headers: &HeaderMap, also: &[HeaderName], finder: &Finder) -> (HeaderMap, bool) {
    let (mut kept, mut masked) = (HeaderMap::new(), false);
    for name in headers.keys().filter(|name| is_allowed(name.as_str()) || also.contains(name)) {
        let values: Vec<_> = headers.get_all(name).iter().map(HeaderValue::as_bytes).collect();
        let mut value = String::from_utf8_lossy(&values.join(&b", "[..])).into_owned();
        if name == LOCATION || value.starts_with("http") {
            value = credentials::clean_url(&value, &mut Secrets::default());
        }
        let mut value = value.into_bytes();
        // A short key may be `json`, or the very length.
        masked |= name != CONTENT_TYPE && name != CONTENT_LENGTH && finder.mask(&mut value);
        kept.extend(HeaderValue::try_from(value).ok().map(|value| (name.clone(), value)));
    }
    (kept, masked)
}

fn is_allowed(name: &str) -> bool {
    NAMES.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
