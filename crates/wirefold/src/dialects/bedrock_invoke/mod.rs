//! Amazon Bedrock's `InvokeModelWithResponseStream`, which wraps each model family's own events.

pub(super) mod read;
mod unwrap;
#[cfg(feature = "encode")]
pub(super) mod write;

pub(crate) use self::unwrap::{unwrap, unwrap_known};
use super::Spec;
use crate::frame::Transport;

pub(super) const SPEC: Spec = Spec {
    transport: Transport::WrappedEventStream,
    ..Spec::sse("bedrock-invoke", "its model family's last event")
};
