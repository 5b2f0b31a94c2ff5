//! Decodes UTF-8 that arrives in chunks, which may end inside a character. Invalid bytes are either
//! an error or replaced.
//!
//! ```
//! use utf8_incremental::{LossyDecoder, StrictDecoder};
//!
//! // The crab's four bytes are spread over three chunks.
//! let chunks: [&[u8]; 3] = [b"crab \xF0", b"\x9F\xA6", b"\x80!"];
//!
//! let mut decoder = StrictDecoder::new();
//! let mut text = String::new();
//! for mut input in chunks {
//!     while let Some(piece) = decoder.next(&mut input)? {
//!         text += piece;
//!     }
//! }
//! decoder.finish()?;
//! assert_eq!(text, "crab 🦀!");
//!
//! let mut decoder = LossyDecoder::new();
//! let mut text = String::new();
//! let mut input = &b"a\xFFb\xF0\x9F"[..];
//! while let Some(piece) = decoder.next(&mut input) {
//!     text += piece;
//! }
//! text.extend(decoder.finish());
//! assert_eq!(text, "a\u{FFFD}b\u{FFFD}");
//! # Ok::<(), utf8_incremental::Error>(())
//! ```
//!
//! Pieces are never empty. Where one ends depends on the chunks, but the text that they add up to
//! does not. Only a character that spans chunks is copied.
//!
//! # Specification
//!
//! UTF-8 as in [RFC 3629], with no departures: [`StrictDecoder`] agrees with [`str::from_utf8`],
//! and [`LossyDecoder`] with [`String::from_utf8_lossy`]. A byte-order mark is a character like any
//! other, and is kept.
//!
//! # Errors and limits
//!
//! The strict decoder returns all the text before an error. The error is final, and later calls
//! return it again. There is no limit to set: a decoder holds back at most three bytes, and never
//! allocates.
//!
//! [RFC 3629]: https://www.rfc-editor.org/rfc/rfc3629

#![forbid(unsafe_code)]

mod error;
mod lossy;
mod splitter;
mod strict;

pub use error::{Error, ErrorKind};
pub use lossy::LossyDecoder;
pub use strict::StrictDecoder;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
