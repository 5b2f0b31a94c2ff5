//! Checks and repairs the media in an LLM request, and translates it for another provider.
//!
//! ```
//! use wirefold_request::{FindingKind, Limits, Options, Provider};
//!
//! // A GIF that is labelled as a PNG, with a line break in the middle of a group of digits.
//! let request = br#"{"messages": [{"role": "user", "content": [{"type": "image", "source":
//!     {"type": "base64", "media_type": "image/png", "data": "R0lGOD\nlhAwACAAAAACw="}}]}]}"#;
//! let limits = Limits::new(Provider::OpenAi);
//!
//! let findings = wirefold_request::check(request, &limits)?;
//! assert_eq!(findings[0].kind, FindingKind::InvalidBase64);
//! assert_eq!(findings[0].path, "/messages/0/content/0");
//! assert!(wirefold_request::translate(request, &limits).is_err());
//!
//! let options = Options::new(limits).with_repair(true);
//! let translation = wirefold_request::translate_with(request, &options)?;
//! assert!(translation.request.contains("data:image/gif;base64,R0lGODlhAwACAAAAACw="));
//! assert_eq!(translation.reports.len(), 2);
//! # Ok::<(), wirefold_request::Error>(())
//! ```
//!
//! A request is JSON (RFC 8259) in UTF-8, in the format of Anthropic Messages, OpenAI Chat
//! Completions, OpenAI Responses, Gemini or Bedrock Converse. Any provider's [`Limits`] can be
//! applied to any format. Paths are JSON Pointers (RFC 6901) into the input. wirefold's
//! `docs/requests.md` has every rule.
//!
//! # What is tolerated and what is left out
//!
//! - Half of a surrogate pair passes through as written, and of two equal keys the last counts.
//! - Only media is checked, and only its header: no URL is fetched and no page is counted.
//!
//! # Errors and limits
//!
//! A request that cannot be read gives an [`Error`]; it never passes unchecked. Nothing is kept
//! between calls. The JSON may be up to 4 GiB long, have [two million
//! values](Limits::with_max_values), and nest 128 deep, which is enough for 32 tool results inside
//! each other. Time is linear in its size. A check does not copy the request, and takes 40 bytes of
//! memory for each value. A translation adds its output, and about 200 bytes for each block.

mod base64;
mod block;
mod check;
mod choice;
mod client;
mod document;
mod edit;
mod envelope;
mod error;
mod finding;
mod limits;
mod lookup;
mod options;
mod payload;
mod rejection;
mod repair;
mod report;
mod request;
mod rules;
mod target;
mod text;
mod translate;
mod walk;

pub use check::check;
pub use client::{Client, UnknownClient};
pub use envelope::{Sealed, SealedKind, seal};
pub use error::{Error, ErrorKind};
pub use finding::{Finding, FindingKind};
pub use limits::{Limits, Provider, UnknownProvider};
pub use media_sniff::MediaType;
pub use options::Options;
pub use repair::{Repaired, repair, repair_with};
pub use report::Report;
pub use target::{Target, UnknownTarget};
pub use translate::{
    Asked, ToolKind, ToolName, Translation, translate, translate_from, translate_with,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
