//! Amazon Bedrock's `InvokeModelWithResponseStream`, which wraps each model family's own events.

pub(super) mod read;
mod unwrap;
#[cfg(feature = "encode")]
mod write;

pub(crate) use self::unwrap::{unwrap, unwrap_known};
use super::{EndMarker, Spec};
use crate::frame::Transport;

pub(super) const SPEC: Spec = Spec {
    name: "bedrock-invoke",
    transport: Transport::WrappedEventStream,
    recognises: read::recognises,
    read: read::read,
    ending: "its model family's last event",
    end_marker: EndMarker::None,
    harmony: false,
    #[cfg(feature = "encode")]
    layout: &write::LAYOUT,
};
