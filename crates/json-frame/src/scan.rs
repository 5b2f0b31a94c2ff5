//! Finds where a document ends, across any number of chunks, reading each byte once.

use memchr::{memchr, memchr2};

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

fn find_close(depth: &mut u64, place: &mut Place, bytes: &[u8]) -> Option<usize> {
    let mut rest = bytes;
    if *place == Place::Escape {
        rest = rest.get(1..)?;
        *place = Place::String;
    }
    loop {
        if *place == Place::String {
            rest = skip_string(place, rest)?;
        } else {
            let at = rest.iter().position(|&byte| IS_STRUCTURAL[usize::from(byte)])?;
            match rest[at] {
                b'"' => *place = Place::String,
                b'{' | b'[' => *depth += 1,
                _ => *depth -= 1,
            }
            rest = &rest[at + 1..];
        }
        if *depth == 0 {
            return Some(bytes.len() - rest.len());
        }
    }
}

/// What follows the closing quote, if it is in `rest`.
#[inline]
fn skip_string<'a>(place: &mut Place, mut rest: &'a [u8]) -> Option<&'a [u8]> {
    loop {
        match &rest[memchr2(b'"', b'\\', rest)?..] {
            [b'"', after @ ..] => {
                *place = Place::Structure;
                return Some(after);
            }
            [_, _, after @ ..] => rest = after,
            _ => {
                *place = Place::Escape;
                return None;
            }
        }
    }
}

static IS_STRUCTURAL: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = matches!(byte as u8, b'"' | b'[' | b']' | b'{' | b'}');
        byte += 1;
    }
    table
};
