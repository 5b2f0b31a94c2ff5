//! Anthropic's Messages API.

pub(super) mod read;
#[cfg(feature = "encode")]
pub(super) mod write;

use super::Spec;

pub(super) const SPEC: Spec = Spec::sse("anthropic", "message_stop");
