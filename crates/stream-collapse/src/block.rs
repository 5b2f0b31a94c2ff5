use crate::{Fields, Json};

/// One piece of a message.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Block {
    /// What it holds.
    pub content: Content,
    /// The provider's id for it. For a call, this is what the tool's result must quote.
    pub id: Option<String>,
    /// The opaque string that must be sent back with it.
    pub signature: Option<String>,
    /// What came with it and has no field of its own.
    pub extra: Fields,
}

/// What a [`Block`] holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// Part of the answer.
    Text {
        /// The text.
        text: String,
        /// The provider's citation or annotation objects.
        citations: Vec<Json>,
    },
    /// The model's reasoning, or a summary of it.
    Reasoning {
        /// The text.
        text: String,
    },
    /// Reasoning that is redacted or encrypted.
    RedactedReasoning {
        /// What must be sent back.
        data: String,
    },
    /// The model declines.
    Refusal {
        /// What it says.
        text: String,
    },
    /// A call that the client must run.
    ToolCall {
        /// The tool.
        name: String,
        /// JSON text, exactly as sent even if it is broken. Blank arguments become `{}`.
        arguments: String,
    },
    /// A web search that the server ran.
    WebSearch {
        /// What it looked for.
        query: Option<String>,
        /// The provider's item.
        raw: Json,
    },
    /// Spoken output.
    Audio {
        /// Its type, if the provider gave one.
        mime_type: Option<String>,
        /// All of its bytes, as one base64 string.
        data: String,
        /// What is said.
        transcript: String,
    },
    /// Other inline data, such as an image.
    Media {
        /// Its type, if the provider gave one.
        mime_type: Option<String>,
        /// Base64.
        data: String,
    },
    /// Anything else, such as a server's own tool use.
    Other {
        /// The provider's name for it.
        kind: String,
        /// The provider's object, with its deltas folded in.
        raw: Json,
    },
}

/// The variants of [`Content`], without the content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Kind {
    /// [`Content::Text`]
    Text,
    /// [`Content::Reasoning`]
    Reasoning,
    /// [`Content::RedactedReasoning`]
    RedactedReasoning,
    /// [`Content::Refusal`]
    Refusal,
    /// [`Content::ToolCall`]
    ToolCall,
    /// [`Content::WebSearch`]
    WebSearch,
    /// [`Content::Audio`]
    Audio,
    /// [`Content::Media`]
    Media,
    /// [`Content::Other`]
    Other,
}

impl Kind {
    /// Whether it is words for a person: text, reasoning or a refusal.
    #[doc(hidden)]
    #[inline]
    pub fn is_prose(self) -> bool {
        matches!(self, Self::Text | Self::Reasoning | Self::Refusal)
    }
}

/// A view of a block that is a tool call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolCall<'a> {
    /// The provider's id for the call, if it sent one.
    pub id: Option<&'a str>,
    /// The tool.
    pub name: &'a str,
    /// JSON text, which is only as valid as the model made it.
    pub arguments: &'a str,
}

impl Block {
    /// A block with nothing but its content.
    pub fn new(content: Content) -> Self {
        Self { content, id: None, signature: None, extra: Fields::new() }
    }

    /// Which variant its content is.
    pub fn kind(&self) -> Kind {
        match self.content {
            Content::Text { .. } => Kind::Text,
            Content::Reasoning { .. } => Kind::Reasoning,
            Content::RedactedReasoning { .. } => Kind::RedactedReasoning,
            Content::Refusal { .. } => Kind::Refusal,
            Content::ToolCall { .. } => Kind::ToolCall,
            Content::WebSearch { .. } => Kind::WebSearch,
            Content::Audio { .. } => Kind::Audio,
            Content::Media { .. } => Kind::Media,
            Content::Other { .. } => Kind::Other,
        }
    }

    /// The call, if this is one.
    pub fn as_tool_call(&self) -> Option<ToolCall<'_>> {
        let Content::ToolCall { name, arguments } = &self.content else { return None };
        Some(ToolCall { id: self.id.as_deref(), name, arguments })
    }
}
