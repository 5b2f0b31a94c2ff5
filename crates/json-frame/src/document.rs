use std::fmt;
use std::ops::Range;

/// One document, not validated. It borrows the chunk or the parser.
#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub(crate) raw: &'a [u8],
    pub(crate) offset: u64,
}

impl<'a> Document<'a> {
    /// The document: [`raw`](Self::raw) without a line ending.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        // Only a line can end in LF: a value ends at a bracket or quote, or before whitespace.
        let ([bytes @ .., b'\r', b'\n'] | [bytes @ .., b'\n'] | bytes) = self.raw;
        bytes
    }

    /// The document from its first byte that is not whitespace and, for a line, through its LF.
    #[inline]
    pub fn raw(&self) -> &'a [u8] {
        self.raw
    }

    /// Where [`raw`](Self::raw) lies in the stream.
    #[inline]
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.raw.len() as u64
    }
}

impl fmt::Debug for Document<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document")
            .field("raw", &format_args!("b\"{}\"", self.raw.escape_ascii()))
            .field("range", &self.range())
            .finish()
    }
}
