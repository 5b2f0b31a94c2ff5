//! Where APIs take credentials.

use http::HeaderMap;
use memchr::memmem;
use serde_json::{Map, Value};

use crate::Pointer;
use crate::body::{Body, Kind};
use crate::secrets::Secrets;

/// A name that ends in one of these is a credential's, whatever its case and punctuation.
const ENDINGS: &[&str] = &[
    "accesskey",
    "accesskeyid",
    "accesstoken",
    "apikey",
    "apitoken",
    "authentication",
    "authorization",
    "authorizationtoken",
    "authtoken",
    "bearertoken",
    "credential",
    "credentials",
    "password",
    "refreshtoken",
    "secret",
    "secretkey",
    "securitytoken",
    "sessiontoken",
    "subscriptionkey",
];

/// Credentials among parameters and headers, but too common a word to be taken for one in JSON.
const PARAMETERS: &[&str] = &["assertion", "auth", "idtoken", "jwt", "key", "sig", "token"];

/// No secret, but part of a signature, and new with each one.
const SIGNING_TIMES: &[&str] = &["xamzdate", "xgoogdate"];

/// Endings of headers whose values a response may well repeat.
const HARMLESS: &[&str] = &["accept", "agent", "idempotencykey", "type", "version"];

pub fn note_headers(headers: &HeaderMap, secrets: &mut Secrets) {
    let is_secret = |name| is_parameter(name) || ends_in(name, &["auth", "key", "token"]);
    let named = headers.iter().filter(|(name, _)| is_secret(name.as_str()));
    for (_, value) in named.filter(|(name, _)| !ends_in(name.as_str(), HARMLESS)) {
        secrets.note(value.to_str().unwrap_or_default());
    }
}

pub fn remove_parameters(parameters: &mut Map<String, Value>, secrets: &mut Secrets) {
    parameters.retain(|name, _| !SIGNING_TIMES.contains(&plain(name).as_str()));
    remove_members(parameters, secrets, is_parameter);
}

pub fn remove_from_body(body: &mut Body, secrets: &mut Secrets) {
    match (body.kind, &mut body.value) {
        (Kind::Form, Value::Object(fields)) => remove_parameters(fields, secrets),
        // Gateways take the provider's key beside the model.
        (_, Value::Object(members)) => remove_members(members, secrets, is_field_or_headers),
        _ => {}
    }
    remove_from_servers(&mut body.value, secrets);
}

/// The URL without its user, password and credential parameters.
pub fn clean_url(url: &str, secrets: &mut Secrets) -> String {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let mut clean = address.to_owned();
    if let Some((scheme, rest)) = address.split_once("//")
        && let Some((user, _)) = rest.split('/').next().and_then(|host| host.rsplit_once('@'))
    {
        user.split(':').for_each(|part| secrets.note(part));
        clean = format!("{scheme}//{}", &rest[user.len() + 1..]);
    }
    let mut separator = '?';
    for pair in query.split('&') {
        match form_urlencoded::parse(pair.as_bytes()).next() {
            Some((name, value)) if is_parameter(&name) => secrets.note(&value),
            Some(_) => {
                clean.push(std::mem::replace(&mut separator, '&'));
                clean.push_str(pair);
            }
            None => {}
        }
    }
    clean
}

/// Whether bytes that cannot be taken apart name a field that would have been removed.
pub fn may_be_in(bytes: &[u8], redact: &[Pointer]) -> bool {
    let mut quoted = bytes.split(|byte| matches!(byte, b'"' | b'\'')).skip(1);
    let is_key =
        |word: &[u8]| word.len() < 64 && str::from_utf8(word).is_ok_and(is_field_or_headers);
    let mut keys = redact.iter().filter_map(Pointer::last_key);
    quoted.any(is_key) || keys.any(|key| memmem::find(bytes, key.as_bytes()).is_some())
}

/// Finds the entries that describe another server, at any depth, since batches nest requests.
fn remove_from_servers(value: &mut Value, secrets: &mut Secrets) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| remove_from_servers(item, secrets)),
        Value::Object(members) => {
            let kind = members.get("type").and_then(Value::as_str);
            if matches!(kind, Some("mcp" | "mcp_server")) {
                return remove_throughout(value, secrets);
            }
            for (key, member) in members {
                match (key.as_str(), &mut *member) {
                    ("mcp_servers" | "mcpServers" | "data_sources" | "dataSources", _) => {
                        remove_throughout(member, secrets);
                    }
                    // Not throughout: a function may well have a parameter named `headers`.
                    ("tools", Value::Array(tools)) => {
                        for tool in tools.iter_mut().filter_map(Value::as_object_mut) {
                            remove_members(tool, secrets, is_field_or_headers);
                        }
                    }
                    _ => {}
                }
                remove_from_servers(member, secrets);
            }
        }
        _ => {}
    }
}

fn remove_throughout(value: &mut Value, secrets: &mut Secrets) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| remove_throughout(item, secrets)),
        Value::Object(members) => {
            remove_members(members, secrets, is_field_or_headers);
            members.values_mut().for_each(|member| remove_throughout(member, secrets));
        }
        Value::String(url) if url.starts_with("http") && url.contains("://") => {
            *url = clean_url(url, secrets);
        }
        _ => {}
    }
}

fn remove_members(members: &mut Map<String, Value>, secrets: &mut Secrets, is: fn(&str) -> bool) {
    members.retain(|name, value| {
        let unwanted = is(name);
        if unwanted {
            note_value(value, secrets);
        }
        !unwanted
    });
}

fn note_value(value: &Value, secrets: &mut Secrets) {
    match value {
        Value::String(text) => secrets.note(text),
        Value::Array(items) => items.iter().for_each(|item| note_value(item, secrets)),
        // A server's own header can have any name, so all are secret but those known not to be.
        Value::Object(members) => {
            let named = members.iter().filter(|(name, _)| !ends_in(name, HARMLESS));
            named.for_each(|(_, member)| note_value(member, secrets));
        }
        _ => {}
    }
}

fn is_field_or_headers(name: &str) -> bool {
    ends_in(name, ENDINGS) || ends_in(name, &["headers"])
}

fn is_parameter(name: &str) -> bool {
    PARAMETERS.contains(&plain(name).as_str())
        || ends_in(name, ENDINGS)
        || ends_in(name, &["signature"])
}

fn ends_in(name: &str, endings: &[&str]) -> bool {
    let name = plain(name);
    endings.iter().any(|ending| name.ends_with(ending))
}

fn plain(name: &str) -> String {
    name.to_ascii_lowercase().replace(['-', '_', '$'], "")
}
