//! What the Python and JavaScript packages share. It is tested through them.

#![forbid(unsafe_code)]

mod deltas;
mod feed;
mod options;
mod report;
mod rewrite;
mod watch;

pub use deltas::DeltaList;
pub use options::{Options, Writing};
pub use report::reports;
pub use rewrite::Rewrite;
pub use watch::{Watch, end_name};
