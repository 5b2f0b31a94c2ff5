//! Ollama's own chat and generate endpoints.

pub(super) mod read;
#[cfg(feature = "encode")]
pub(super) mod write;

use super::Spec;
use crate::frame::Transport;

pub(super) const SPEC: Spec = Spec {
    transport: Transport::Lines,
    harmony: true,
    ..Spec::sse("ollama", "a line marked done")
};
