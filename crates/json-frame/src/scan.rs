//! Finds where a document ends, across any number of chunks, reading each byte once.

use memchr::{memchr, memchr2};
use wide::u8x16;

const BLOCK: usize = 32;

/// How far the search for the end of one document has got.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scanner {
    /// Ends after its LF.
    Line,
    /// A number, a literal or junk. Ends before whitespace or punctuation.
    Scalar,
    /// An object, array or string. Ends after its closing bracket or quote.
    Nested { depth: u64, place: Place },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Structure,
    String,
    /// In a string, just after a backslash.
    Escape,
}

impl Scanner {
    /// The scanner for what follows a value's first byte.
    #[inline]
    pub(crate) fn after(first: u8) -> Self {
        match first {
            b'{' | b'[' => Self::Nested { depth: 1, place: Place::Structure },
            b'"' => Self::Nested { depth: 0, place: Place::String },
            _ => Self::Scalar,
        }
    }

    /// How many of `bytes` finish the document, if it ends there.
    #[inline]
    pub(crate) fn find_end(&mut self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Line => memchr(b'\n', bytes).map(|at| at + 1),
            Self::Scalar => bytes.iter().position(|&byte| ends_scalar(byte)),
            Self::Nested { depth, place } => find_close(depth, place, bytes),
        }
    }
}

#[inline]
pub(crate) fn is_whitespace(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

fn ends_scalar(byte: u8) -> bool {
    is_whitespace(byte) || matches!(byte, b',' | b'"' | b'[' | b']' | b'{' | b'}')
}

/// Visits only the quotes, backslashes and brackets, which are found a block at a time.
fn find_close(depth: &mut u64, place: &mut Place, bytes: &[u8]) -> Option<usize> {
    let mut in_string = *place != Place::Structure;
    // An escape steps over the next byte, even if that is in the next block or chunk.
    let mut start = usize::from(*place == Place::Escape);
    while start < bytes.len() {
        let mut marks = marks(&bytes[start..]);
        let mut next = (start + BLOCK).min(bytes.len());
        if marks == 0 && in_string {
            next = memchr2(b'"', b'\\', &bytes[next..]).map_or(bytes.len(), |at| next + at);
        }
        while marks != 0 {
            let bit = marks.trailing_zeros();
            marks &= marks - 1;
            let at = start + bit as usize;
            match (bytes[at], in_string) {
                (b'"', _) => in_string = !in_string,
                (b'\\', true) => {
                    marks &= !(2 << bit);
                    next = next.max(at + 2);
                }
                (b'\\', false) | (_, true) => {}
                (b'{' | b'[', false) => *depth += 1,
                (_, false) => *depth -= 1,
            }
            if *depth == 0 && !in_string {
                return Some(at + 1);
            }
        }
        start = next;
    }
    *place = match in_string {
        true if start > bytes.len() => Place::Escape,
        true => Place::String,
        false => Place::Structure,
    };
    None
}

/// One bit for each quote, backslash or bracket in the first block of `bytes`.
#[inline]
fn marks(bytes: &[u8]) -> u32 {
    let block = bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; BLOCK];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    });
    let half = |index: usize| {
        let lane = u8x16::from(block.as_chunks().0[index]);
        // Square and curly brackets differ in one bit.
        let curly = lane | u8x16::splat(b'[' ^ b'{');
        let is = |lane: u8x16, byte| lane.simd_eq(u8x16::splat(byte));
        (is(lane, b'"') | is(lane, b'\\') | is(curly, b'{') | is(curly, b'}')).to_bitmask()
    };
    half(0) | half(1) << 16
}
