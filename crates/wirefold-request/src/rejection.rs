//! Recognises a provider's own complaint about size.

use serde_json::Value;

use crate::{Finding, FindingKind};

impl Finding {
    /// Recognises a provider's response that rejects a request for its size, and returns that as a
    /// [`MediaSize`](FindingKind::MediaSize) finding. Such a response is HTTP 413, or a 400 whose
    /// message says that an image, a file or the request is too big.
    ///
    /// The finding's path is empty. It does not quote the response, because some servers echo the
    /// file's data.
    ///
    /// ```
    /// # use wirefold_request::{Finding, FindingKind};
    /// let body = br#"{"error": {"message": "image exceeds 5 MB maximum"}}"#;
    /// assert_eq!(Finding::from_rejection(400, body).unwrap().kind, FindingKind::MediaSize);
    /// assert_eq!(Finding::from_rejection(400, b"prompt is too long: 210000 tokens"), None);
    /// ```
    pub fn from_rejection(status: u16, body: &[u8]) -> Option<Self> {
        (status == 413 || status == 400 && complains_of_size(&message(body))).then(|| {
            let message = format!(
                "the provider refused an image or the request as too large (HTTP {status}); \
                 shrink or remove media"
            );
            Self::blocking(FindingKind::MediaSize, message)
        })
    }
}

const SUBJECTS: &[&str] =
    &["image", "images", "media", "file", "pdf", "document", "request", "payload", "body"];
const EXCESSES: &[&str] = &["exceed", "exceeds", "exceeded", "larger", "bigger"];
const MEASURES: &[&str] = &["size", "bytes", "kb", "mb", "mib", "gb", "pixels", "dimensions"];
/// A request can also be "too large" for a context window or a quota, which has other remedies.
const OTHER_LIMITS: &[&str] = &["token", "tokens", "context", "quota"];

/// The error's message and code. Its type is left out: `invalid_request_error` names a subject.
fn message(body: &[u8]) -> String {
    let Ok(json) = serde_json::from_slice::<Value>(body) else {
        return String::from_utf8_lossy(body).into_owned();
    };
    let places =
        ["", "/error", "/error/message", "/error/code", "/0/error/message", "/message", "/Message"];
    let found: Vec<_> = places.iter().filter_map(|place| json.pointer(place)?.as_str()).collect();
    found.join(" ")
}

fn complains_of_size(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    let words: Vec<_> =
        message.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
    let too_large = words.windows(2).any(|pair| matches!(pair, ["too", "large" | "big"]));
    has(SUBJECTS) && (too_large || has(EXCESSES) && has(MEASURES)) && !has(OTHER_LIMITS)
}
