//! What the dialects' writers share.
//!
//! A result is first *fitted* to the dialect: cut down or filled in to match what its [`Layout`]
//! says it can carry. All that is lost or made up is reported in that step, so the dialect's
//! [`Writer`] only has to write what is left. It does that both for a finished result and, driven
//! by [`Live`], for deltas.

mod blocks;
mod call_id;
mod encoded;
mod failure;
mod fit;
mod frames;
mod json;
mod layout;
mod live;
mod report;
mod template;
mod token;
mod usage;
mod writer;

pub(crate) use self::blocks::call_type;
pub use self::encoded::Encoded;
pub(crate) use self::failure::{ErrorLayout, Failure, Wording};
pub(crate) use self::fit::{Fitted, Fitter, seed};
pub(crate) use self::frames::Frames;
pub(crate) use self::json::{Object, Text, ToJson, embed, is_json, member, object, string};
pub(crate) use self::layout::{ANY, Citations, Form, Layout, Need, Slot};
pub(crate) use self::live::Live;
pub(crate) use self::report::Reports;
pub use self::report::{Report, ReportKind};
pub(crate) use self::template::{Hole, Template};
pub(crate) use self::token::has_byte;
pub(crate) use self::usage::UsageLayout;
pub(crate) use self::writer::{Spot, Writer, brief, citations, streamed, write_all};
