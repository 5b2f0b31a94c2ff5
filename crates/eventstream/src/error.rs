/// Why a stream cannot be read any further, and where the bad message starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) offset: u64,
}

wirefold_kit::error_at_offset!(Error { kind, offset } => "{kind} at byte {offset}");

wirefold_kit::named! {
    /// The cause of an [`Error`].
    pub enum ErrorKind {
        /// A message is longer than [`Parser::with_max_frame`](crate::Parser::with_max_frame) allows.
        FrameTooLarge = "message over the size limit",
        /// The CRC of the prelude (a message's first twelve bytes) is wrong: the stream is corrupt, or
        /// is not an EventStream.
        PreludeChecksum = "prelude checksum mismatch",
        /// The CRC at the end of the message is wrong.
        MessageChecksum = "message checksum mismatch",
        /// The total length has no room for the prelude, the headers and the CRC.
        InvalidLength = "message length too short for its headers and checksums",
        /// A header's name or value runs past the end of the header section.
        HeaderOverrun = "header overruns its section",
        /// A header's type is none of the ten.
        UnknownHeaderType = "unknown header type",
        /// A header's name or string value is not UTF-8.
        HeaderNotUtf8 = "header is not UTF-8",
    }
}
