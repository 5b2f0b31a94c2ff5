use std::fmt;

/// What was lost between the provider and the result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Integrity {
    /// How many payloads were not JSON objects, or had content with nowhere to go.
    pub dropped_chunks: u64,
    /// The first of them.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub first_dropped_sample: Option<DroppedSample>,
    /// How many calls cannot be run: their arguments are not JSON, or the finish reason announces a
    /// call that never came.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_zero"))]
    pub broken_calls: u64,
    /// How many events were of a type that the dialect does not know. The result is whole all the same.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_zero"))]
    pub unknown_events: u64,
    /// Where and why the stream stopped short.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub truncation: Option<Truncation>,
    /// The stream is complete but lacks its last marker, so its usage may have been cut off.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub end_marker_missing: bool,
    /// The text has harmony markup that could not be parsed, and is kept as it came.
    pub harmony_unparsed: bool,
    /// Why markup was left in the text.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub harmony_note: Option<String>,
    /// The family of other markup that the text held, such as `hermes`. It was taken out of the text
    /// only if that was asked for.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub markup: Option<String>,
    /// Such markup was to be parsed but could not be, and is kept as it came.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub markup_unparsed: bool,
    /// Why such markup was left in the text.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub markup_note: Option<String>,
}

#[cfg(feature = "serde")]
fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// A payload that was dropped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct DroppedSample {
    /// Why, for a person.
    pub reason: String,
    /// Where its frame starts in the stream.
    pub offset: u64,
    /// Its first 200 characters.
    pub sample: String,
}

/// Where and why a stream stopped short.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Truncation {
    /// Why, for a program.
    pub kind: TruncationKind,
    /// Why, for a person.
    pub reason: String,
    /// Where the bad frame starts in the stream, or else the stream's length.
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

/// The ways in which a stream stops short.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum TruncationKind {
    /// The bytes stop between frames, before the dialect's ending.
    #[default]
    NoEnding,
    /// The bytes stop inside a frame.
    Cut,
    /// The framing is damaged beyond recovery.
    Corrupt,
    /// A limit was passed.
    Limit,
    /// A second response starts, as when a gateway retries. The first is kept.
    Restarted,
    /// The stream lacks its start event, so its beginning was lost.
    NoStart,
}
