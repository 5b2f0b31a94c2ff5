//! Google's Interactions API.

pub(super) mod read;
#[cfg(feature = "encode")]
mod write;

use super::{EndMarker, Spec};
use crate::frame::Transport;

pub(super) const SPEC: Spec = Spec {
    name: "gemini-interactions",
    transport: Transport::Sse,
    recognises: read::recognises,
    read: read::read,
    ending: "interaction.completed",
    end_marker: EndMarker::None,
    harmony: false,
    #[cfg(feature = "encode")]
    layout: &write::LAYOUT,
};
