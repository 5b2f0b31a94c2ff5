use crate::Media;
use crate::sniff::sniff_whole;
use crate::source::Source;

/// As [`sniff`](crate::sniff()), for a file in base64. Only the bytes that are read are decoded.
///
/// The text may use the standard or the URL-safe alphabet, and is taken to have no whitespace. That
/// is not checked, but any other character where a byte is needed counts as the end of the file.
pub fn sniff_base64(text: &str) -> Option<Media> {
    sniff_whole(Base64(text.as_bytes()))
}

/// How many bytes canonical base64 stands for, from its length and padding alone.
pub fn decoded_len(text: &str) -> usize {
    let digits = text.strip_suffix("==").or(text.strip_suffix('=')).unwrap_or(text).len();
    digits / 4 * 3 + digits % 4 * 3 / 4
}

#[derive(Clone, Copy)]
struct Base64<'a>(&'a [u8]);

impl Source for Base64<'_> {
    fn byte(self, at: usize) -> Option<u8> {
        // Each byte straddles two neighbouring digits of its group of four.
        let place = at % 3;
        let &[high, low] = self.0.get(at / 3 * 4 + place..)?.first_chunk()?;
        Some(digit(high)? << (2 + 2 * place) | digit(low)? >> (4 - 2 * place))
    }
}

fn digit(character: u8) -> Option<u8> {
    match character {
        b'A'..=b'Z' => Some(character - b'A'),
        b'a'..=b'z' => Some(character - b'a' + 26),
        b'0'..=b'9' => Some(character - b'0' + 52),
        b'+' | b'-' => Some(62),
        b'/' | b'_' => Some(63),
        _ => None,
    }
}
