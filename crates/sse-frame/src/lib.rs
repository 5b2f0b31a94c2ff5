//! Push-based, zero-copy reader and writer of server-sent events.
//!
//! ```
//! // The cuts fall inside a field name and between a CR and its LF.
//! let chunks = ["event: greeting\r\nda", "ta: hello\r", "\ndata: world\r\n\r\ndata: cut o"];
//!
//! let mut parser = sse_frame::Parser::new();
//! let mut seen = Vec::new();
//! for chunk in chunks {
//!     let mut input = chunk.as_bytes();
//!     while let Some(event) = parser.next(&mut input)? {
//!         seen.push(format!("{}: {}", event.name_str(), event.data_str()));
//!     }
//! }
//! assert_eq!(seen, ["greeting: hello\nworld"]);
//! assert_eq!(parser.finish().unwrap().bytes(), b"data: cut o");
//! # Ok::<(), sse_frame::Error>(())
//! ```
//!
//! [`Parser::next`] gives the events that a browser would dispatch. [`Parser::next_frame`] also
//! shows what a browser throws away: comments, blocks with no data, and lines that are no field.
//! Neither depends on where the chunks were cut. Bytes are copied only when a frame spans chunks,
//! when several `data` lines are joined, and to remember an `id`.
//!
//! # Specification
//!
//! This is the event stream format of the [WHATWG HTML standard][spec], with two departures:
//!
//! - Values are returned as bytes. The `_str` methods decode them as the standard does.
//! - A `retry` field takes effect when its block ends, not when its line does.
//!
//! # Errors and limits
//!
//! Any bytes are a valid event stream, so the only error is a frame over the limit, which is
//! 32 MiB unless [`Parser::with_max_frame`] says otherwise: enough for an inline image, and a bound
//! on what a peer that never sends a blank line can make the parser hold. The error is final, and
//! every later call returns it again.
//!
//! [spec]: https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation

#![forbid(unsafe_code)]

mod breaks;
mod error;
mod event;
mod frame;
mod line;
mod parser;
mod scan;
mod write;

pub use error::{Error, ErrorKind};
pub use event::Event;
pub use frame::{Frame, Leftover};
pub use parser::Parser;
pub use write::{WriteError, write_comment, write_event};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
