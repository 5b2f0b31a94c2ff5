//! UTF-16 with a byte-order mark, as PowerShell's `>` writes it.

use std::io::{self, BufRead, Read};

use super::source::{Source, cut};

/// Reads two bytes in the file's order.
type Unit = fn([u8; 2]) -> u16;

/// Stands for half a surrogate pair. It is not UTF-8, so the payload is reported as dropped.
const INVALID: u8 = 0xff;

/// Skips a byte-order mark, unless it is UTF-32's.
pub fn skip_mark(source: &mut Source) -> Option<Unit> {
    if source.skip_prefix(b"\xfe\xff") {
        return Some(u16::from_be_bytes);
    }
    (!source.starts_with(b"\xff\xfe\0\0") && source.skip_prefix(b"\xff\xfe"))
        .then_some(u16::from_le_bytes)
}

pub struct Decoder {
    source: Source,
    unit: Unit,
}

impl Decoder {
    pub fn new(source: Source, unit: Unit) -> Self {
        Self { source, unit }
    }
}

impl Read for Decoder {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let is_high = |pair: [u8; 2]| (0xd800..0xdc00).contains(&(self.unit)(pair));
        let first = match (self.source.peek(0), self.source.peek(1)) {
            (Some(a), Some(b)) => [a, b],
            (None, _) | (Some(b'\n'), None) => return Ok(0),
            (Some(_), None) => return Err(cut("UTF-16")),
        };
        if is_high(first) && self.source.peek(3).is_none() {
            return Err(cut("UTF-16"));
        }
        // A unit makes at most three bytes, and a pair is not parted.
        let (pairs, _) = self.source.fill_buf()?.as_chunks();
        let pairs = match &pairs[..pairs.len().min(out.len() / 3)] {
            [whole @ .., last] if is_high(*last) => whole,
            whole => whole,
        };
        let (consumed, mut len) = (size_of_val(pairs), 0);
        for decoded in char::decode_utf16(pairs.iter().copied().map(self.unit)) {
            len += match decoded {
                Ok(c) => c.encode_utf8(&mut out[len..]).len(),
                Err(_) => {
                    out[len] = INVALID;
                    1
                }
            };
        }
        self.source.consume(consumed);
        Ok(len)
    }
}
