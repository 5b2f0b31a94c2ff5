//! Google's `streamGenerateContent`.

mod arguments;
mod calls;
pub(super) mod read;
#[cfg(feature = "encode")]
pub(super) mod write;

pub(super) use self::calls::{CallOp, Calls};
use super::Spec;

pub(super) const SPEC: Spec = Spec::sse("gemini", "a finishReason for each candidate");
