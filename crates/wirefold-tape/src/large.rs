//! Strings too large for a tape, which holds their length and SHA-256 instead.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// More than most prompts, and less than most pictures.
const MAX_STRING: usize = 64 << 10;

pub fn is_large(text: &str) -> bool {
    text.len() > MAX_STRING
}

/// The text, or its digest if it is large.
pub fn shorten(text: Cow<'_, str>) -> Cow<'_, str> {
    if is_large(&text) { digest(&text).into() } else { text }
}

pub fn digest(text: &str) -> String {
    format!("<{} bytes, sha256:{:x}>", text.len(), Sha256::digest(text))
}

pub fn is_digest(text: &str) -> bool {
    let inside = text.strip_prefix('<').and_then(|text| text.strip_suffix('>'));
    let parts = inside.and_then(|inside| inside.split_once(" bytes, sha256:"));
    parts.is_some_and(|(length, hash)| length.parse::<u64>().is_ok() && hash.len() == 64)
}
