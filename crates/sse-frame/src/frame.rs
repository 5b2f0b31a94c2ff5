use std::fmt;
use std::ops::Range;

use crate::line::{self, Line};
use crate::scan::{Fields, join_data, scan};

/// One block of lines, or one comment between blocks. It borrows the chunk or the parser.
///
/// A block ends with the first byte of the line break that makes its blank line, so with CRLF it is
/// returned at the CR, without waiting for the LF. A comment outside a block is a frame of its own,
/// which likewise ends with the first byte of its line break, so keep-alives never pile up. Between
/// frames there are only CRs, LFs and a leading byte-order mark.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub(crate) raw: &'a [u8],
    /// The data, if there are several lines of it.
    pub(crate) joined: &'a [u8],
    pub(crate) offset: u64,
    pub(crate) fields: Fields,
}

/// The frame that the end of the stream cut off. The standard discards it.
#[derive(Clone)]
pub struct Leftover {
    bytes: Vec<u8>,
    joined: Vec<u8>,
    offset: u64,
    fields: Fields,
}

impl<'a> Frame<'a> {
    /// The frame as it was sent.
    #[inline]
    pub fn raw(&self) -> &'a [u8] {
        self.raw
    }

    /// Where [`raw`](Self::raw) lies in the stream.
    #[inline]
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.raw.len() as u64
    }

    /// Whether this is a comment between blocks.
    #[inline]
    pub fn is_comment(&self) -> bool {
        self.raw.starts_with(b":")
    }

    /// The value of the last `event` line.
    #[inline]
    pub fn name(&self) -> Option<&'a [u8]> {
        self.fields.name.of(self.raw)
    }

    /// The values of the `data` lines joined by LF, or `None` if there is no such line.
    ///
    /// The value of a single line is a subslice of [`raw`](Self::raw).
    #[inline]
    pub fn data(&self) -> Option<&'a [u8]> {
        if self.fields.data_lines > 1 { Some(self.joined) } else { self.fields.data.of(self.raw) }
    }

    /// The value of each `data` line, as a subslice of [`raw`](Self::raw).
    pub fn data_lines(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        line::data_lines(self.raw)
    }

    /// The number of `data` lines.
    #[inline]
    pub fn data_line_count(&self) -> usize {
        self.fields.data_lines
    }

    /// Whether [`ignored_lines`](Self::ignored_lines) has any.
    #[inline]
    pub fn has_ignored_lines(&self) -> bool {
        self.fields.has_ignored
    }

    /// The lines that are neither a comment nor a `data`, `event`, `id` or `retry` field, such as
    /// a bare JSON error. Each is a subslice of [`raw`](Self::raw), without its terminator.
    pub fn ignored_lines(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        line::lines(self.raw).filter(|line| matches!(Line::parse(line), Line::Ignored))
    }
}

impl Leftover {
    /// The unfinished frame, read as if it had ended. Its last line may be cut short.
    pub fn frame(&self) -> Frame<'_> {
        Frame { raw: &self.bytes, joined: &self.joined, offset: self.offset, fields: self.fields }
    }

    /// Where the unfinished frame starts in the stream.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// As much of the frame as arrived.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn new(bytes: Vec<u8>, offset: u64) -> Self {
        let (fields, _) = scan(&bytes);
        let mut joined = Vec::new();
        if fields.data_lines > 1 {
            join_data(&bytes, &mut joined, bytes.len());
        }
        Self { bytes, joined, offset, fields }
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame")
            .field("raw", &format_args!("b\"{}\"", self.raw.escape_ascii()))
            .field("range", &self.range())
            .finish()
    }
}

impl fmt::Debug for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Leftover").field(&self.frame()).finish()
    }
}
