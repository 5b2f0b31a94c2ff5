//! Anthropic's Messages API.

pub(super) mod read;
#[cfg(feature = "encode")]
pub(super) mod write;

use super::{EndMarker, Spec};

pub(super) const SPEC: Spec =
    Spec { end_marker: EndMarker::Event, ..Spec::sse("anthropic", "message_stop") };
