//! Google's Interactions API.

pub(super) mod read;
#[cfg(feature = "encode")]
mod write;

use super::{EndMarker, Framing, Spec};

pub(super) const SPEC: Spec = Spec {
    name: "gemini-interactions",
    framing: Framing::Sse,
    recognises: read::recognises,
    read: read::read,
    ending: "interaction.completed",
    end_marker: EndMarker::None,
    harmony: false,
    #[cfg(feature = "encode")]
    writer: &write::WRITER,
};
