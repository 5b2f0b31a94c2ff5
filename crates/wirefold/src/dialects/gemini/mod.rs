//! Google's `streamGenerateContent`.

pub(super) mod read;
#[cfg(feature = "encode")]
mod write;

use super::{EndMarker, Framing, Spec};

pub(super) const SPEC: Spec = Spec {
    name: "gemini",
    framing: Framing::Sse,
    recognises: read::recognises,
    read: read::read,
    ending: "a finishReason for each candidate",
    end_marker: EndMarker::None,
    harmony: false,
    #[cfg(feature = "encode")]
    writer: &write::WRITER,
};
