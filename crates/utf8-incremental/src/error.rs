/// Why a stream is not UTF-8, and where the bad sequence starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) offset: u64,
}

wirefold_kit::error_at_offset!(Error { kind, offset } => "{kind} at byte {offset}");

wirefold_kit::named! {
    /// The cause of an [`Error`].
    pub enum ErrorKind {
        /// The bytes are not UTF-8, whatever follows them.
        Invalid = "invalid UTF-8",
        /// The stream ended inside a character.
        Truncated = "unfinished UTF-8 character",
    }
}
