//! Reads a response as people save it, as it arrives and in bounded memory.

pub mod archive;
mod chunked;
mod document;
mod gzip;
mod http;
mod look;
mod reading;
mod responses;
mod source;
mod tape;
mod utf16;
mod zstd;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use wirefold::{Dialect, Tools};
use wirefold_tape::Tape;

pub use self::document::{MAX_BYTES, read_document};
use self::http::Head;
pub use self::reading::{Finished, Reading};
pub use self::responses::{for_each_response, unusable};
pub use self::source::Position;
use self::source::Source;

/// What all layers of compression together may unpack to. This ends a bomb of blank lines or
/// comments, which passes none of the collapser's limits.
const MAX_UNPACKED: u64 = 512 << 20;
/// More than any real file has, and an end for one that unpacks to itself.
const MAX_LAYERS: usize = 8;

/// A response's body, with what was around it taken off.
pub struct Input {
    source: Source,
    tape: Option<Tape>,
    frames_read: usize,
    head: Option<Head>,
    layers: Vec<&'static str>,
}

/// The next bytes of a body.
pub struct Chunk<'a> {
    pub bytes: &'a [u8],
    /// When they arrived, if they are from a tape.
    pub at: Option<Duration>,
}

/// What to call a file in a message.
pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// Opens a file as it is, or standard input for `-`.
pub fn open(path: &Path) -> anyhow::Result<Box<dyn Read>> {
    ensure!(path == "-" || !path.is_dir(), "this is a directory; name the files in it");
    Ok(if path == "-" { Box::new(io::stdin().lock()) } else { Box::new(File::open(path)?) })
}

/// Reads `--tools`.
pub fn read_tools(path: &Path) -> anyhow::Result<Tools> {
    let read = || anyhow::Ok(Tools::from_json(read_document(path)?)?);
    read().with_context(|| name(path))
}

/// Reads `--dialect`, so that help and completions list the names.
pub fn dialect_parser() -> impl TypedValueParser<Value = Dialect> {
    PossibleValuesParser::new(Dialect::ALL.iter().map(|dialect| dialect.name()))
        .try_map(|name| name.parse::<Dialect>())
}

impl Input {
    /// Opens a file, or standard input for `-`, and reads up to the start of the body.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        Self::unwrap(Source::new(open(path)?, MAX_UNPACKED))
    }

    /// Waits only if no byte is at hand.
    pub fn next_chunk(&mut self) -> Option<Chunk<'_>> {
        let Some(tape) = &self.tape else {
            let bytes = self.source.take_available();
            return (!bytes.is_empty()).then_some(Chunk { bytes, at: None });
        };
        let frame = tape.frames().get(self.frames_read)?;
        self.frames_read += 1;
        Some(Chunk { bytes: &frame.bytes, at: Some(frame.at) })
    }

    /// The tape that the body is from, if any.
    pub fn tape(&self) -> Option<&Tape> {
        self.tape.as_ref()
    }

    /// The tape, unless it has no times, as when it comes from a cassette that records none.
    pub fn timed_tape(&self) -> Option<&Tape> {
        self.tape().filter(|tape| !tape.is_imported() || !tape.ended_at().is_zero())
    }

    /// The response's status, if it was saved.
    pub fn status(&self) -> Option<hyper::StatusCode> {
        self.head.as_ref().map(|head| head.status)
    }

    /// The encodings that were taken off, outermost first.
    pub fn layers(&self) -> &[&'static str] {
        &self.layers
    }

    /// Where the body starts in the file or, under an encoding, in what that decodes to.
    pub fn origin(&self) -> Position {
        if self.tape.is_some() { Position::START } else { self.source.skipped() }
    }

    fn unwrap(mut source: Source) -> anyhow::Result<Self> {
        let (mut head, mut layers) = (None, Vec::new());
        let mut may_be_chunked = false;
        loop {
            source.skip_blanks();
            if source.skip_prefix(b"\xef\xbb\xbf") {
                continue;
            }
            if let Some(next) = Head::read(&mut source)? {
                may_be_chunked = next.is_chunked;
                head = Some(next);
                continue;
            }
            let layer;
            (layer, source) = if std::mem::take(&mut may_be_chunked) && chunked::starts(&mut source)
            {
                ("chunked", source.decode(chunked::Decoder::new))
            } else if source.starts_with(gzip::MAGIC) {
                ("gzip", source.decompress(gzip::Decoder::new))
            } else if zstd::starts(&mut source) {
                ("zstd", source.decompress(zstd::Decoder::new))
            } else if let Some(unit) = utf16::skip_mark(&mut source) {
                ("UTF-16", source.decode(|source| utf16::Decoder::new(source, unit)))
            } else {
                break;
            };
            layers.push(layer);
            ensure!(layers.len() <= MAX_LAYERS, "the limit of {MAX_LAYERS} layers was passed");
        }
        let tape = tape::read(&mut source)?;
        let head = tape.as_ref().map(Head::of_tape).or(head);
        Ok(Self { source, tape, frames_read: 0, head, layers })
    }
}

#[cfg(test)]
mod tests;
