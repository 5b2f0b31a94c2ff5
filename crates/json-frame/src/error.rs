/// Why a stream cannot be read any further, and where the bad document or byte is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) offset: u64,
}

wirefold_kit::error_at_offset!(Error { kind, offset } => "{kind} at byte {offset}");

wirefold_kit::named! {
    /// The cause of an [`Error`].
    pub enum ErrorKind {
        /// A document is longer than [`Parser::with_max_frame`](crate::Parser::with_max_frame) allows.
        FrameTooLarge = "JSON document over the size limit",
        /// A stream that should be an array starts with something other than `[`.
        NotAnArray = "expected the `[` of a JSON array",
        /// Something other than whitespace follows the array's closing `]`.
        TrailingData = "data after the end of the JSON array",
    }
}
