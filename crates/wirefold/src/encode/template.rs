//! A frame that is serialized once, and then reused for every token.

use std::borrow::Cow;
use std::io::Write;

use stream_collapse::message::validated;

use super::json::ToJson;
use super::token::is_plain_ascii;

/// Stands in a payload for the token's text. A second one, after it, stands for the frame's number.
pub(crate) struct Hole;

/// JSON text never holds this character.
pub(super) const HOLE: &str = "\0";

impl ToJson for Hole {
    fn to_json(&self) -> Option<String> {
        Some(HOLE.to_owned())
    }
}

#[derive(Debug)]
pub(crate) struct Template {
    /// The event's name, for a framing that keeps it apart from the text.
    pub(super) name: Option<&'static str>,
    before: String,
    after: String,
    after_number: Option<String>,
}

impl Template {
    pub(super) fn new(name: Option<&'static str>, text: &str) -> Self {
        let mut parts = text.splitn(3, HOLE);
        let before = [parts.next().unwrap_or_default(), "\""].concat();
        let after = ["\"", parts.next().unwrap_or_default()].concat();
        Self { name, before, after, after_number: parts.next().map(str::to_owned) }
    }

    #[inline(always)]
    pub(super) fn write(&self, text: &[u8], number: usize, out: &mut Vec<u8>) {
        out.extend_from_slice(self.before.as_bytes());
        write_escaped(text, out);
        out.extend_from_slice(self.after.as_bytes());
        if let Some(rest) = &self.after_number {
            write_number(number, rest, out);
        }
    }
}

/// Appends `text`, which is UTF-8, as the inside of a JSON string.
#[inline(always)]
pub(super) fn write_escaped(text: &[u8], out: &mut Vec<u8>) {
    #[cold]
    #[inline(never)]
    fn in_pieces(text: &str, out: &mut Vec<u8>) {
        json_shape::escape(text).for_each(|it| out.extend_from_slice(one_line(it).as_bytes()));
    }
    if is_plain_ascii(text) { out.extend_from_slice(text) } else { in_pieces(validated(text), out) }
}

#[inline(never)]
fn write_number(number: usize, rest: &str, out: &mut Vec<u8>) {
    _ = write!(out, "{number}{rest}");
}

/// JSON allows these in a string, but readers built on Python's `splitlines` end the line there.
const BREAKS: [(char, &str); 3] =
    [('\u{85}', "\\u0085"), ('\u{2028}', "\\u2028"), ('\u{2029}', "\\u2029")];

#[inline]
pub(super) fn one_line(json: &str) -> Cow<'_, str> {
    if json.is_ascii() || !json.contains(BREAKS.map(|(raw, _)| raw)) {
        return json.into();
    }
    BREAKS.iter().fold(json.to_owned(), |json, &(raw, escaped)| json.replace(raw, escaped)).into()
}
