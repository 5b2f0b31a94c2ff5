//! The rules of the format, a row for each.

mod calls;
mod live;
mod prose;
mod python;
mod rows;
#[path = "../support/mod.rs"]
mod support;
mod values;
