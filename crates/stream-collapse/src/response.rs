use std::borrow::Cow;

use crate::{
    Block, Content, Fields, Integrity, Json, ProviderError, ToolCall, TruncationKind, Usage,
};

/// Everything that a stream carried, and what is known to be missing from it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Response {
    /// The response's id. If the stream gave several, this is the first that was not blank.
    pub id: Option<String>,
    /// The model's name: the first that was not blank or, if the provider switched models midway,
    /// the one that it switched to.
    pub model: Option<String>,
    /// The choices, in index order.
    pub choices: Vec<Choice>,
    /// Token counts, if any were reported.
    pub usage: Option<Usage>,
    /// The first failure that the provider reported.
    pub error: Option<ProviderError>,
    /// What is missing from the response, or could not be understood.
    pub integrity: Integrity,
    /// The provider's other fields on the response, such as `system_fingerprint`.
    pub extra: Fields,
}

impl Response {
    /// How the stream ended.
    pub fn outcome(&self) -> Outcome {
        match (&self.error, &self.integrity.truncation) {
            (Some(_), _) => Outcome::Error,
            (None, Some(it)) if it.kind == TruncationKind::Unrecognised => Outcome::Unrecognised,
            (None, Some(_)) => Outcome::Truncated,
            (None, None) => Outcome::Complete,
        }
    }

    /// Whether the response can be used as it is. That takes a [complete](Outcome::Complete) stream
    /// with no [dropped chunk](Integrity::dropped_chunks), no [broken tool
    /// call](Integrity::broken_calls), and no markup that failed to parse.
    ///
    /// This is about the stream, not the answer: a response that the model's token limit ended can
    /// be whole. [`Choice::stop`] tells that.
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

    /// The answer: the text blocks of choice 0, joined.
    pub fn text(&self) -> Cow<'_, str> {
        self.choice(0).map(Choice::text).unwrap_or_default()
    }

    /// The reasoning blocks of choice 0, joined.
    pub fn reasoning(&self) -> Cow<'_, str> {
        self.choice(0).map(Choice::reasoning).unwrap_or_default()
    }

    /// The tool calls of choice 0, in order.
    pub fn tool_calls(&self) -> impl Iterator<Item = ToolCall<'_>> {
        self.choice(0).into_iter().flat_map(Choice::tool_calls)
    }
}

/// One of the alternative messages in a response. There is only one unless the request asked for
/// more, as with OpenAI's `n`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Choice {
    /// The provider's index for it.
    pub index: u64,
    /// Its content, in order of first appearance.
    pub blocks: Vec<Block>,
    /// Why the model stopped, in the provider's own word, such as `end_turn`.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub finish_reason: Option<String>,
    /// What the finish reason means, in terms that are the same for every provider.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub stop: Option<Stop>,
    /// The provider's log probability entries, in order.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub logprobs: Vec<Json>,
    /// The provider's other fields on the choice, which have no counterpart here.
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

    /// The tool calls, in order.
    pub fn tool_calls(&self) -> impl Iterator<Item = ToolCall<'_>> {
        self.blocks.iter().filter_map(Block::as_tool_call)
    }

    fn join(&self, pick: impl Fn(&Content) -> &str) -> Cow<'_, str> {
        let pieces = self.blocks.iter().map(|block| Cow::Borrowed(pick(&block.content)));
        pieces.fold(Cow::default(), |joined, piece| joined + piece)
    }
}

wirefold_kit::named! {
    /// How a stream ended.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
    pub enum Outcome {
        /// The stream reached its proper end. Parts may still have been lost on the way, which
        /// [`Response::is_whole`] also checks.
        Complete = "complete",
        /// The stream ended early: see [`Integrity::truncation`].
        Truncated = "truncated",
        /// The provider reported an error: see [`Response::error`].
        Error = "error",
        /// The body is one complete JSON document of some other API, such as an embedding or a list of
        /// models. Nothing failed, but there is no message.
        Unrecognised = "unrecognised",
    }
}

/// Why the model stopped: a finish reason, in terms that are the same for every provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Stop {
    /// The model was done, or met a stop sequence.
    End,
    /// The model reached its token limit.
    Length,
    /// The model waits for the results of its tool calls.
    ToolCalls,
    /// A content filter stopped the answer, or the provider refused to give one.
    Filtered,
    /// Any other reason: see [`Choice::finish_reason`].
    Other,
}

impl Stop {
    /// Turns [`End`](Self::End) into [`ToolCalls`](Self::ToolCalls) if the choice has calls, since
    /// some providers use one word for both.
    #[doc(hidden)]
    #[must_use]
    pub fn given_calls(self, has_calls: bool) -> Self {
        if self == Self::End && has_calls { Self::ToolCalls } else { self }
    }
}
