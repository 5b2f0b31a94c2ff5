use std::fmt;

/// Why some bytes are not a JSON document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    offset: usize,
}

/// What is wrong with a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A byte that the grammar does not allow, or an early end.
    Syntax,
    /// Malformed UTF-8.
    Utf8,
    /// More nesting than the caller allows.
    TooDeep,
    /// More values than the caller allows.
    TooManyValues,
    /// 4 GiB or more.
    TooLarge,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, offset: usize) -> Self {
        Self { kind, offset }
    }

    /// What is wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where, counted from the document's first byte.
    pub fn offset(&self) -> u64 {
        self.offset as u64
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            ErrorKind::Syntax => "invalid JSON",
            ErrorKind::Utf8 => "invalid UTF-8",
            ErrorKind::TooDeep => "JSON nested past the depth limit",
            ErrorKind::TooManyValues => "JSON with too many values",
            ErrorKind::TooLarge => "JSON too large to read",
        };
        write!(f, "{what} at byte {}", self.offset)
    }
}

impl std::error::Error for Error {}
