//! Small requests to test with.
#![allow(dead_code, reason = "each test file uses a part")]

use serde_json::{Value, json};
use wirefold_request::{
    Client, Finding, Limits, Options, Provider, Target, Translation, translate_from,
};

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

/// The sample of an agent's conversation in the dialect of `client`.
pub fn agent(client: Client) -> Value {
    let file = testkit::corpus(&format!("requests/{client}/agent.json"));
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

/// The key of the list that holds a request's conversation.
pub fn turns_key(request: &Value) -> &'static str {
    ["messages", "input", "contents"].into_iter().find(|&key| request.get(key).is_some()).unwrap()
}

/// A translation, and its body parsed.
pub fn translated_for(
    (client, target): (Client, Target),
    model: &str,
    request: &Value,
) -> (Value, Translation) {
    let options = Options::for_target(target).with_model(model);
    let translation = translate_from(client, "", request.to_string().as_bytes(), &options)
        .unwrap_or_else(|error| panic!("{client} to {target}: {error}"));
    (serde_json::from_str(&translation.request).unwrap(), translation)
}

pub fn reported(translation: &Translation) -> Vec<&str> {
    translation.reports.iter().map(|report| &*report.path).collect()
}

pub fn every_pair() -> impl Iterator<Item = (Client, Target)> {
    Client::ALL.iter().flat_map(|&client| Target::ALL.iter().map(move |&target| (client, target)))
}
