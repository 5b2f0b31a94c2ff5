//! OpenAI's Chat Completions, and the many servers that imitate it.

mod calls;
pub(super) mod read;
#[cfg(feature = "encode")]
pub(super) mod write;
#[cfg(feature = "encode")]
mod write_native;

pub(super) use self::calls::{CallPiece, Calls};
use super::{EndMarker, Spec};

pub(super) const SPEC: Spec = Spec {
    end_marker: EndMarker::Done,
    harmony: true,
    ..Spec::sse("openai-chat", "[DONE] or a finish reason for each choice")
};
