use crate::splitter::{Piece, Splitter};
use crate::{Error, ErrorKind};

/// Decodes one stream, and stops at its first invalid byte. The [crate's page](crate) has an
/// example.
#[derive(Clone, Debug, Default)]
pub struct StrictDecoder {
    splitter: Splitter,
    error: Option<Error>,
}

impl StrictDecoder {
    /// A decoder at the start of a stream.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the complete characters off the front of `input`. `None` means that `input` is used
    /// up.
    #[inline]
    pub fn next<'a, 'i: 'a>(&'a mut self, input: &mut &'i [u8]) -> Result<Option<&'a str>, Error> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        match self.splitter.next(input) {
            None => Ok(None),
            Some(Piece::Text(text)) => Ok(Some(text)),
            Some(Piece::Invalid(offset)) => {
                Err(self.error.insert(Error { kind: ErrorKind::Invalid, offset }).clone())
            }
        }
    }

    /// Ends the stream. It is an error if that cuts a character off, or if there was one before.
    pub fn finish(self) -> Result<(), Error> {
        let cut = self.splitter.held_offset();
        let cut = cut.map(|offset| Error { kind: ErrorKind::Truncated, offset });
        self.error.or(cut).map_or(Ok(()), Err)
    }
}
