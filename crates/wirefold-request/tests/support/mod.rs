//! Small requests to test with.
#![allow(dead_code, reason = "each test file uses a part")]

use serde_json::{Value, json};
use wirefold_request::{Finding, Limits, Provider};

pub const GIF: &str = "R0lGODlhAwACAAAAACw=";
pub const PDF: &str = "JVBERi0=";

pub fn anthropic() -> Limits {
    Limits::new(Provider::Anthropic)
}

pub fn base64(file: &[u8]) -> String {
    base64_simd::STANDARD.encode_to_string(file)
}

pub fn image(mime: &str, data: &str) -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": mime, "data": data}})
}

pub fn gif() -> Value {
    image("image/gif", GIF)
}

pub fn document(mime: &str, data: &str) -> Value {
    json!({"type": "document", "source": {"type": "base64", "media_type": mime, "data": data}})
}

pub fn image_url(url: &str) -> Value {
    json!({"type": "image_url", "image_url": {"url": url}})
}

pub fn result(content: &[Value]) -> Value {
    json!({"type": "tool_result", "tool_use_id": "a", "content": content})
}

/// A request whose one message holds `blocks`.
pub fn request(blocks: &[Value]) -> Vec<u8> {
    json!({"messages": [{"role": "user", "content": blocks}]}).to_string().into_bytes()
}

/// Each finding as `kind path`, with the path shortened to its block numbers.
pub fn brief(findings: &[Finding]) -> Vec<String> {
    let short = |path: &str| path.replace("/messages/0/content/", "").replace("/content", "");
    findings.iter().map(|finding| format!("{} {}", finding.kind, short(&finding.path))).collect()
}
