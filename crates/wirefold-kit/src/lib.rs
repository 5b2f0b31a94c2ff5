//! The small parts that wirefold's crates share.
//!
//! **Internal to `wirefold`: any release may change this API.**
#![forbid(unsafe_code)]

mod error;
mod named;
pub mod tail;

pub use error::excerpt;
