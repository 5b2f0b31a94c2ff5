//! OpenAI's Responses API.

mod items;
mod op;
mod order;
mod parts;
pub(super) mod read;
mod read_item;
mod roster;
mod sequence;
#[cfg(feature = "encode")]
pub(super) mod write;
#[cfg(feature = "encode")]
mod write_item;
#[cfg(feature = "encode")]
mod write_stream;

pub(super) use self::items::Items;
pub(super) use self::op::{ItemOp, Occasion};
use super::Spec;

pub(super) const SPEC: Spec = Spec::sse("openai-responses", "response.completed");
