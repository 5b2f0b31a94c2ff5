//! What the Python and JavaScript packages share. It is tested through them.

#![forbid(unsafe_code)]

mod deltas;
mod end;
mod exchange;
mod filter;
mod json;
mod options;
mod rewriter;
mod rules;

pub use deltas::DeltaList;
pub use end::{end_name, named_end};
pub use exchange::{Head, describe, exchange, own_refusal};
pub use filter::filter;
pub use json::from_json;
pub use options::{Options, Writing};
pub use rewriter::{Rewriter, Rewritten};
pub use rules::Rules;
