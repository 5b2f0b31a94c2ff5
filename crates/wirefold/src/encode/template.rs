//! A frame that is serialized once, and then reused for every token.

use std::borrow::Cow;
use std::io::Write;

use super::ToJson;

/// Stands in a payload for the token's text. A second one, after it, stands for the frame's number.
pub(crate) struct Hole;

/// JSON text never holds this character.
const HOLE: &str = "\0";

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
        let before = format!("{}\"", parts.next().unwrap_or_default());
        let after = format!("\"{}", parts.next().unwrap_or_default());
        Self { name, before, after, after_number: parts.next().map(str::to_owned) }
    }

    #[inline(always)]
    pub(super) fn write(&self, text: &str, number: usize, out: &mut Vec<u8>) {
        out.extend_from_slice(self.before.as_bytes());
        let start = out.len();
        out.extend_from_slice(text.as_bytes());
        out.extend_from_slice(self.after.as_bytes());
        // Checking the copy is quicker than checking the token: there are enough bytes for SIMD.
        if json_shape::plain_ascii_len(&out[start..]) != text.len() {
            self.rewrite(text, start, out);
        }
        if let Some(rest) = &self.after_number {
            write_number(number, rest, out);
        }
    }

    /// Replaces the `text` at `start` with its escaped form.
    #[inline(never)]
    fn rewrite(&self, text: &str, start: usize, out: &mut Vec<u8>) {
        if !text.bytes().all(|byte| PLAIN[usize::from(byte)]) {
            out.truncate(start);
            json_shape::escape(text).for_each(|it| out.extend_from_slice(one_line(it).as_bytes()));
            out.extend_from_slice(self.after.as_bytes());
        }
    }
}

#[inline(never)]
fn write_number(number: usize, rest: &str, out: &mut Vec<u8>) {
    _ = write!(out, "{number}{rest}");
}

/// The bytes that need no escape and start none of the characters in [`one_line`].
const PLAIN: [bool; 256] = {
    let (mut plain, mut byte) = ([false; 256], 0x20);
    while byte < 256 {
        plain[byte] = !matches!(byte as u8, b'"' | b'\\' | 0xc2 | 0xe2);
        byte += 1;
    }
    plain
};

/// JSON allows these in a string, but readers built on Python's `splitlines` end the line there.
pub(super) fn one_line(json: &str) -> Cow<'_, str> {
    if !json.bytes().any(|byte| matches!(byte, 0x85 | 0xa8 | 0xa9)) {
        return json.into();
    }
    let breaks = [('\u{85}', "\\u0085"), ('\u{2028}', "\\u2028"), ('\u{2029}', "\\u2029")];
    breaks.into_iter().fold(json.into(), |json, (raw, escaped)| {
        if json.contains(raw) { json.replace(raw, escaped).into() } else { json }
    })
}
