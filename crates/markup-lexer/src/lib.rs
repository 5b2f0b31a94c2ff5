//! Push-based parser for the reasoning and tool-call markup of open language models.
//!
//! Some servers pass a model's turn through unparsed, so tags such as `<think>` and `<tool_call>`
//! land in the text. A [`Parser`] turns that text into reasoning, prose and tool calls as it
//! arrives, with no tokenizer or vocabulary:
//!
//! ```
//! use markup_lexer::{Ending, Event, Options, Parser};
//!
//! let deltas = ["<thi", "nk>Ask.</think>One mo", "ment.\n[TOOL_", "CALLS]clock[ARGS]{}"];
//! let (mut reasoning, mut text, mut calls) = (String::new(), String::new(), Vec::new());
//! let mut forward = |event: Event<'_>| match event {
//!     Event::Reasoning(piece) => reasoning.push_str(piece),
//!     Event::Text(piece) => text.push_str(piece),
//!     Event::Call { name, .. } => calls.push(name.to_owned()),
//!     _ => {}
//! };
//!
//! let mut parser = Parser::new(Options::new());
//! for mut delta in deltas {
//!     while let Some(event) = parser.next(&mut delta)? {
//!         forward(event);
//!     }
//! }
//! parser.finish(Ending::Complete)?.events().for_each(forward);
//!
//! assert_eq!(reasoning, "Ask.");
//! assert_eq!(text, "One moment.");
//! assert_eq!(calls, ["clock"]);
//! # Ok::<(), markup_lexer::Error>(())
//! ```
//!
//! For a text that has all arrived, there are [`has_markup`] and [`parse`].
//!
//! # Format
//!
//! A *turn* is the text of one assistant message: reasoning, then *prose* (the answer for the
//! user), then tool calls in the syntax of one [`Family`]. Each part is optional. The families have
//! no specification but their models' chat templates. This crate sees text, not token ids, so it
//! has rules of its own to tell a real tag from one that the model only mentions:
//!
//! - No tag counts inside Markdown code, fenced or inline.
//! - An opening reasoning tag counts only at the start of the text.
//! - A closing reasoning tag with no opening one turns everything before it into reasoning, since
//!   many templates put the opening tag in the prompt. This does not apply if the tag follows a
//!   space or stands between quotes.
//! - A tag that is also common in prose opens a call only if what follows looks like a call.
//! - Nothing but calls may follow a call.
//!
//! A model can still be made to quote a call that passes these rules. [`Tools`] restricts calls to
//! those that the request declared.
//!
//! # Errors and limits
//!
//! A turn is parsed completely or not at all. Events are provisional until [`Parser::finish`]
//! succeeds, and calls come only then. After an [`Error`], treat the text as plain text.
//!
//! Time is linear in the text, however it is cut. Arguments may nest 128 deep. A parser holds back
//! at most 32 MiB; see [`Parser::with_limit`].

#![forbid(unsafe_code)]

mod call;
mod calls;
mod code;
mod cursor;
mod error;
mod event;
mod family;
mod options;
mod outlet;
mod parser;
mod pattern;
mod scanner;
mod schema;
mod sieve;
mod spellings;
mod syntax;
mod tags;
mod tools;
mod whole;

pub use call::Call;
#[doc(hidden)]
pub use code::Code;
pub use error::{Error, ErrorKind};
pub use event::{Event, Remainder};
pub use family::Family;
pub use options::{Ending, Options};
pub use parser::Parser;
pub use sieve::has_markup;
pub use tools::{Tools, ToolsError};
pub use whole::{Turn, parse};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
