//! Version 2 of Cohere's chat.

pub(super) mod read;
#[cfg(feature = "encode")]
pub(super) mod write;

use super::Spec;

pub(super) const SPEC: Spec = Spec::sse("cohere", "message-end");
