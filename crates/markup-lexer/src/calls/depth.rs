//! The limit on nesting.

use crate::{Error, ErrorKind};

/// How deep arguments may nest, their own object included. It bounds the stack.
pub(super) const MAX_DEPTH: usize = 128;

/// The depth that is left inside an array or object at `offset`.
pub(super) fn descend(depth: usize, offset: u64) -> Result<usize, Error> {
    depth.checked_sub(1).ok_or_else(|| too_deep(offset))
}

pub(super) fn too_deep(offset: u64) -> Error {
    Error::new(ErrorKind::TooDeep, offset, format!("arguments nest more than {MAX_DEPTH} deep"))
}
