//! Turns any LLM provider's streamed response back into its message. It does not matter where the
//! network cuts the bytes, and if anything is missing the result says so.
//!
//! ```
//! use wirefold::{Collapser, Delta, Dialect, Field};
//!
//! // The network cuts an event, and a character, in two.
//! let chunks: [&[u8]; 2] = [
//!     b"data: {\"choices\":[{\"delta\":{\"content\":\"Troms\xc3",
//!     b"\xb8\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n",
//! ];
//! let mut collapser = Collapser::new(Dialect::OpenAiChat); // or Collapser::detect()
//! for chunk in chunks {
//!     collapser.push_with(chunk, |delta| {
//!         if let Delta::Append { field: Field::Text, text, .. } = delta {
//!             print!("{text}");
//!         }
//!     });
//! }
//! let result = collapser.finish().into_whole()?;
//! assert_eq!(result.text(), "Tromsø");
//! # Ok::<(), wirefold::NotWhole>(())
//! ```
//!
//! Start with [`Collapser`], and read its result as a [`Response`]. A [`Decoder`] gives only the
//! live [`Delta`]s. The [`Builder`] sets options and limits; the limits are on by default.
//!
//! # Terms
//!
//! - A *[dialect](Dialect)* is one API's streaming format, such as `openai-chat` or `anthropic`.
//! - A *chunk* is the bytes that one read from the network gives. It may end anywhere.
//! - A *frame* is one unit of a stream: a server-sent event (SSE), a JSON document or an AWS
//!   EventStream message. Its *payload* is the JSON in it.
//! - A *[delta](Delta)* is one change to the message, in a form that is the same for all dialects.
//! - To *collapse* a stream is to add up its deltas into a [result](Collapsed). That has one or
//!   more *[choices](Choice)*, each a list of *[blocks](Block)* such as text or a tool call.
//! - A result is *[whole](Response::is_whole)* if nothing is missing from it or broken.
//! - *Markup* is reasoning or tool calls that an open model wrote as tags, and that the server left
//!   in the text. *Harmony* is the markup of gpt-oss models.
//!
//! # Features
//!
//! - `encode` (default): `Transcoder` writes a stream in another dialect while it arrives. `Encoder`
//!   writes a result as a stream, or as the body that the provider would have returned without
//!   streaming.
//! - `http`: `Tap` collapses an `http_body::Body` or a `Stream` of bytes as it passes through, and a
//!   `Transcoder` can wrap one.
//! - `decompress`: both of those read gzip, deflate, Brotli and zstd bodies.
//! - `serde`: [`Collapsed`] to and from JSON, with `serde_json`.

#![forbid(unsafe_code)]

mod apply;
#[cfg(any(feature = "encode", feature = "http"))]
mod body;
mod builder;
mod calls;
mod collapsed;
mod collapser;
mod decode;
mod decoder;
mod dialects;
#[cfg(feature = "encode")]
mod encode;
#[cfg(feature = "encode")]
mod encoder;
mod frame;
mod head;
mod limits;
mod markup;
#[cfg(feature = "serde")]
mod serialize;
mod sink;
#[cfg(feature = "http")]
mod tap;
#[cfg(feature = "encode")]
mod transcode;

#[cfg(any(feature = "encode", feature = "http"))]
pub use body::BodyEnd;
pub use builder::Builder;
pub use collapsed::{Collapsed, NotWhole};
pub use collapser::{Collapser, collapse};
pub use decoder::Decoder;
pub use dialects::{Dialect, UnknownDialect};
#[cfg(feature = "encode")]
pub use encode::{Encoded, Report, ReportKind};
#[cfg(feature = "encode")]
pub use encoder::Encoder;
pub use markup_lexer::{Tools, ToolsError};
/// Reads and writes server-sent events, with no knowledge of any provider.
#[doc(inline)]
pub use sse_frame;
pub use stream_collapse::{
    Attachment, Block, Choice, Content, Delta, DroppedSample, ErrorClass, Field, Fields, Fold,
    Integrity, Json, Kind, Metadata, Outcome, OwnedDelta, ProviderError, Response, Scope, Stop,
    ToolCall, Truncation, TruncationKind, Usage,
};
#[cfg(feature = "http")]
pub use tap::{Observation, Tap, Tapped, Watch};
#[cfg(all(feature = "encode", feature = "http"))]
pub use transcode::Transcoding;
#[cfg(feature = "encode")]
pub use transcode::{Onward, StreamEncoder, Transcoded, Transcoder};

/// For the `wirefold` command, `wirefold-tape` and the tests. Any release may change it.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "decompress")]
    pub use crate::body::Decompressor;
    pub use crate::decode::shared_bytes;
    pub use crate::frame::{Frame, Framing};
    pub use crate::sink::Sink;
    #[cfg(feature = "encode")]
    pub use crate::transcode::{Relay, Reply};
}
