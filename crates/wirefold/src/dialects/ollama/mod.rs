//! Ollama's own chat and generate endpoints.

pub(super) mod read;
#[cfg(feature = "encode")]
mod write;

use super::{EndMarker, Spec};
use crate::frame::Transport;

pub(super) const SPEC: Spec = Spec {
    name: "ollama",
    transport: Transport::Lines,
    recognises: read::recognises,
    read: read::read,
    ending: "a line marked done",
    end_marker: EndMarker::None,
    harmony: true,
    #[cfg(feature = "encode")]
    layout: &write::LAYOUT,
};
