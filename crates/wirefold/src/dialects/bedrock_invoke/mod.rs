//! Amazon Bedrock's `InvokeModelWithResponseStream`, which wraps each model family's own events.

pub(super) mod read;
#[cfg(feature = "encode")]
mod write;

use super::{EndMarker, Framing, Spec};

pub(super) const SPEC: Spec = Spec {
    name: "bedrock-invoke",
    framing: Framing::WrappedEventStream,
    recognises: read::recognises,
    read: read::read,
    ending: "its model family's last event",
    end_marker: EndMarker::None,
    harmony: false,
    #[cfg(feature = "encode")]
    writer: &write::WRITER,
};
