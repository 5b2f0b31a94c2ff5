//! Version 2 of Cohere's chat.

pub(super) mod read;
#[cfg(feature = "encode")]
mod write;

use super::{EndMarker, Spec};
use crate::frame::Transport;

pub(super) const SPEC: Spec = Spec {
    name: "cohere",
    transport: Transport::Sse,
    recognises: read::recognises,
    read: read::read,
    ending: "message-end",
    end_marker: EndMarker::None,
    harmony: false,
    #[cfg(feature = "encode")]
    layout: &write::LAYOUT,
};
