//! Google's Interactions API.

pub(super) mod read;
mod recap;
#[cfg(feature = "encode")]
pub(super) mod write;

pub(super) use self::recap::{ListedStep, Unclaimed};
use super::Spec;

pub(super) const SPEC: Spec = Spec::sse("gemini-interactions", "interaction.completed");
