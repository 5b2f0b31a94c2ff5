//! Cuts a result down, or fills it in, to match what a dialect can carry, and reports each change.

mod adapter;
mod blocks;
mod call_id;
mod failure;
mod response;
mod usage;

pub(crate) use self::adapter::{Adapter, TARGETS_OWN};
pub(super) use self::blocks::adapt_one;
pub(crate) use self::blocks::call_type;
pub(crate) use self::response::seed;
