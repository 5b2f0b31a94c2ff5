//! Ollama's own chat and generate endpoints.

pub(super) mod read;
#[cfg(feature = "encode")]
mod write;

use super::{EndMarker, Framing, Spec};

pub(super) const SPEC: Spec = Spec {
    name: "ollama",
    framing: Framing::Lines,
    recognises: read::recognises,
    read: read::read,
    ending: "a line marked done",
    end_marker: EndMarker::None,
    harmony: true,
    #[cfg(feature = "encode")]
    writer: &write::WRITER,
};
