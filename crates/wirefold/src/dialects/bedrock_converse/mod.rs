//! Amazon Bedrock's `ConverseStream`.

pub(super) mod read;
#[cfg(feature = "encode")]
pub(super) mod write;

use super::{EndMarker, Framing, Spec};

pub(super) const SPEC: Spec = Spec {
    name: "bedrock-converse",
    framing: Framing::EventStream,
    recognises: read::recognises,
    read: read::read,
    ending: "messageStop",
    end_marker: EndMarker::Event,
    harmony: false,
    #[cfg(feature = "encode")]
    writer: &write::WRITER,
};
