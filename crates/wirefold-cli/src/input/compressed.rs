//! A layer of compression: how to tell that one starts, and a reader for it.

use std::io::{self, Read};

use bytes::{Buf, Bytes};
use wirefold::internal::Decompressor;

use super::source::{Source, corrupt, cut};

pub const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
pub const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// The codings that have no magic number, so that only a header can name them.
pub const UNMARKED: [&str; 2] = ["br", "deflate"];

/// The coding whose magic number comes next. `pzstd` starts with a frame that is to be skipped.
pub fn marked(source: &mut Source) -> Option<&'static str> {
    let is_zstd = source.starts_with(ZSTD_MAGIC)
        || (0x50..=0x5f).any(|first| source.starts_with(&[first, 0x2a, 0x4d, 0x18]));
    if is_zstd { Some("zstd") } else { source.starts_with(GZIP_MAGIC).then_some("gzip") }
}

/// Whether neither text nor an EventStream comes next. curl prints `Content-Encoding` even when it
/// has removed the coding.
pub fn is_opaque(source: &mut Source) -> bool {
    let start: Vec<u8> = (0..32).map_while(|index| source.peek(index)).collect();
    let is_text = !start.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
        && str::from_utf8(&start).err().is_none_or(|error| error.error_len().is_none());
    !is_text && !start.first_chunk().is_some_and(eventstream::is_prelude)
}

pub struct Decoder {
    source: Source,
    coding: &'static str,
    decompressor: Decompressor,
    piece: Bytes,
}

impl Decoder {
    pub fn new(source: Source, coding: &'static str) -> Self {
        let decompressor = Decompressor::for_codings(coding).expect("it is named in this file");
        Self { source, coding, decompressor: decompressor.salvaging(), piece: Bytes::new() }
    }
}

impl Read for Decoder {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.piece.is_empty() {
            match self.decompressor.next_piece().map_err(|how| corrupt(self.coding, how))? {
                Some(piece) => self.piece = piece,
                None => match self.source.take_available() {
                    [] if self.decompressor.is_complete() => return Ok(0),
                    [] => return Err(cut(self.coding)),
                    chunk => self.decompressor.push(Bytes::copy_from_slice(chunk)),
                },
            }
        }
        (&mut self.piece).reader().read(out)
    }
}
