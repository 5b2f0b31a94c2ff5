/// Why a stream cannot be read any further, and where the bad frame starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) offset: u64,
}

wirefold_kit::error_at_offset!(Error { kind, offset } => "{kind} at byte {offset}");

wirefold_kit::named! {
    /// The cause of an [`Error`].
    pub enum ErrorKind {
        /// A frame is longer than [`Parser::with_max_frame`](crate::Parser::with_max_frame) allows.
        FrameTooLarge = "event over the size limit",
    }
}
