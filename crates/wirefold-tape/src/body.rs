//! Any request body as JSON, so that one set of pointers and comparisons serves them all.

use std::borrow::Cow;
use std::collections::BTreeMap;

use http::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::json::{Json, Node};
use crate::multipart::{self, Part};
use crate::{Pointer, credentials, large};

/// serde_json reads 128 levels, and a tape puts a few of its own around a body.
const MAX_DEPTH: usize = 120;
/// Far more than any API takes. Each costs some hundred bytes, however short it is.
pub const MAX_FIELDS: usize = 1 << 16;

#[derive(Clone, Debug)]
pub struct Body {
    pub kind: Kind,
    /// Null if there is no body.
    pub value: Json,
}

wirefold_kit::named! {
    #[derive(Default, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Kind as name {
        #[default]
        Json = "json",
        JsonLines = "json_lines",
        Form = "form",
        Multipart = "multipart",
        Text = "text",
        Base64 = "base64",
        Sha256 = "sha256",
    }
}

impl Kind {
    pub fn is_json(&self) -> bool {
        *self == Self::Json
    }
}

impl Body {
    pub fn parse(headers: &HeaderMap, bytes: &[u8], redact: &[Pointer]) -> Self {
        if bytes.is_empty() {
            return Self { kind: Kind::Json, value: Json::null() };
        }
        let mut codings = headers.get_all(CONTENT_ENCODING).iter();
        if codings.any(|coding| !coding.as_bytes().eq_ignore_ascii_case(b"identity")) {
            return Self::digest(bytes);
        }
        let media_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let media_type = media_type.unwrap_or_default();
        if let Some(parts) = multipart::parse(media_type, bytes) {
            if parts.len() > MAX_FIELDS {
                return Self::digest(bytes);
            }
            let fields = parts.into_iter().map(|part| (part.name.clone(), field(part, redact)));
            return Self { kind: Kind::Multipart, value: group(fields) };
        }
        // `curl -d` calls everything a form, so the bytes have the last word.
        let is_form = media_type.starts_with("application/x-www-form-urlencoded")
            && bytes.iter().all(|byte| byte.is_ascii_graphic() && !b"{\"".contains(byte))
            && bytes.contains(&b'=');
        match is_form {
            true if memchr::memchr_iter(b'&', bytes).count() > MAX_FIELDS => Self::digest(bytes),
            true => Self { kind: Kind::Form, value: form(bytes) },
            false => Self::content(bytes, redact),
        }
    }

    fn content(bytes: &[u8], redact: &[Pointer]) -> Self {
        if let Some(json) = Self::json(bytes) {
            return json;
        }
        if credentials::may_be_in(bytes, redact) {
            return Self::digest(bytes);
        }
        let Ok(text) = str::from_utf8(bytes) else {
            let base64 = base64_simd::STANDARD.encode_to_string(bytes);
            return Self { kind: Kind::Base64, value: Json::of(&large::shorten(base64.into())) };
        };
        // A control character takes six bytes in JSON, so the digest of many cannot wait.
        let is_binary = bytes.iter().filter(|&&byte| byte < b'\t').count() > bytes.len() / 16;
        let text = if is_binary { large::shorten(text.into()) } else { text.into() };
        Self { kind: Kind::Text, value: Json::of(&text) }
    }

    fn json(bytes: &[u8]) -> Option<Self> {
        if !starts_as_json(bytes) {
            return None;
        }
        let text = str::from_utf8(without_bom(bytes)).ok()?;
        let mut documents = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
        let first = documents.next()?.ok()?.get();
        if text[documents.byte_offset()..].trim_matches([' ', '\n', '\r', '\t']).is_empty() {
            let value = Json::new(Node::trusted(first), MAX_DEPTH).ok()?;
            return Some(Self { kind: Kind::Json, value });
        }
        let mut array = format!("[{first}");
        for document in documents {
            array.extend([",", document.ok()?.get()]);
        }
        array.push(']');
        let value = Json::new(Node::trusted(&array), MAX_DEPTH + 1).ok()?;
        Some(Self { kind: Kind::JsonLines, value })
    }

    fn digest(bytes: &[u8]) -> Self {
        Self { kind: Kind::Sha256, value: Json::of(&format!("{:x}", Sha256::digest(bytes))) }
    }
}

/// A query or a form, by name.
pub fn form(encoded: &[u8]) -> Json {
    let field = |(name, value): (Cow<'_, str>, _)| (name.into_owned(), Json::of(&value));
    group(form_urlencoded::parse(encoded).map(field))
}

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)
}

pub fn starts_as_json(bytes: &[u8]) -> bool {
    matches!(without_bom(bytes).trim_ascii_start().first(), Some(b'{' | b'['))
}

/// The values of a repeated name become an array.
fn group(fields: impl Iterator<Item = (String, Json)>) -> Json {
    let mut grouped = BTreeMap::<_, Vec<_>>::new();
    fields.for_each(|(name, value)| grouped.entry(name).or_default().push(value));
    let join = |mut values: Vec<Json>| match values.len() {
        1 => values.remove(0),
        _ => Json::of(&values),
    };
    Json::of(&BTreeMap::from_iter(grouped.into_iter().map(|(name, values)| (name, join(values)))))
}

/// A plain field is its text. Anything else is an object that says what it holds.
fn field(part: Part<'_>, redact: &[Pointer]) -> Json {
    let content = Body::content(part.content, redact);
    if part.filename.is_none() && content.kind == Kind::Text {
        return content.value;
    }
    let members = [
        ("filename", part.filename.as_ref().map(Json::of)),
        ("content_type", part.content_type.as_ref().map(Json::of)),
        (content.kind.name(), Some(content.value)),
    ];
    let members = members.into_iter().filter_map(|(key, value)| Some((key, value?)));
    Json::of(&BTreeMap::from_iter(members))
}
