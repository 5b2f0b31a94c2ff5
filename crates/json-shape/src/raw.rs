//! Decodes a validated value.

use std::borrow::Cow;

use crate::scan;

/// The text of one valid JSON value. An absent value has none.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a> {
    json: &'a [u8],
    /// The parsed document that it lies in, if any. That need not be validated again.
    document: &'a str,
    /// False only if there is certainly no escape.
    escaped: bool,
}

impl<'a> Raw<'a> {
    #[inline]
    pub(crate) fn new(json: &'a [u8], document: &'a str, escaped: bool) -> Self {
        Self { json, document, escaped }
    }

    /// The value as it is written, which is valid UTF-8.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.json
    }

    /// The value as it is written.
    #[inline]
    pub fn json(self) -> &'a str {
        let start = self.json.as_ptr().addr().wrapping_sub(self.document.as_ptr().addr());
        self.document
            .get(start..start.wrapping_add(self.json.len()))
            .unwrap_or_else(|| validated(self.json))
    }

    /// Whether this is a string.
    #[inline]
    pub fn is_string(self) -> bool {
        self.json.first() == Some(&b'"')
    }

    /// Whether this is an empty string, array or object.
    #[inline]
    pub fn is_empty(self) -> bool {
        match self.json {
            b"\"\"" => true,
            [b'[' | b'{', inner @ .., _] => inner.iter().all(u8::is_ascii_whitespace),
            _ => false,
        }
    }

    /// A string's content, if it can be had without decoding. It is valid UTF-8.
    #[inline]
    pub fn verbatim(self) -> Option<&'a [u8]> {
        if let ([b'"', content @ .., _], false) = (self.json, self.escaped) {
            Some(content)
        } else {
            None
        }
    }

    /// A string's content, or any other value as it is written. Half a surrogate pair becomes
    /// U+FFFD.
    #[inline]
    pub fn to_str(self) -> Cow<'a, str> {
        let json = self.json();
        match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(_) if self.escaped => Cow::Owned(Unescaper::whole(self.content())),
            content => Cow::Borrowed(content.unwrap_or(json)),
        }
    }

    /// A whole number, also if written as `3.0`, `3e0` or `"3"`.
    #[inline]
    pub fn to_integer(self) -> Option<i128> {
        let digits = self.content();
        if (1..19).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit) {
            let small = digits.iter().fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'));
            return Some(small.into());
        }
        unusual_integer(validated(digits))
    }

    /// A string without its quotes but still escaped, or any other value as it is written.
    #[inline]
    pub fn content(self) -> &'a [u8] {
        if let [b'"', content @ .., _] = self.json { content } else { self.json }
    }
}

#[cold]
fn unusual_integer(text: &str) -> Option<i128> {
    let whole = |float: &f64| float.fract() == 0.0 && float.abs() < i128::MAX as f64;
    text.parse().ok().or_else(|| text.parse().ok().filter(whole).map(|float| float as i128))
}

#[inline]
fn validated(bytes: &[u8]) -> &str {
    simdutf8::basic::from_utf8(bytes).unwrap_or_default()
}

/// Decodes a series of strings, joining a surrogate pair that is cut between two of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unescaper {
    high_surrogate: Option<u16>,
}

impl Unescaper {
    /// Decodes a string's [content](Raw::content) on its own.
    pub fn whole(content: &[u8]) -> String {
        let (mut decoded, mut unescaper) = (Vec::with_capacity(content.len() + 2), Self::default());
        unescaper.decode(content, &mut decoded);
        let mut text = String::from_utf8(decoded).unwrap_or_default();
        text.extend(unescaper.finish());
        text
    }

    /// The first place from `at` on where a string's content can be cut: one that is inside no
    /// character and no escape.
    pub fn boundary(content: &str, at: usize) -> usize {
        let at = content.ceil_char_boundary(at);
        let (bytes, is_backslash) = (content.as_bytes(), |byte: &u8| *byte == b'\\');
        let Some(last) = (at.saturating_sub(5)..at).rfind(|&i| is_backslash(&bytes[i])) else {
            return at;
        };
        // Every second backslash of a run is the end of an escape, and not the start of one.
        let run = bytes[..=last].iter().rev().take_while(|byte| is_backslash(byte)).count();
        let len = if bytes.get(last + 1) == Some(&b'u') { 6 } else { 2 };
        if run % 2 == 1 { at.max(last + len) } else { at }
    }

    /// Whether half a character is held back.
    #[inline]
    pub fn is_pending(self) -> bool {
        self.high_surrogate.is_some()
    }

