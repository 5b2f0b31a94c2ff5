//! Lets one set of header parsers read both raw bytes and base64.

use nom::{Needed, Parser};

/// Enough for the furthest field that any parser here reads: WebP's height, which ends at 30.
const WINDOW: usize = 30;

/// Why a parser gave no value.
#[derive(Clone, Copy)]
pub(crate) enum Stop {
    /// The bytes are something else.
    Mismatch,
    /// The file would have to be at least this long to tell.
    Short(usize),
}

pub(crate) type Parsed<'a, T> = nom::IResult<&'a [u8], T, ()>;

/// A file whose bytes can be read in any order.
pub(crate) trait Source: Copy {
    fn byte(self, at: usize) -> Option<u8>;

    fn require(self, at: usize) -> Result<u8, Stop> {
        self.byte(at).ok_or(Stop::Short(at + 1))
    }

    /// Runs a streaming parser on the few bytes that start at `at`.
    fn parse<T>(self, at: usize, mut parser: fn(&[u8]) -> Parsed<'_, T>) -> Result<T, Stop> {
        let mut window = [0; WINDOW];
        let mut len = 0;
        for byte in (at..at + WINDOW).map_while(|at| self.byte(at)) {
            window[len] = byte;
            len += 1;
        }
        match parser.parse(&window[..len]) {
            Ok((_, value)) => Ok(value),
            Err(nom::Err::Incomplete(Needed::Size(more))) => {
                Err(Stop::Short(at + len + more.get()))
            }
            Err(nom::Err::Incomplete(Needed::Unknown)) => Err(Stop::Short(at + len + 1)),
            Err(_) => Err(Stop::Mismatch),
        }
    }
}

impl Source for &[u8] {
    fn byte(self, at: usize) -> Option<u8> {
        self.get(at).copied()
    }
}
