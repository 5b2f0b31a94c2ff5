//! OpenAI's Responses API.

pub(super) mod read;
mod read_item;
#[cfg(feature = "encode")]
mod write;
#[cfg(feature = "encode")]
mod write_item;

use super::{EndMarker, Framing, Spec};

pub(super) const SPEC: Spec = Spec {
    name: "openai-responses",
    framing: Framing::Sse,
    recognises: read::recognises,
    read: read::read,
    ending: "response.completed",
    end_marker: EndMarker::None,
    harmony: false,
    #[cfg(feature = "encode")]
    writer: &write::WRITER,
};
