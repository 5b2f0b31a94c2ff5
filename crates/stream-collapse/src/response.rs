use std::borrow::Cow;
use std::fmt;

use crate::{Block, Content, Fields, Integrity, Json, ProviderError, ToolCall, Usage};

/// Everything that a stream carried, and what is known to be missing from it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Response {
    /// The first id that was not blank.
    pub id: Option<String>,
    /// The first model name that was not blank, or that of the model that took over from it.
    pub model: Option<String>,
    /// The choices, in index order.
    pub choices: Vec<Choice>,
    /// Token counts, if any were reported.
    pub usage: Option<Usage>,
    /// The first failure that the provider reported.
    pub error: Option<ProviderError>,
    /// What was lost on the way.
    pub integrity: Integrity,
    /// What came with the response and has no field of its own.
    pub extra: Fields,
}

impl Response {
    /// How the stream ended.
    pub fn outcome(&self) -> Outcome {
        match (&self.error, &self.integrity.truncation) {
            (Some(_), _) => Outcome::Error,
            (None, Some(_)) => Outcome::Truncated,
            (None, None) => Outcome::Complete,
        }
    }

    /// Whether it is complete, with nothing dropped, no call broken and no markup left unparsed.
    pub fn is_whole(&self) -> bool {
        self.outcome() == Outcome::Complete
            && self.integrity.dropped_chunks == 0
            && self.integrity.broken_calls == 0
            && !self.integrity.harmony_unparsed
            && !self.integrity.markup_unparsed
    }

    /// The choice with this index.
    pub fn choice(&self, index: u64) -> Option<&Choice> {
        self.choices.iter().find(|choice| choice.index == index)
    }

    /// The text blocks of choice 0, joined.
    pub fn text(&self) -> Cow<'_, str> {
        self.choice(0).map(Choice::text).unwrap_or_default()
    }

    /// The reasoning blocks of choice 0, joined.
    pub fn reasoning(&self) -> Cow<'_, str> {
        self.choice(0).map(Choice::reasoning).unwrap_or_default()
    }

    /// The calls of choice 0, in order.
    pub fn tool_calls(&self) -> impl Iterator<Item = ToolCall<'_>> {
        self.choice(0).into_iter().flat_map(Choice::tool_calls)
    }
}

/// One of the messages in a response. Most responses have one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Choice {
    /// The provider's index for it.
    pub index: u64,
    /// Its content, in order of first appearance.
    pub blocks: Vec<Block>,
    /// Why it ended, in the provider's own word.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub finish_reason: Option<String>,
    /// What that word means.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub stop: Option<Stop>,
    /// The provider's log probability entries, in order.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub logprobs: Vec<Json>,
    /// What came with the choice and has no field of its own.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Fields::is_empty"))]
    pub extra: Fields,
}

impl Choice {
    /// The text blocks, joined.
    pub fn text(&self) -> Cow<'_, str> {
        self.join(|content| if let Content::Text { text, .. } = content { text } else { "" })
    }

    /// The reasoning blocks, joined.
    pub fn reasoning(&self) -> Cow<'_, str> {
        self.join(|content| if let Content::Reasoning { text } = content { text } else { "" })
    }

    /// The calls, in order.
    pub fn tool_calls(&self) -> impl Iterator<Item = ToolCall<'_>> {
        self.blocks.iter().filter_map(Block::as_tool_call)
    }

    fn join(&self, pick: impl Fn(&Content) -> &str) -> Cow<'_, str> {
        let pieces = self.blocks.iter().map(|block| Cow::Borrowed(pick(&block.content)));
        pieces.fold(Cow::default(), |joined, piece| joined + piece)
    }
}

/// How a stream ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Outcome {
    /// With its dialect's ending.
    Complete,
    /// Early: see [`Integrity::truncation`].
    Truncated,
    /// With a failure from the provider: see [`Response::error`].
    Error,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Complete => "complete",
            Self::Truncated => "truncated",
            Self::Error => "error",
        })
    }
}

/// What a finish reason means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Stop {
    /// The model was done, or met a stop sequence.
    End,
    /// It ran out of tokens.
    Length,
    /// It waits for the results of its calls.
    ToolCalls,
    /// The provider cut it off or refused.
    Filtered,
    /// Anything else.
    Other,
}

impl Stop {
    /// A normal end with a call in hand is [`ToolCalls`](Self::ToolCalls), whatever it was called.
    #[must_use]
    pub fn given_calls(self, has_calls: bool) -> Self {
        if self == Self::End && has_calls { Self::ToolCalls } else { self }
    }
}
