//! Amazon Bedrock's `ConverseStream`.

pub(super) mod read;
#[cfg(feature = "encode")]
pub(super) mod write;

use super::{EndMarker, Spec};
use crate::frame::Transport;

pub(super) const SPEC: Spec = Spec {
    name: "bedrock-converse",
    transport: Transport::EventStream,
    recognises: read::recognises,
    read: read::read,
    ending: "messageStop",
    end_marker: EndMarker::Event,
    harmony: false,
    #[cfg(feature = "encode")]
    layout: &write::LAYOUT,
};
