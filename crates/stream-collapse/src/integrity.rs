use std::fmt;

/// Everything that is missing from a response, or could not be understood.
/// [`Response::is_whole`](crate::Response::is_whole) sums it up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Integrity {
    /// How many payloads (the JSON in one event or line) were skipped. Either they were not JSON
    /// objects, or their content could not be placed, such as arguments for a call that never
    /// started.
    pub dropped_chunks: u64,
    /// The first payload that was skipped, and why.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub first_dropped_sample: Option<DroppedSample>,
    /// How many tool calls cannot be run: their arguments are not a JSON object, they were cut off,
    /// or the finish reason announces a call that never came.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_zero"))]
    pub broken_calls: u64,
    /// How many events were of a type that this release does not know. They do not stop the
    /// response from being [whole](crate::Response::is_whole).
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_zero"))]
    pub unknown_events: u64,
    /// Where and why the stream ended early, if it did.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub truncation: Option<Truncation>,
    /// The message is complete, but the marker that closes the stream, such as `[DONE]`, never
    /// came. Usage is sent just before that marker, so it may be missing.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub end_marker_missing: bool,
    /// The text has control tokens of a gpt-oss model ("harmony") that could not be parsed, so it
    /// is kept as it came.
    pub harmony_unparsed: bool,
    /// Why harmony tokens were left in the text.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub harmony_note: Option<String>,
    /// The kind of markup, other than harmony, that an open model wrote in the text, such as
    /// `hermes` for `<tool_call>` tags. It is set even if the decoder was not asked to parse
    /// markup, in which case the text still has the tags.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub markup: Option<String>,
    /// Parsing of that [`markup`](Self::markup) was asked for and failed, so the text is kept as it
    /// came.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub markup_unparsed: bool,
    /// Why that [`markup`](Self::markup) was left in the text.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub markup_note: Option<String>,
}

#[cfg(feature = "serde")]
fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// The start of a payload that was [skipped](Integrity::dropped_chunks), and the reason.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct DroppedSample {
    /// Why, in words.
    pub reason: String,
    /// The byte offset of its frame in the stream.
    pub offset: u64,
    /// The payload's first 200 characters.
    pub sample: String,
}

/// Where and why a stream ended early, or could not be read any further.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Truncation {
    /// Why, as a value to match on.
    pub kind: TruncationKind,
    /// Why, in words.
    pub reason: String,
    /// The byte offset of the frame at fault or, if there is none, the length of the stream.
    pub offset: u64,
}

impl Truncation {
    /// A truncation at `offset`.
    pub fn new(kind: TruncationKind, reason: impl Into<String>, offset: u64) -> Self {
        Self { kind, reason: reason.into(), offset }
    }
}

impl fmt::Display for Truncation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (at byte {})", self.reason, self.offset)
    }
}

/// The causes of a [`Truncation`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum TruncationKind {
    /// The bytes stop between two frames, before the event that should end the response.
    #[default]
    NoEnding,
    /// The bytes stop inside a frame (an event, a line or a binary message).
    Cut,
    /// The bytes cannot be split into frames any more, as after a wrong checksum.
    Corrupt,
    /// One of the decoder's limits was exceeded.
    Limit,
    /// A second response starts, as when a gateway retries. The first is kept.
    Restarted,
    /// The stream lacks its start event, so its beginning was lost.
    NoStart,
    /// Events were lost, repeated or swapped, as the numbers of their blocks show. All the content
    /// that came is kept.
    OutOfOrder,
    /// The body is one complete JSON document in no known dialect. This kind has an
    /// [outcome](crate::Outcome::Unrecognised) of its own.
    Unrecognised,
}
