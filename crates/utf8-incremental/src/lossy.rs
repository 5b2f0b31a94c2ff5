use crate::splitter::{Piece, Splitter};

const REPLACEMENT: &str = "\u{FFFD}";

/// Decodes one stream, with U+FFFD for each invalid sequence. The [crate's page](crate) has an
/// example.
#[derive(Clone, Debug, Default)]
pub struct LossyDecoder {
    splitter: Splitter,
}

impl LossyDecoder {
    /// A decoder at the start of a stream.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the offset that the first byte has in positions and errors. The default is 0; change it
    /// if the start of the stream was read elsewhere.
    #[must_use]
    pub fn with_offset(mut self, offset: u64) -> Self {
        self.splitter.offset = offset;
        self
    }

    /// Takes the complete characters off the front of `input`. `None` means that `input` is used
    /// up.
    #[inline]
    pub fn next<'a, 'i: 'a>(&'a mut self, input: &mut &'i [u8]) -> Option<&'a str> {
        self.splitter.next(input).map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Invalid(_) => REPLACEMENT,
        })
    }

    /// The stream position of the next byte.
    pub fn offset(&self) -> u64 {
        self.splitter.offset
    }

    /// Ends the stream, and gives a last U+FFFD if that cuts a character off.
    #[must_use]
    pub fn finish(self) -> Option<&'static str> {
        self.splitter.held_offset().map(|_| REPLACEMENT)
    }
}
