//! OpenAI's Chat Completions, and the many servers that imitate it.

pub(super) mod read;
#[cfg(feature = "encode")]
mod write;
#[cfg(feature = "encode")]
mod write_native;

use super::{EndMarker, Framing, Spec};

pub(super) const SPEC: Spec = Spec {
    name: "openai-chat",
    framing: Framing::Sse,
    recognises: read::recognises,
    read: read::read,
    ending: "[DONE] or a finish reason for each choice",
    end_marker: EndMarker::Done,
    harmony: true,
    #[cfg(feature = "encode")]
    writer: &write::WRITER,
};
