//! The WebAssembly half of the JavaScript package. The TypeScript in `js/` is its only caller.
//!
//! Chunks come in through the [inbox](inbox_address), and everything else crosses as JSON text.

#![cfg(feature = "module")]
#![forbid(unsafe_code)]

mod collapser;
mod encode;
mod filter;
mod head;
mod inbox;
mod json;
mod request;
mod rewrite;
mod watch;

pub use collapser::Collapser;
pub use encode::{error_event, to_message, to_native};
pub use filter::Filter;
pub use inbox::{inbox_address, inbox_memory, inbox_size};
pub use request::{Pending, refusal, run_on_request};
pub use rewrite::Rewrite;
pub use watch::Watch;
