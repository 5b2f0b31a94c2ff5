//! OpenAI's Chat Completions, and the many servers that imitate it.

mod calls;
pub(super) mod read;
#[cfg(feature = "encode")]
mod write;
#[cfg(feature = "encode")]
mod write_native;

pub(super) use self::calls::{CallPiece, Calls};
use super::{EndMarker, Spec};
use crate::frame::Transport;

pub(super) const SPEC: Spec = Spec {
    name: "openai-chat",
    transport: Transport::Sse,
    recognises: read::recognises,
    read: read::read,
    ending: "[DONE] or a finish reason for each choice",
    end_marker: EndMarker::Done,
    harmony: true,
    #[cfg(feature = "encode")]
    layout: &write::LAYOUT,
};
