//! OpenAI's Chat Completions, and the many servers that imitate it.

mod calls;
pub(super) mod read;
mod read_message;
mod recap;
#[cfg(feature = "encode")]
pub(super) mod write;
#[cfg(feature = "encode")]
mod write_native;

pub(super) use self::calls::{CallPiece, Calls};
pub(super) use self::recap::Recap;
use super::{EndMarker, Spec};

pub(super) const SPEC: Spec = Spec {
    end_marker: EndMarker::Done,
    harmony: true,
    ..Spec::sse("openai-chat", "[DONE] or a finish reason for each choice")
};
