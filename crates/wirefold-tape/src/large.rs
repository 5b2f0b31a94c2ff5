//! Strings too large for a tape, which holds their length and SHA-256 instead.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use crate::{Mask, mask};

/// More than most prompts, and less than most pictures.
const MAX_STRING: usize = 64 << 10;

pub fn is_large(text: &str) -> bool {
    text.len() > MAX_STRING
}

/// The text, or its digest if it is large.
pub fn shorten(text: Cow<'_, str>) -> Cow<'_, str> {
    if is_large(&text) { digest(&text, &[]).into() } else { text }
}

/// The digest of what `masks` leave of the text.
pub fn digest(text: &str, masks: &[Mask]) -> String {
    let (mut length, mut hash) = (0, Sha256::new());
    mask::for_each_piece(masks, text, |piece| {
        length += piece.len();
        hash.update(piece);
    });
    format!("<{length} bytes, sha256:{:x}>", hash.finalize())
}

pub fn is_digest(text: &str) -> bool {
    let inside = text.strip_prefix('<').and_then(|text| text.strip_suffix('>'));
    let parts = inside.and_then(|inside| inside.split_once(" bytes, sha256:"));
    parts.is_some_and(|(length, hash)| length.parse::<u64>().is_ok() && hash.len() == 64)
}