    /// Appends the whole characters of a string's [content](Raw::content) to `out`, as UTF-8.
    pub fn decode(&mut self, content: &[u8], out: &mut Vec<u8>) {
        let mut done = 0;
        for (number, window) in content.chunks(64).enumerate() {
            let mut marks = scan::backslashes(window);
            while marks != 0 {
                let at = number * 64 + marks.trailing_zeros() as usize;
                marks &= marks - 1;
                // The second of two backslashes is done already.
                let Some(plain_len) = at.checked_sub(done) else { continue };
                let (unit, len) = match content[at + 1..] {
                    [b'u', a, b, c, d, ..] => (hex([a, b, c, d]), 6),
                    [letter, ..] => (unescape(letter).into(), 2),
                    [] => break,
                };
                self.copy(&content[done..], plain_len, out);
                self.push(unit, out);
                done = at + len;
            }
        }
        self.copy(&content[done..], content.len() - done, out);
    }

    /// Gives U+FFFD for a half that never met its other.
    #[inline]
    pub fn finish(&mut self) -> Option<char> {
        self.high_surrogate.take().map(|_| char::REPLACEMENT_CHARACTER)
    }

    /// Appends the first `len` of `bytes`, which hold no escape.
    #[inline(always)]
    fn copy(&mut self, bytes: &[u8], len: usize, out: &mut Vec<u8>) {
        if len == 0 {
            return;
        }
        self.flush(out);
        let kept = out.len() + len;
        // A known length is copied without a call.
        match bytes.first_chunk::<64>() {
            Some(more) if len <= more.len() => out.extend_from_slice(more),
            _ => out.extend_from_slice(&bytes[..len]),
        }
        out.truncate(kept);
    }

    #[inline(always)]
    fn push(&mut self, unit: u16, out: &mut Vec<u8>) {
        let scalar = match (self.high_surrogate, unit) {
            (None, ..0x80) => return out.push(unit as u8),
            (Some(high), 0xdc00..0xe000) => {
                self.high_surrogate = None;
                0x10000 + (u32::from(high - 0xd800) << 10) + u32::from(unit - 0xdc00)
            }
            _ => {
                self.flush(out);
                unit.into()
            }
        };
        match scalar {
            0xd800..0xdc00 => self.high_surrogate = Some(unit),
            _ => push_char(char::from_u32(scalar).unwrap_or(char::REPLACEMENT_CHARACTER), out),
        }
    }

    #[inline]
    fn flush(&mut self, out: &mut Vec<u8>) {
        if let Some(replacement) = self.finish() {
            push_char(replacement, out);
        }
    }
}

/// Appends the character whose escape `bytes` start with, and gives the length of that. It must be
/// valid, and more than half a surrogate pair.
#[inline]
pub(crate) fn decode_escape(bytes: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    if let letter @ (b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') = *bytes.get(1)? {
        out.push(unescape(letter));
        return Some(2);
    }
    let units = bytes.as_chunks().0.iter().map_while(|&[slash, u, digits @ ..]: &[u8; 6]| {
        ([slash, u] == *br"\u" && digits.iter().all(u8::is_ascii_hexdigit)).then(|| hex(digits))
    });
    let decoded = char::decode_utf16(units).next()?.ok()?;
    push_char(decoded, out);
    Some(6 * decoded.len_utf16())
}

fn push_char(c: char, out: &mut Vec<u8>) {
    out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
}

fn hex(digits: [u8; 4]) -> u16 {
    digits.iter().fold(0, |sum, digit| sum << 4 | u16::from((digit & 0xf) + 9 * (digit >> 6)))
}

fn unescape(letter: u8) -> u8 {
    match letter {
        b'b' => 0x08,
        b'f' => 0x0c,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        itself => itself,
    }
}

#[cfg(test)]
mod tests {
    use super::Unescaper;

    #[test]
    fn escapes_are_decoded_at_any_offset() {
        let (written, meant) =
            (r#"\\\\\"\ud83c\udf0d\\u0041\ud83c-\n"#, "\\\\\"🌍\\u0041\u{fffd}-\n");
        for (before, after) in (0..140).flat_map(|len| [0, 3, 70].map(|after| (len, after))) {
            let around = |middle| format!("{}{middle}{}", "a".repeat(before), "b".repeat(after));
            assert_eq!(Unescaper::whole(around(written).as_bytes()), around(meant));
        }
    }

    #[test]
    fn a_boundary_is_the_end_of_a_character_or_an_escape() {
        let units = ["a", "é", r"\\", r"\\", "u", r"\/", r"\u005c", "n", r"\\", r"\n", "🌍"];
        let (content, mut start) = (units.concat(), 0);
        for end in units.iter().scan(0, |end, unit| Some(*end + unit.len()).inspect(|e| *end = *e))
        {
            (start + 1..=end).for_each(|at| assert_eq!(Unescaper::boundary(&content, at), end));
            start = end;
        }
        assert_eq!(Unescaper::boundary(&content, usize::MAX), content.len());
    }
}
