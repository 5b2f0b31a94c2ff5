//! Says what a file looks like when no dialect knows it.

use std::fmt;

use media_sniff::Attachment;
use memchr::memmem;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::terminal;

const EXCERPT_WIDTH: usize = 80;

/// What the start of a body suggests. It prints as a noun phrase.
#[derive(Debug, PartialEq)]
pub enum FileKind {
    Empty,
    /// Frames or the start of one, so that a named dialect may well be right.
    Stream(&'static str),
    Request,
    /// What `collapse` prints, which has enough in common with OpenAI's body to be misread.
    Result,
    Json(&'static str),
    Page {
        title: Option<String>,
    },
    Text {
        first_line: String,
    },
    Binary(String),
}

impl FileKind {
    pub fn of(start: &[u8]) -> Self {
        let text = start.trim_ascii();
        let has = |needle: &[u8]| memmem::find(start, needle).is_some();
        let is_event_stream = start.first_chunk().is_some_and(eventstream::is_prelude)
            || has(b"\x0b:event-type\x07")
            || start.len() < 12 && start.iter().take(2).all(|&byte| byte == 0);
        let starts_field = |field: &[u8]| text.starts_with(field) || field.starts_with(text);
        match text {
            [] => Self::Empty,
            _ if is_event_stream => Self::Stream("an AWS EventStream"),
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
                Self::Binary("UTF-32 text; save it as UTF-8".into())
            }
            [0, 1..=255, 0, 1..=255, 0, 1..=255, ..] | [1..=255, 0, 1..=255, 0, 1..=255, 0, ..] => {
                Self::Binary("UTF-16 without a byte-order mark; save it as UTF-8".into())
            }
            _ if [&b"data:"[..], b"event:", b"id:", b"retry:", b":"]
                .into_iter()
                .any(starts_field) =>
            {
                Self::Stream("a stream of server-sent events")
            }
            [b'{' | b'[', ..] => json(text).unwrap_or_else(|| other(start)),
            [b'<', b'!' | b'?' | b'A'..=b'Z' | b'a'..=b'z', ..] => page(text),
            _ if text.starts_with(b"POST ") && has(b" HTTP/") => Self::Request,
            _ => other(start),
        }
    }
}

impl fmt::Display for FileKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("nothing"),
            Self::Stream(what) | Self::Json(what) => f.write_str(what),
            Self::Request => f.write_str("a request body, which `wirefold check` reads"),
            Self::Result => f.write_str("a collapsed result, which `wirefold encode` reads"),
            Self::Page { title: Some(title) } => write!(f, "an HTML page titled \"{title}\""),
            Self::Page { title: None } => f.write_str("an HTML page"),
            Self::Text { first_line } => write!(f, "plain text that starts \"{first_line}\""),
            Self::Binary(what) => f.write_str(what),
        }
    }
}

fn json(text: &[u8]) -> Option<FileKind> {
    let mut keys = Vec::new();
    let _ = serde_json::Deserializer::from_slice(text).deserialize_map(Keys(&mut keys));
    let has = |names: &[&str]| keys.iter().any(|key| names.contains(&key.as_str()));
    let is_request = has(&["messages", "contents", "prompt", "input", "inputText"])
        && !has(&["choices", "candidates", "output", "done", "type", "status"]);
    let mut documents = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    let first = documents.next()?;
    let rest_of_line = text[documents.byte_offset()..].split(|&byte| byte == b'\n').next()?;
    Some(match first {
        _ if is_request => FileKind::Request,
        _ if has(&["outcome"]) && has(&["dialect", "choices", "integrity"]) => FileKind::Result,
        _ if has(&["wirefold_tape"]) => {
            FileKind::Json("a tape, but its version must be its first key")
        }
        Ok(_) if has(&["log"]) => FileKind::Json("a log; save the one response from it"),
        Ok(_) if rest_of_line.trim_ascii_start().starts_with(b"{") => {
            FileKind::Json("JSON documents with no line feed between them")
        }
        Ok(_) if text.starts_with(b"[") && !rest_of_line.trim_ascii().is_empty() => return None,
        Ok(_) => FileKind::Json("JSON of some other kind"),
        Err(error) if error.is_eof() => FileKind::Stream("the start of some JSON"),
        Err(_) if text.starts_with(b"{") => FileKind::Stream("broken JSON"),
        Err(_) => return None,
    })
}

fn page(text: &[u8]) -> FileKind {
    let lower = text.to_ascii_lowercase();
    let has = |tag: &&str| memmem::find(&lower, tag.as_bytes()).is_some();
    if !["<!doctype html", "<html", "<head", "<body", "<title", "<h1", "<div", "<p>"]
        .iter()
        .any(has)
    {
        return other(text);
    }
    let title = memmem::find(&lower, b"<title")
        .and_then(|at| text[at..].split(|byte| b"<>".contains(byte)).nth(2));
    FileKind::Page { title: title.map(excerpt).filter(|title| !title.is_empty()) }
}

fn other(start: &[u8]) -> FileKind {
    let archives: [(&[u8], _); 3] =
        [(b"PK\x03\x04", "a zip archive"), (b"\xfd7zXZ", "xz data"), (b"BZh9", "bzip2 data")];
    if let Some((_, what)) = archives.iter().find(|(magic, _)| start.starts_with(magic)) {
        return FileKind::Binary(format!("{what}; unpack it first"));
    }
    match media_sniff::classify("", start) {
        Attachment::Text { text, .. } if !text.contains(is_binary) => {
            let first_line = text.trim_start().lines().next().unwrap_or_default();
            FileKind::Text { first_line: excerpt(first_line.as_bytes()) }
        }
        _ => {
            FileKind::Binary(match media_sniff::sniff(start).map(|media| media.media_type.mime()) {
                Some(mime) if mime.starts_with("image/") => format!("an image ({mime})"),
                Some(mime) => format!("a document ({mime})"),
                None => "binary data".into(),
            })
        }
    }
}

/// The controls that no text has.
fn is_binary(c: char) -> bool {
    matches!(c, '\0'..='\x06' | '\x0e'..='\x1a')
}

fn excerpt(text: &[u8]) -> String {
    terminal::clip(&String::from_utf8_lossy(text.trim_ascii()), EXCERPT_WIDTH)
}

/// Gathers an object's keys, as far as it can be read.
struct Keys<'a>(&'a mut Vec<String>);

impl<'de> Visitor<'de> for Keys<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key()? {
            self.0.push(key);
            map.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}
