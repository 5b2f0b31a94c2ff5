//! Takes off what is around a saved body: headers, codings and byte-order marks.

use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::ensure;
use wirefold_tape::Tape;

use super::http::Head;
use super::source::{Position, Source};
use super::{chunked, compressed, file, tape, utf16};

/// What all layers of compression together may unpack to. This ends a bomb of blank lines or
/// comments, which passes none of the collapser's limits.
const MAX_UNPACKED: u64 = 512 << 20;
/// More than any real file has, and an end for one that unpacks to itself.
const MAX_LAYERS: usize = 8;

/// A response's body, with what was around it taken off.
pub struct Input {
    pub(super) source: Source,
    tape: Option<Tape>,
    frames_read: usize,
    pub(super) head: Option<Head>,
    layers: Vec<&'static str>,
}

/// The next bytes of a body.
pub struct Chunk<'a> {
    pub bytes: &'a [u8],
    /// When they arrived, if they are from a tape.
    pub at: Option<Duration>,
}

impl Input {
    /// Opens a file, or standard input for `-`, and reads up to the start of the body.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        Self::unwrap(Source::new(file::open(path)?, MAX_UNPACKED))
    }

    pub(super) fn of_tape(tape: Tape) -> Self {
        let (source, head) = (Source::new(Box::new(io::empty()), 0), Some(Head::of_tape(&tape)));
        Self { source, tape: Some(tape), frames_read: 0, head, layers: Vec::new() }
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

    pub(super) fn unwrap(mut source: Source) -> anyhow::Result<Self> {
        let (mut head, mut layers) = (None, Vec::new());
        let (mut may_be_chunked, mut unmarked) = (false, None);
        loop {
            // Such a coding may start with a byte that would pass for a blank.
            let named = unmarked.filter(|_| compressed::is_opaque(&mut source));
            if named.is_none() {
                source.skip_blanks();
            }
            if source.skip_prefix(b"\xef\xbb\xbf") {
                continue;
            }
            if let Some(next) = Head::read(&mut source)? {
                may_be_chunked = next.get("transfer-encoding").contains("chunked");
                let codings = next.get("content-encoding");
                unmarked = compressed::UNMARKED.into_iter().find(|name| codings.contains(name));
                head = Some(next);
                continue;
            }
            let layer;
            (layer, source) = if std::mem::take(&mut may_be_chunked) && chunked::starts(&mut source)
            {
                ("chunked", source.decode(chunked::Decoder::new))
            } else if let Some(unit) = utf16::skip_mark(&mut source) {
                ("UTF-16", source.decode(|source| utf16::Decoder::new(source, unit)))
            } else if let Some(coding) = compressed::marked(&mut source).or(named) {
                unmarked = unmarked.filter(|&name| name != coding);
                (coding, source.decompress(|source| compressed::Decoder::new(source, coding)))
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
