//! Any request body as a JSON value, so that one set of pointers and comparisons serves them all.

use std::borrow::Cow;

use http::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::multipart::{self, Part};
use crate::{Pointer, credentials};

/// serde_json reads 128 levels, and a tape puts a few of its own around a body.
const MAX_DEPTH: usize = 120;

#[derive(Clone, Debug)]
pub struct Body {
    pub kind: Kind,
    /// Null if there is no body.
    pub value: Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Json,
    JsonLines,
    Form,
    Multipart,
    Text,
    Base64,
    Sha256,
}

impl Kind {
    pub fn is_json(&self) -> bool {
        *self == Self::Json
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::JsonLines => "json_lines",
            Self::Form => "form",
            Self::Multipart => "multipart",
            Self::Text => "text",
            Self::Base64 => "base64",
            Self::Sha256 => "sha256",
        }
    }
}

impl Body {
    pub fn parse(headers: &HeaderMap, bytes: &[u8], redact: &[Pointer]) -> Self {
        if bytes.is_empty() {
            return Self { kind: Kind::Json, value: Value::Null };
        }
        let mut codings = headers.get_all(CONTENT_ENCODING).iter();
        if codings.any(|coding| !coding.as_bytes().eq_ignore_ascii_case(b"identity")) {
            return Self::digest(bytes);
        }
        let media_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let media_type = media_type.unwrap_or_default();
        if let Some(parts) = multipart::parse(media_type, bytes) {
            let fields = parts.into_iter().map(|part| (part.name.clone(), field(part, redact)));
            return Self { kind: Kind::Multipart, value: group(fields).into() };
        }
        // `curl -d` calls everything a form, so the bytes have the last word.
        let is_form = media_type.starts_with("application/x-www-form-urlencoded")
            && bytes.iter().all(|byte| byte.is_ascii_graphic() && !b"{\"".contains(byte))
            && bytes.contains(&b'=');
        if is_form {
            return Self { kind: Kind::Form, value: form(bytes).into() };
        }
        Self::content(bytes, redact)
    }

    fn content(bytes: &[u8], redact: &[Pointer]) -> Self {
        if let Some(json) = Self::json(bytes) {
            return json;
        }
        if credentials::may_be_in(bytes, redact) {
            return Self::digest(bytes);
        }
        match str::from_utf8(bytes) {
            Ok(text) => Self { kind: Kind::Text, value: text.into() },
            Err(_) => {
                let value = base64_simd::STANDARD.encode_to_string(bytes).into();
                Self { kind: Kind::Base64, value }
            }
        }
    }

    fn json(bytes: &[u8]) -> Option<Self> {
        if !starts_as_json(bytes) {
            return None;
        }
        let parse = |json: &[u8]| -> Option<Vec<Value>> {
            serde_json::Deserializer::from_slice(json).into_iter().map(Result::ok).collect()
        };
        let bytes = without_bom(bytes);
        let mut values = parse(bytes).or_else(|| parse(&spell_out_lone_surrogates(bytes)))?;
        if values.iter().any(|value| depth(value) > MAX_DEPTH) {
            return None;
        }
        Some(match values.len() {
            1 => Self { kind: Kind::Json, value: values.remove(0) },
            _ => Self { kind: Kind::JsonLines, value: values.into() },
        })
    }

    fn digest(bytes: &[u8]) -> Self {
        Self { kind: Kind::Sha256, value: format!("{:x}", Sha256::digest(bytes)).into() }
    }
}

/// A query or a form, by name.
pub fn form(encoded: &[u8]) -> Map<String, Value> {
    group(form_urlencoded::parse(encoded).map(|(name, value)| (name.into_owned(), value.into())))
}

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)
}

pub fn starts_as_json(bytes: &[u8]) -> bool {
    matches!(without_bom(bytes).trim_ascii_start().first(), Some(b'{' | b'['))
}

/// The values of a repeated name become an array.
fn group(fields: impl Iterator<Item = (String, Value)>) -> Map<String, Value> {
    let mut grouped = Map::new();
    for (name, value) in fields {
        match grouped.entry(name).or_insert(Value::Null) {
            vacant @ Value::Null => *vacant = value,
            Value::Array(values) => values.push(value),
            first => *first = vec![first.take(), value].into(),
        }
    }
    grouped
}

/// A plain field is its text. Anything else is an object that says what it holds.
fn field(part: Part<'_>, redact: &[Pointer]) -> Value {
    let content = Body::content(part.content, redact);
    if part.filename.is_none() && content.kind == Kind::Text {
        return content.value;
    }
    let members = [
        ("filename", part.filename.map(Value::from)),
        ("content_type", part.content_type.map(Value::from)),
        (content.kind.name(), Some(content.value)),
    ];
    members.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Text cut in the middle of an emoji has half a surrogate pair, which serde_json refuses.
/// Doubling its backslash keeps the half as visible text.
fn spell_out_lone_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut spelled, mut copied, mut next) = (Vec::new(), 0, 0);
    for at in memchr::memchr_iter(b'\\', json) {
        if at < next {
            continue;
        }
        next = at + 2;
        match (unit(at), unit(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => next = at + 12,
            (Some(0xD800..0xE000), _) => {
                spelled.extend_from_slice(&json[copied..=at]);
                copied = at;
            }
            _ => {}
        }
    }
    if spelled.is_empty() { json.into() } else { [&spelled, &json[copied..]].concat().into() }
}
