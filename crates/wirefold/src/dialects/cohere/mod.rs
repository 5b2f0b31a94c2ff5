//! Version 2 of Cohere's chat.

pub(super) mod read;
#[cfg(feature = "encode")]
mod write;

use super::{EndMarker, Framing, Spec};

pub(super) const SPEC: Spec = Spec {
    name: "cohere",
    framing: Framing::Sse,
    recognises: read::recognises,
    read: read::read,
    ending: "message-end",
    end_marker: EndMarker::None,
    harmony: false,
    #[cfg(feature = "encode")]
    writer: &write::WRITER,
};
