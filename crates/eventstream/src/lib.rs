//! Push-based, zero-copy reader and writer of AWS EventStream messages, the binary framing of
//! `application/vnd.amazon.eventstream` that Bedrock, Transcribe and S3 Select stream in.
//!
//! ```
//! use eventstream::{Header, Parser, Value, write_message};
//!
//! let mut stream = Vec::new();
//! write_message(&mut stream, [Header::new(":event-type", Value::String("chunk"))], b"hello")?;
//!
//! let mut parser = Parser::new();
//! let mut payloads = Vec::new();
//! // Five bytes at a time cuts the prelude, a header and the checksum.
//! for mut input in stream.chunks(5) {
//!     while let Some(message) = parser.next(&mut input)? {
//!         assert_eq!(message.header(":event-type"), Some(Value::String("chunk")));
//!         payloads.push(message.payload().to_vec());
//!     }
//! }
//! assert_eq!(payloads, [b"hello"]);
//! assert!(parser.finish().is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A message is returned only once both of its CRCs and all of its headers are valid. The result
//! never depends on where the chunks were cut, and only a message that spans chunks is copied.
//!
//! # Specification
//!
//! This is the [Amazon Event Stream] message format, with all ten header types. The reader
//! tolerates empty and repeated header names, and values of up to 65,535 bytes. What headers such
//! as `:message-type` mean, and the signing of messages, are left to the caller.
//!
//! # Errors and limits
//!
//! A message may be 32 MiB long unless [`Parser::with_max_frame`] says otherwise: enough for an
//! inline image, and a bound on what a peer can make the parser hold. Its length is checked from
//! the *prelude*, its first twelve bytes, and memory is reserved only as bytes arrive. The format
//! has no marker to find the next message by, so every [`Error`] is final, and later calls return
//! it again.
//!
//! [Amazon Event Stream]: https://smithy.io/2.0/aws/amazon-eventstream.html

#![forbid(unsafe_code)]

mod error;
mod header;
mod message;
mod parser;
mod prelude;
mod verify;
mod write;

pub use error::{Error, ErrorKind};
pub use header::{Header, Value};
pub use message::Message;
pub use parser::Parser;
pub use prelude::is_prelude;
pub use wirefold_kit::tail::Leftover;
pub use write::{WriteError, write_message};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
