use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use smol_str::SmolStr;

/// The text of a JSON value that is kept rather than interpreted.
///
/// Key order, number digits and escapes stay as they were sent. Whitespace between tokens is
/// removed, so the text is one line, and half a surrogate pair becomes `\ufffd`, so any parser
/// takes it. The default is `null`.
#[derive(Clone)]
pub struct Json {
    sent: SmolStr,
    /// The tidy text, if that differs. It is made on first use, since most values are overwritten
    /// or never looked at.
    tidy: OnceLock<Option<Box<str>>>,
}

impl Json {
    /// Keeps `json`, which is trusted to be valid.
    #[inline]
    pub fn new(json: &str) -> Self {
        let sent = if json.len() < 8 { SmolStr::new_inline(json) } else { json.into() };
        Self { sent, tidy: OnceLock::new() }
    }

    /// The JSON text.
    pub fn as_str(&self) -> &str {
        self.tidy.get_or_init(|| tidy(&self.sent).map(Into::into)).as_deref().unwrap_or(&self.sent)
    }

    /// The JSON text exactly as it was given, which may span lines.
    #[inline]
    pub fn as_sent(&self) -> &str {
        &self.sent
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Json {}

impl Hash for Json {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl Default for Json {
    fn default() -> Self {
        Self::new("null")
    }
}

impl From<Json> for String {
    fn from(json: Json) -> Self {
        json.as_str().to_owned()
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Gives nothing if `json` is tidy already.
fn tidy(json: &str) -> Option<String> {
    let (bytes, mut out) = (json.as_bytes(), String::new());
    let (mut at, mut copied) = (0, 0);
    let mut substitute = |start: usize, len: usize, with: &str| {
        out.push_str(&json[copied..start]);
        out.push_str(with);
        copied = start + len;
    };
    while let Some(&byte) = bytes.get(at) {
        if byte.is_ascii_whitespace() {
            let len = bytes[at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            substitute(at, len, "");
            at += len;
        } else if byte == b'"' {
            at = skip_string(bytes, at + 1, |lone| substitute(lone, 6, "\\ufffd"));
        } else {
            at += 1;
        }
    }
    (copied > 0).then(|| out + &json[copied..])
}

/// Gives the position after the closing quote, and reports each lone surrogate on the way.
fn skip_string(bytes: &[u8], mut at: usize, mut on_lone_surrogate: impl FnMut(usize)) -> usize {
    while let Some(found) = bytes.get(at..).and_then(next_quote_or_backslash) {
        at += found;
        if bytes[at] == b'"' {
            return at + 1;
        }
        at += match surrogate(&bytes[at..]) {
            None => 2,
            Some(Half::High) if surrogate(&bytes[at + 6..]) == Some(Half::Low) => 12,
            Some(_) => {
                on_lone_surrogate(at);
                6
            }
        };
    }
    bytes.len()
}

fn next_quote_or_backslash(bytes: &[u8]) -> Option<usize> {
    // Most strings are names, too short to pay for a call.
    let (near, far) = bytes.split_at(bytes.len().min(12));
    let found = near.iter().position(|byte| matches!(byte, b'"' | b'\\'));
    found.or_else(|| Some(near.len() + memchr::memchr2(b'"', b'\\', far)?))
}

#[derive(PartialEq)]
enum Half {
    High,
    Low,
}

fn surrogate(bytes: &[u8]) -> Option<Half> {
    let [b'\\', b'u', b'd' | b'D', second, third, fourth, ..] = bytes else { return None };
    match second.to_ascii_lowercase() {
        _ if !third.is_ascii_hexdigit() || !fourth.is_ascii_hexdigit() => None,
        b'8' | b'9' | b'a' | b'b' => Some(Half::High),
        b'c'..=b'f' => Some(Half::Low),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whitespace_between_tokens_is_removed() {
        let json = Json::new("{ \"a b\" : [ 1.50,\r\n\t\"\\\" c \\\\\" ] }");
        assert_eq!(json.as_str(), r#"{"a b":[1.50,"\" c \\"]}"#);
    }

    #[test]
    fn lone_surrogates_are_replaced_and_pairs_are_kept() {
        let json = Json::new(r#""\ud83d\ude00 \ud83d \uDE00 \\ud83d \ud7ff""#);
        assert_eq!(json.as_str(), r#""\ud83d\ude00 \ufffd \ufffd \\ud83d \ud7ff""#);
    }

    #[test]
    fn broken_text_is_kept() {
        for broken in ["\"\\", "\"\\ud8é", "\"\\é", "{\"a"] {
            assert_eq!(Json::new(broken).as_str(), broken);
        }
    }
}
