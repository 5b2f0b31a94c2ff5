//! Decompresses a response as it arrives, a bounded piece at a time.

use std::io;

use bytes::{Buf, Bytes};
use compression_codecs::core::util::{PartialBuffer, WriteBuffer};
use compression_codecs::{
    BrotliDecoder, DecodeV2, DeflateDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder,
};
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};

/// The most that one step gives, as a few bytes can grow a millionfold.
const PIECE: usize = 32 << 10;
/// More codings than any server puts on top of each other.
const MAX_CODINGS: usize = 4;

/// Undoes one coding, after those that were put on top of it.
#[allow(missing_debug_implementations)]
pub struct Decompressor {
    outer: Option<Box<Decompressor>>,
    make: Make,
    /// Made at the first byte, which tells the two kinds of `deflate` apart.
    codec: Option<Codec>,
    input: Bytes,
    may_hold_output: bool,
    is_finished: bool,
    /// Reported once what came before it has been taken.
    failure: Option<io::Error>,
}

type Codec = Box<dyn DecodeV2 + Send + Sync>;
type Make = fn(first_byte: u8) -> Codec;

impl Decompressor {
    /// If the headers name only codings that are known, changes them to describe the plain body.
    pub fn take_over(headers: &mut HeaderMap) -> Option<Self> {
        let decompressor = Self::for_codings(&super::named(headers)?)?;
        headers.remove(CONTENT_ENCODING);
        headers.remove(CONTENT_LENGTH);
        Some(decompressor)
    }

    /// For a list of codings in lower case, if all are known.
    pub(super) fn for_codings(list: &str) -> Option<Self> {
        let makers = list.rsplit(", ").map(maker).collect::<Option<Vec<_>>>();
        let makers = makers.filter(|makers| makers.len() <= MAX_CODINGS)?;
        makers.into_iter().fold(None, |outer, make| Some(Self::new(outer, make)))
    }

    /// Takes the next chunk, once [`next_piece`](Self::next_piece) has given all of the last one.
    pub fn push(&mut self, chunk: Bytes) {
        match &mut self.outer {
            Some(outer) => outer.push(chunk),
            None => self.input = chunk,
        }
    }

    /// None when more input is needed.
    pub fn next_piece(&mut self) -> io::Result<Option<Bytes>> {
        loop {
            if let Some(failure) = self.failure.take() {
                return Err(failure);
            }
            if self.input.is_empty() && !self.may_hold_output {
                let Some(outer) = &mut self.outer else { return Ok(None) };
                let Some(piece) = outer.next_piece()? else { return Ok(None) };
                self.input = piece;
            }
            let piece = self.step();
            if !piece.is_empty() {
                return Ok(Some(piece));
            }
        }
    }

    /// Whether the compressed data was all there, with the right checksum.
    pub fn is_complete(&mut self) -> bool {
        let finish = |codec: &mut Codec| codec.finish(&mut WriteBuffer::new_initialized(&mut [0]));
        let is_complete =
            self.is_finished || self.codec.as_mut().is_none_or(|c| finish(c).unwrap_or(false));
        is_complete && self.outer.as_mut().is_none_or(|outer| outer.is_complete())
    }

    fn new(outer: Option<Self>, make: Make) -> Self {
        let (codec, input, failure) = Default::default();
        let outer = outer.map(Box::new);
        Self { outer, make, codec, input, may_hold_output: false, is_finished: false, failure }
    }

    fn step(&mut self) -> Bytes {
        // gzip and zstd allow one stream after another.
        if std::mem::take(&mut self.is_finished) {
            self.codec = None;
        }
        let codec = self.codec.get_or_insert_with(|| (self.make)(self.input[0]));
        let mut piece = [0; PIECE];
        let mut output = WriteBuffer::new_initialized(&mut piece);
        let mut input = PartialBuffer::new(&self.input[..]);
        let outcome = match self.input.is_empty() {
            true => codec.flush(&mut output).map(|_| false),
            false => codec.decode(&mut input, &mut output),
        };
        let (read, written) = (input.written_len(), output.written_len());
        match outcome {
            Ok(false) if read + written == 0 && !self.input.is_empty() => {
                self.failure = Some(io::ErrorKind::InvalidData.into());
            }
            Ok(is_finished) => self.is_finished = is_finished,
            Err(failure) => self.failure = Some(failure),
        }
        self.input.advance(read);
        self.may_hold_output = written == PIECE && !self.is_finished;
        Bytes::copy_from_slice(&piece[..written])
    }
}

fn maker(coding: &str) -> Option<Make> {
    Some(match coding {
        "gzip" | "x-gzip" => |_| Box::new(GzipDecoder::new()),
        "br" => |_| Box::new(BrotliDecoder::new()),
        "zstd" => |_| Box::new(ZstdDecoder::new()),
        // It should have zlib's header, but some servers leave that out.
        "deflate" => |first_byte| match first_byte & 0x0f {
            8 => Box::new(ZlibDecoder::new()),
            _ => Box::new(DeflateDecoder::new()),
        },
        _ => return None,
    })
}
