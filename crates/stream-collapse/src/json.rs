use std::fmt;
use std::sync::OnceLock;

use json_shape::tidy;
use smol_str::SmolStr;

/// A JSON value from the provider, kept as text.
///
/// In [`as_str`](Self::as_str), key order, number digits and escapes stay as they were sent.
/// Whitespace between tokens is removed, so the text is one line, and half a surrogate pair becomes
/// `\ufffd`, so any parser takes it. The default is `null`.
#[derive(Clone)]
pub struct Json {
    sent: SmolStr,
    /// The tidy text, if that differs. It is made on first use, since most values are overwritten
    /// or never looked at.
    tidy: OnceLock<Option<Box<str>>>,
}

impl Json {
    /// Keeps `json`. It is not checked, so the caller must know that it is valid.
    #[inline]
    pub fn new(json: &str) -> Self {
        let sent = if json.len() < 8 { SmolStr::new_inline(json) } else { json.into() };
        Self { sent, tidy: OnceLock::new() }
    }

    /// The JSON text, on one line.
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
