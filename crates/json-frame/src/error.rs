use std::fmt;

/// Why a stream cannot be read any further, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) offset: u64,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A document is longer than [`Parser::with_max_frame`](crate::Parser::with_max_frame) allows.
    FrameTooLarge,
    /// A stream that should be an array starts with something other than `[`.
    NotAnArray,
    /// Something other than whitespace follows the array's closing `]`.
    TrailingData,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where the bad document, or the unexpected byte, is in the stream.
    pub fn offset(&self) -> u64 {
        self.offset
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at byte {}", self.kind, self.offset)
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FrameTooLarge => "JSON document over the size limit",
            Self::NotAnArray => "expected the `[` of a JSON array",
            Self::TrailingData => "data after the end of the JSON array",
        })
    }
}

impl std::error::Error for Error {}
