//! Searches a token's few bytes without a loop, whose end the processor could not predict.

const ONES: u64 = u64::MAX / 0xff;
const TOP_BITS: u64 = ONES << 7;

/// Whether `text` is all ASCII that a JSON string can hold without an escape.
#[inline(always)]
pub(super) fn is_plain_ascii(text: &[u8]) -> bool {
    !has_marked(text, |word| word | below(word, b' ') | equal(word, b'"') | equal(word, b'\\'))
}

/// `mark` takes eight bytes, and sets the top bit of any of them if it finds what it looks for.
#[inline(always)]
fn has_marked(bytes: &[u8], mark: impl Fn(u64) -> u64) -> bool {
    // Where the text does not fill a word, some of its bytes are taken twice.
    let marks = if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let middle = bytes[8..].as_chunks().0.iter();
        let mark = |word: &[u8; 8]| mark(u64::from_le_bytes(*word));
        middle.fold(mark(first) | mark(last), |marks, word| marks | mark(word))
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        mark(u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last)))
    } else if let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) {
        let middle = bytes[bytes.len() / 2];
        mark(u64::from_le_bytes([first, middle, last, b'a', b'a', b'a', b'a', b'a']))
    } else {
        0
    };
    marks & TOP_BITS != 0
}

#[inline(always)]
fn below(word: u64, bound: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(bound)) & !word
}

#[inline(always)]
fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_character_is_judged_at_every_place() {
        assert!(super::is_plain_ascii(b""));
        for (before, after) in (0..20).flat_map(|before| (0..20).map(move |after| (before, after)))
        {
            for it in '\0'..='ÿ' {
                let text = format!("{}{it}{}", "=".repeat(before), "#".repeat(after));
                let is_plain = matches!(it, ' '..='\x7f') && !matches!(it, '"' | '\\');
                assert_eq!(super::is_plain_ascii(text.as_bytes()), is_plain, "{text:?}");
            }
        }
    }
}
