//! One JSON document at a time, out of NDJSON, a streamed array or a run of documents.
//!
//! ```
//! // The first cut falls between a backslash and the quote that it escapes.
//! let chunks = [r#"[{"text": "a \"#, r#""]\" b"}, 4"#, "2, [tr"];
//!
//! let mut parser = json_frame::Parser::array();
//! let mut seen = Vec::new();
//! for chunk in chunks {
//!     let mut input = chunk.as_bytes();
//!     while let Some(document) = parser.next(&mut input)? {
//!         seen.push(document.bytes().to_vec());
//!     }
//! }
//! assert_eq!(seen, [&br#"{"text": "a \"]\" b"}"#[..], b"42"]);
//! assert_eq!(parser.finish().unwrap().bytes(), b"[tr");
//! # Ok::<(), json_frame::Error>(())
//! ```
//!
//! The result never depends on where the chunks were cut, and only a document that spans chunks
//! is copied.
//!
//! # Specification
//!
//! [`Parser::lines`] reads [NDJSON]. [`Parser::array`] and [`Parser::sequence`] find the values of
//! [RFC 8259]. All three find where documents end and leave validation to the JSON parser that
//! reads them, so a malformed document is returned like any other. They also tolerate a leading
//! byte-order mark, blank and indented lines, and missing or extra commas between elements.
//!
//! # Errors and limits
//!
//! A document may be 32 MiB long unless [`Parser::with_max_frame`] says otherwise: enough for an
//! inline image, and a bound on what a peer that never ends one can make the parser hold. Nesting
//! is only counted, so it needs no limit. Every [`Error`] is final, and later calls return it
//! again.
//!
//! [NDJSON]: https://github.com/ndjson/ndjson-spec
//! [RFC 8259]: https://www.rfc-editor.org/rfc/rfc8259

#![forbid(unsafe_code)]

mod document;
mod error;
mod parser;
mod scan;

pub use document::Document;
pub use error::{Error, ErrorKind};
pub use parser::Parser;
pub use wirefold_kit::tail::Leftover;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
