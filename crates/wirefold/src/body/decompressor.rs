//! Decompresses a body as it arrives, a bounded piece at a time.

use std::io::{self, ErrorKind};

use bytes::{Buf, Bytes};
use compression_codecs::core::util::{PartialBuffer, WriteBuffer};
use compression_codecs::{
    BrotliDecoder, DecodeV2, DeflateDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder,
};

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
    /// The most input that the codec gets in one call.
    stride: usize,
    may_hold_output: bool,
    is_finished: bool,
    /// Reported once what came before it has been taken.
    failure: Option<io::Error>,
}

type Codec = Box<dyn DecodeV2 + Send + Sync>;
type Make = fn(first_byte: u8) -> Codec;

impl Decompressor {
    /// If the headers name only codings that are known, changes them to describe the plain body.
    #[cfg(feature = "http")]
    pub fn take_over(headers: &mut http::HeaderMap) -> Option<Self> {
        use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
        let lists = headers.get_all(CONTENT_ENCODING).iter().map(|list| list.to_str().ok());
        let decompressor = Self::for_codings(&lists.collect::<Option<Vec<_>>>()?.join(","))?;
        headers.remove(CONTENT_ENCODING);
        headers.remove(CONTENT_LENGTH);
        Some(decompressor)
    }

    /// For a value of `Content-Encoding`, if some coding in it changes the bytes and all are known.
    pub fn for_codings(list: &str) -> Option<Self> {
        let codings = list.rsplit(',').map(|coding| coding.trim().to_ascii_lowercase());
        let codings = codings.filter(|coding| !coding.is_empty() && coding != "identity");
        let makers = codings.map(|coding| maker(&coding)).collect::<Option<Vec<_>>>();
        let makers = makers.filter(|makers| makers.len() <= MAX_CODINGS)?;
        makers.into_iter().fold(None, |outer, make| Some(Self::new(outer, make)))
    }

    /// Gives all that came before any damage, at a cost in speed. A codec that fails drops what it
    /// decoded in the same call, so it then gets one byte in each.
    #[must_use]
    pub fn salvaging(self) -> Self {
        Self { outer: self.outer.map(|outer| outer.salvaging().into()), stride: 1, ..self }
    }

    /// Takes the next chunk, once [`next_piece`](Self::next_piece) has given all of the last one.
    pub fn push(&mut self, chunk: Bytes) {
        match &mut self.outer {
            Some(outer) => outer.push(chunk),
            None => self.input = chunk,
        }
    }

    /// None when more input is needed. An error's text goes on from "the data", as in "is corrupt".
    pub fn next_piece(&mut self) -> io::Result<Option<Bytes>> {
        loop {
            if let Some(failure) = self.failure.take() {
                return Err(failure);
            }
            if !self.has_work() {
                let Some(outer) = &mut self.outer else { return Ok(None) };
                let Some(piece) = outer.next_piece()? else { return Ok(None) };
                self.input = piece;
            }
            let mut piece = [0; PIECE];
            let mut output = WriteBuffer::new_initialized(&mut piece);
            while self.has_work() && self.failure.is_none() && !output.has_no_spare_space() {
                self.failure = self.step(&mut output).err();
            }
            if output.written_len() > 0 {
                return Ok(Some(Bytes::copy_from_slice(output.written())));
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
        let (codec, input, may_hold_output, is_finished, failure) = Default::default();
        let (outer, stride) = (outer.map(Box::new), usize::MAX);
        Self { outer, make, codec, input, stride, may_hold_output, is_finished, failure }
    }

    fn has_work(&self) -> bool {
        self.may_hold_output || !self.input.is_empty()
    }

    fn step(&mut self, output: &mut WriteBuffer<'_>) -> io::Result<()> {
        // One stream may follow another. Shells add a line break, and archivers pad with zeros.
        let follows = self.is_finished;
        if follows && (self.input[0] == 0 || self.input[0].is_ascii_whitespace()) {
            self.input.advance(1);
            return Ok(());
        } else if follows {
            (self.codec, self.is_finished) = (None, false);
        }
        let codec = self.codec.get_or_insert_with(|| (self.make)(self.input[0]));
        let mut input = PartialBuffer::new(&self.input[..self.input.len().min(self.stride)]);
        let before = output.written_len();
        let outcome = match self.may_hold_output {
            true => codec.flush(output).map(|_| false),
            false => codec.decode(&mut input, output),
        };
        let read = input.written_len();
        let is_stuck = !self.may_hold_output && read == 0 && output.written_len() == before;
        self.input.advance(read);
        self.is_finished = match outcome {
            Ok(false) if is_stuck => return Err(damage("", false)),
            Ok(is_finished) => is_finished,
            Err(error) => return Err(damage(&error.to_string(), follows)),
        };
        self.may_hold_output = output.has_no_spare_space() && !self.is_finished;
        Ok(())
    }
}

/// The codecs tell the kinds of damage apart only in words, each in its own.
fn damage(words: &str, follows_stream: bool) -> io::Error {
    let how = match words {
        _ if words.contains("memory") => "needs too large a window; unpack it with zstd",
        _ if words.contains("header") && follows_stream => "is followed by something else",
        _ if words.contains("header") => "has a bad header",
        _ if words.contains("match") => "fails its checksum",
        _ => "is corrupt",
    };
    io::Error::new(ErrorKind::InvalidData, how)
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
