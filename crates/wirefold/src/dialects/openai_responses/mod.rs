//! OpenAI's Responses API.

mod items;
mod op;
mod parts;
pub(super) mod read;
mod read_item;
#[cfg(feature = "encode")]
mod write;
#[cfg(feature = "encode")]
mod write_item;

pub(super) use self::items::Items;
pub(super) use self::op::ItemOp;
use super::{EndMarker, Spec};
use crate::frame::Transport;

pub(super) const SPEC: Spec = Spec {
    name: "openai-responses",
    transport: Transport::Sse,
    recognises: read::recognises,
    read: read::read,
    ending: "response.completed",
    end_marker: EndMarker::None,
    harmony: false,
    #[cfg(feature = "encode")]
    layout: &write::LAYOUT,
};
