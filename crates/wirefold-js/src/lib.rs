//! The WebAssembly half of the JavaScript package. The TypeScript in `js/` is its only caller.
//!
//! Chunks come in through the [inbox](inbox_address), and everything else crosses as JSON text.

#![cfg(feature = "module")]
#![forbid(unsafe_code)]

mod collapser;
mod head;
mod inbox;
mod json;
mod rewrite;
mod watch;

pub use collapser::Collapser;
pub use inbox::{inbox_address, inbox_size};
pub use rewrite::Rewrite;
pub use watch::Watch;
