//! Gives back the call ids that were escaped for Anthropic, which takes only letters, digits, `_`
//! and `-`. An escaped id is `wf-` and then its bytes, with each that is not a letter, a digit or
//! `_` written as `-` and two upper-case hex digits: `wf-functions-2Eread-3A0`.

use crate::translate::json::{Str, escaped};

const PREFIX: &str = "wf-";

/// The id that the server gave.
pub(super) fn original(id: Str<'_>) -> Str<'_> {
    unescape(&id).map_or(id, |original| escaped(&original))
}

/// `None` unless escaping the result would give exactly `id`, so that a look-alike is left alone.
fn unescape(id: &str) -> Option<String> {
    let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let digit = |digit| b"0123456789ABCDEF".iter().position(|&known| known == digit);
    let (mut rest, mut bytes) = (id.strip_prefix(PREFIX)?.as_bytes(), Vec::new());
    while !rest.is_empty() {
        let (byte, len) = match *rest {
            [b'-', high, low, ..] => ((digit(high)? * 16 + digit(low)?) as u8, 3),
            _ => (rest[0], 1),
        };
        if is_kept(byte) != (len == 1) {
            return None;
        }
        bytes.push(byte);
        rest = &rest[len..];
    }
    let is_ordinary = bytes.iter().all(|&byte| is_kept(byte) || byte == b'-');
    String::from_utf8(bytes).ok().filter(|original| !is_ordinary || original.starts_with(PREFIX))
}
