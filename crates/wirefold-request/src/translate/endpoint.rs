//! What lies outside the two bodies: the client's path, and the server's path and headers.

use std::borrow::Cow;
use std::fmt::Write;

use super::translation::Asked;
use crate::lookup::{Lookup, Value};
use crate::{Client, Error, ErrorKind, Target};

pub(super) fn asked(client: Client, path: &str, root: Value<'_>) -> Asked {
    let in_body = || root.get_str("model").map(String::from);
    if client != Client::Gemini {
        let usage = root.get("stream_options").get("include_usage").is_true();
        return Asked { model: in_body(), stream: root.get("stream").is_true(), usage };
    }
    let path = path.split_once('?').map_or(path, |(path, _)| path);
    let call = path.split_once("models/").map(|(_, call)| percent_decoded(call));
    let (model, method) = call.as_deref().and_then(|call| call.rsplit_once(':')).unzip();
    let model = model.map(String::from).or_else(in_body);
    Asked { model, stream: method == Some("streamGenerateContent"), usage: false }
}

pub(super) fn path(
    target: Target,
    model: Option<&str>,
    stream: bool,
) -> Result<Cow<'static, str>, Error> {
    let (start, model, end) = match (target, stream) {
        (Target::OpenAi | Target::Compatible, _) => return Ok("/chat/completions".into()),
        (Target::Responses, _) => return Ok("/responses".into()),
        (Target::Anthropic, _) => return Ok("/v1/messages".into()),
        (Target::Gemini, _) => (
            "/v1beta/models/",
            model.map(|model| model.strip_prefix("models/").unwrap_or(model)),
            if stream { ":streamGenerateContent?alt=sse" } else { ":generateContent" },
        ),
        (Target::Bedrock, true) => ("/model/", model, "/converse-stream"),
        (Target::Bedrock, false) => ("/model/", model, "/converse"),
    };
    // The client chooses the name, and must not be able to leave its place in the path.
    let Some(model) = model.filter(|model| model.bytes().any(|byte| byte != b'.')) else {
        let message = format!("/model names no model, and {target} needs one in its URL");
        return Err(Error::new(ErrorKind::UnknownShape, message));
    };
    let mut path = String::with_capacity(start.len() + model.len() + end.len());
    path += start;
    for byte in model.bytes() {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'.' | b'_' | b'~' => {
                path.push(byte.into())
            }
            _ => _ = write!(path, "%{byte:02X}"),
        }
    }
    Ok((path + end).into())
}

pub(super) fn headers(target: Target) -> &'static [(&'static str, &'static str)] {
    const JSON: (&str, &str) = ("content-type", "application/json");
    match target {
        Target::Anthropic => &[JSON, ("anthropic-version", "2023-06-01")],
        _ => &[JSON],
    }
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let byte = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(byte.unwrap_or(b'%'));
        bytes.extend(&piece.as_bytes()[if byte.is_some() { 2 } else { 0 }..]);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
