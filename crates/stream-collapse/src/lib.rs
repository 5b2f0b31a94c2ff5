//! Folds the deltas of a streamed LLM response into its message and an integrity report.
//!
//! This crate knows no provider. A decoder, such as `wirefold`'s, turns bytes into [`Delta`]s, and
//! a [`Fold`] turns those into a [`Response`].
//!
//! ```
//! use stream_collapse::{Delta, Field, Fold, Kind, Outcome, Stop};
//!
//! let mut fold = Fold::new();
//! let (choice, block) = (0, 0);
//! fold.push(Delta::Start { choice, block, kind: Kind::ToolCall, id: None, name: Some("add") });
//! for text in [r#"{"a"#, r#"":1"#, "2}"] {
//!     fold.push(Delta::Append { choice, block, field: Field::Arguments, text });
//! }
//! fold.push(Delta::Finish { choice, reason: "STOP", stop: Stop::End });
//!
//! let response = fold.finish();
//! assert_eq!(response.tool_calls().next().unwrap().arguments, r#"{"a":12}"#);
//! assert_eq!(response.choices[0].stop, Some(Stop::ToolCalls));
//! assert_eq!(response.outcome(), Outcome::Complete);
//! ```
//!
//! Folding cannot fail, and a fold holds no more than it is given: limits are the decoder's job.

#![forbid(unsafe_code)]

mod block;
mod delta;

mod error;
mod fields;
mod fold;
mod integrity;
mod json;
#[doc(hidden)]
pub mod message;
mod owned;
mod response;
#[cfg(feature = "serde")]
mod serialize;
#[cfg(feature = "serde")]
mod serialize_delta;
mod usage;
#[cfg(feature = "serde")]
mod verbatim;

pub use block::{Block, Content, Kind, ToolCall};
pub use delta::{Attachment, Delta, Field, Metadata, Scope};
pub use error::{ErrorClass, ProviderError};
pub use fields::Fields;
pub use fold::Fold;
pub use integrity::{DroppedSample, Integrity, Truncation, TruncationKind};
pub use json::Json;
pub use owned::OwnedDelta;
pub use response::{Choice, Outcome, Response, Stop};
pub use usage::Usage;
