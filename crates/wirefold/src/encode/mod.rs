//! What the dialects' writers share.
//!
//! A result is first fitted to the dialect, as its [`Layout`] describes it. All that is lost or
//! made up is reported there, so the dialect's own code only has to spell out what is left.
//! Its [`Writer`] does that both for a finished result and, driven by [`Live`], for deltas.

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
pub(crate) use self::usage::UsageLayout;
pub(crate) use self::writer::{Spot, Writer, brief, citations, streamed, write_all};
