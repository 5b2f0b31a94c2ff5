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
    /// A message is longer than [`Parser::with_max_frame`](crate::Parser::with_max_frame) allows.
    FrameTooLarge,
    /// The CRC of the prelude (a message's first twelve bytes) is wrong: the stream is corrupt, or
    /// is not an EventStream.
    PreludeChecksum,
    /// The CRC at the end of the message is wrong.
    MessageChecksum,
    /// The total length has no room for the prelude, the headers and the CRC.
    InvalidLength,
    /// A header's name or value runs past the end of the header section.
    HeaderOverrun,
    /// A header's type is none of the ten.
    UnknownHeaderType,
    /// A header's name or string value is not UTF-8.
    HeaderNotUtf8,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where the bad message starts in the stream.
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
            Self::FrameTooLarge => "message over the size limit",
            Self::PreludeChecksum => "prelude checksum mismatch",
            Self::MessageChecksum => "message checksum mismatch",
            Self::InvalidLength => "message length too short for its headers and checksums",
            Self::HeaderOverrun => "header overruns its section",
            Self::UnknownHeaderType => "unknown header type",
            Self::HeaderNotUtf8 => "header is not UTF-8",
        })
    }
}

impl std::error::Error for Error {}
