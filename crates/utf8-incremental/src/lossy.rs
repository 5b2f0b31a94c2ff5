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

    /// Takes the complete characters off the front of `input`. `None` means that `input` is used
    /// up.
    #[inline]
    pub fn next<'a, 'i: 'a>(&'a mut self, input: &mut &'i [u8]) -> Option<&'a str> {
        self.splitter.next(input).map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Invalid(_) => REPLACEMENT,
        })
    }

    /// Ends the stream, and gives a last U+FFFD if that cuts a character off.
    #[must_use]
    pub fn finish(self) -> Option<&'static str> {
        self.splitter.held_offset().map(|_| REPLACEMENT)
    }
}
