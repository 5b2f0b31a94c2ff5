//! HTTP/1.1's chunked coding, which `curl --raw` and packet captures leave in place.

use std::io::{self, Read};

use super::source::{Source, corrupt, cut};

const NAME: &str = "chunked";
const MAX_SIZE_LINE: u64 = 1024;

/// Whether a chunk's size comes next. curl prints the header even when it has removed the coding.
pub fn starts(source: &mut Source) -> bool {
    let is_digit = |byte: u8| byte.is_ascii_hexdigit();
    let digits = (0..16).take_while(|&index| source.peek(index).is_some_and(is_digit)).count();
    digits > 0 && matches!(source.peek(digits), Some(b'\r' | b'\n' | b';'))
}

pub struct Decoder {
    source: Source,
    /// The rest of the current chunk.
    left: u64,
}

impl Decoder {
    pub fn new(source: Source) -> Self {
        Self { source, left: 0 }
    }

    fn read_size(&mut self) -> io::Result<u64> {
        self.source.skip_blanks();
        let line = self.source.skip_line(MAX_SIZE_LINE);
        let digits = line.split(|&byte| byte == b';').next().unwrap_or_default().trim_ascii();
        match str::from_utf8(digits).ok().and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
            Some(size) => Ok(size),
            None if self.source.has_ended() => Err(cut(NAME)),
            None => Err(corrupt(NAME, "has a chunk of the wrong size")),
        }
    }
}

impl Read for Decoder {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.left == 0 {
            self.left = self.read_size()?;
        }
        let len = self.source.by_ref().take(self.left).read(out)?;
        if len == 0 && self.left > 0 {
            return Err(cut(NAME));
        }
        self.left -= len as u64;
        Ok(len)
    }
}
