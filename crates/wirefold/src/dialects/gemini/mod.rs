//! Google's `streamGenerateContent`.

mod arguments;
mod calls;
pub(super) mod read;
#[cfg(feature = "encode")]
mod write;

pub(super) use self::calls::{CallOp, Calls};
use super::{EndMarker, Spec};
use crate::frame::Transport;

pub(super) const SPEC: Spec = Spec {
    name: "gemini",
    transport: Transport::Sse,
    recognises: read::recognises,
    read: read::read,
    ending: "a finishReason for each candidate",
    end_marker: EndMarker::None,
    harmony: false,
    #[cfg(feature = "encode")]
    layout: &write::LAYOUT,
};
