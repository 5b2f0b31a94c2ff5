//! Amazon Bedrock's `ConverseStream`.

pub(super) mod read;
#[cfg(feature = "encode")]
pub(super) mod write;

use super::{EndMarker, Spec};
use crate::frame::Transport;

pub(super) const SPEC: Spec = Spec {
    transport: Transport::EventStream,
    end_marker: EndMarker::Event,
    ..Spec::sse("bedrock-converse", "messageStop")
};
