//! What the dialects' writers share.
//!
//! A result is first *adapted* to the dialect: cut down or filled in to match what its [`Layout`]
//! says it can carry. All that is lost or made up is reported in that step, so the dialect's
//! [`Writer`] only has to write what is left. It does that both for a finished result and, driven
//! by [`Live`], for deltas.

mod adapt;
mod adapted;
mod encoded;
mod frames;
mod json;
mod layout;
mod live;
mod report;
mod template;
mod token;
mod writer;

pub(crate) use self::adapt::{Adapter, TARGETS_OWN, call_type, seed};
pub(crate) use self::adapted::{Adapted, Failure, brief};
pub use self::encoded::Encoded;
pub(crate) use self::frames::Frames;
pub(crate) use self::json::{Object, Text, ToJson, embed, is_json, member, object, string};
pub(crate) use self::layout::{
    ANY, Citations, ErrorLayout, Form, IdRule, Layout, Need, Slot, UsageLayout, Wording,
};
pub(crate) use self::live::Live;
pub(crate) use self::report::Reports;
pub use self::report::{Report, ReportKind};
pub(crate) use self::template::{Hole, Template};
pub(crate) use self::writer::{Spot, Writer, citations, streamed, write_all};
