//! Push-based parser for the harmony control tokens of gpt-oss models.
//!
//! Some servers pass a model's turn through unparsed, so its control tokens land in the text.
//! A [`Parser`] turns that text into reasoning, text and tool calls as it arrives, with no
//! tokenizer or vocabulary:
//!
//! ```
//! use harmony_lexer::{Ending, Event, Parser};
//!
//! let deltas = [
//!     "<|channel|>analysis<|mess",
//!     "age|>Simple sum.<",
//!     "|end|><|start|>assistant<|channel|>final<|message|>3 <",
//!     " 4",
//! ];
//! let (mut reasoning, mut text) = (String::new(), String::new());
//! let mut forward = |event: Event<'_>| match event {
//!     Event::Reasoning(piece) => reasoning.push_str(piece),
//!     Event::Text(piece) => text.push_str(piece),
//!     _ => {}
//! };
//!
//! let mut parser = Parser::new();
//! for mut delta in deltas {
//!     while let Some(event) = parser.next(&mut delta)? {
//!         forward(event);
//!     }
//! }
//! parser.finish(Ending::Complete)?.events().for_each(forward);
//!
//! assert_eq!(reasoning, "Simple sum.");
//! assert_eq!(text, "3 < 4");
//! # Ok::<(), harmony_lexer::Error>(())
//! ```
//!
//! For a text that has all arrived, there are [`has_markup`] and [`parse`]. The [`Lexer`] only
//! finds the control tokens.
//!
//! # Format
//!
//! This reads one assistant turn in [OpenAI's harmony format](https://github.com/openai/harmony):
//!
//! ```text
//! turn    = prose? message+
//! message = header <|message|> body (<|end|> | <|call|> | <|return|>)
//! header  = <|start|>assistant recipient? channel? | channel
//! channel = <|channel|> (analysis | commentary | final) recipient? content-type?
//! ```
//!
//! It departs from that format because it sees text, not token numbers, after a server has
//! handled it:
//!
//! - A *terminator* (`<|end|>`, `<|call|>` or `<|return|>`) ends a body only before `<|start|>`,
//!   `<|channel|>` or the end of the text, whitespace aside. Elsewhere the model is quoting it.
//! - Inside the strings of a call's JSON object every control token is data.
//! - The last terminator may be missing after text, or after a call's JSON object if the stream
//!   was [complete](Ending::Complete).
//! - Roles other than `assistant` are refused: this does not read prompts.
//!
//! # Errors and limits
//!
//! A turn is parsed completely or not at all. Events are provisional until [`Parser::finish`]
//! succeeds. After an [`Error`] the parser repeats it; treat the text as plain text.
//!
//! Time is linear in the text, however it is cut. A parser holds back at most 32 MiB of it; see
//! [`Parser::with_limit`].

#![forbid(unsafe_code)]

mod body;
mod error;
mod event;
mod header;
mod held;
mod lexer;
mod parser;
mod prose;
mod token;
mod trial;
mod turn;
mod whole;

pub use error::{Error, ErrorKind};
pub use event::{Event, Remainder};
pub use lexer::{Lexeme, Lexer};
pub use parser::{Ending, Parser};
pub use token::Token;
pub use whole::{Message, has_markup, parse};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
