/// Why some bytes are not a JSON document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    offset: u64,
}

wirefold_kit::error_at_offset!(Error { kind, offset } => "{kind} at byte {offset}");

wirefold_kit::named! {
    /// What is wrong with a document.
    pub enum ErrorKind {
        /// A byte that the grammar does not allow, or an early end.
        Syntax = "invalid JSON",
        /// Malformed UTF-8.
        Utf8 = "invalid UTF-8",
        /// More nesting than the caller allows.
        TooDeep = "JSON nested past the depth limit",
        /// More values than the caller allows.
        TooManyValues = "JSON with too many values",
        /// 4 GiB or more.
        TooLarge = "JSON too large to read",
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, offset: usize) -> Self {
        Self { kind, offset: offset as u64 }
    }
}
