//! Anthropic's Messages API.

pub(super) mod read;
#[cfg(feature = "encode")]
pub(super) mod write;

use super::{EndMarker, Spec};
use crate::frame::Transport;

pub(super) const SPEC: Spec = Spec {
    name: "anthropic",
    transport: Transport::Sse,
    recognises: read::recognises,
    read: read::read,
    ending: "message_stop",
    end_marker: EndMarker::None,
    harmony: false,
    #[cfg(feature = "encode")]
    layout: &write::LAYOUT,
};
