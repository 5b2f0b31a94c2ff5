//! OpenAI's Responses API.

pub(super) mod read;
mod read_item;

use super::{EndMarker, Framing, Spec};

pub(super) const SPEC: Spec = Spec {
    name: "openai-responses",
    framing: Framing::Sse,
    recognises: read::recognises,
    read: read::read,
    ending: "response.completed",
    end_marker: EndMarker::None,
    harmony: false,
};
