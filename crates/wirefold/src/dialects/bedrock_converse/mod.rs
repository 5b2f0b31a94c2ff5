//! Amazon Bedrock's `ConverseStream`.

pub(super) mod read;

use super::{EndMarker, Framing, Spec};

pub(super) const SPEC: Spec = Spec {
    name: "bedrock-converse",
    framing: Framing::EventStream,
    recognises: read::recognises,
    read: read::read,
    ending: "messageStop",
    end_marker: EndMarker::Event,
    harmony: false,
};
