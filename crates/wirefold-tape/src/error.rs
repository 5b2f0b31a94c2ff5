/// Why a tape could not be read or made, or a pointer or mask parsed. The offset is 0 if no one place
/// is at fault.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    offset: u64,
    message: String,
}

wirefold_kit::error_at_offset!(Error { message } => "{message}");

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is JSON, but has no `wirefold_tape` key.
    NotATape,
    /// The tape is in a later format than this release reads.
    LaterVersion,
    /// The input is not JSON, or a field is missing or wrong.
    Damaged,
    /// The response was larger than the recorder's limit.
    TooLarge,
    /// A credential is in the exchange, or may be, where it cannot be overwritten.
    Unmaskable,
    /// The text is not a [`Pointer`](crate::Pointer).
    InvalidPointer,
    /// The text is not a regular expression, which a [`Mask`](crate::Mask) must be.
    InvalidMask,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, offset: usize, message: impl Into<String>) -> Self {
        Self { kind, offset: offset as u64, message: message.into() }
    }
}
