use crate::{Fields, Json};

/// One part of a message, such as a stretch of text, of reasoning, or a tool call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Block {
    /// The text, call or other thing that the block holds.
    pub content: Content,
    /// The provider's id for the block. For a tool call, the tool's result must refer to this id.
    pub id: Option<String>,
    /// An opaque string that the provider wants back with the block in the next request, such as
    /// the signature of Anthropic's thinking.
    pub signature: Option<String>,
    /// The provider's other fields on the block, which have no counterpart here.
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
        /// The opaque data, which must be sent back in the next request.
        data: String,
    },
    /// The model's refusal to answer, where the provider marks it as one.
    Refusal {
        /// The text of the refusal.
        text: String,
    },
    /// A tool call that the client must run.
    ToolCall {
        /// The tool's name.
        name: String,
        /// JSON text, exactly as sent even if it is broken. Blank arguments and `null` become `{}`,
        /// unless the call was cut off.
        arguments: String,
    },
    /// A web search that the server ran.
    WebSearch {
        /// The search query, if the provider gave it.
        query: Option<String>,
        /// The provider's own object for the search.
        raw: Json,
    },
    /// Spoken output.
    Audio {
        /// Its MIME type, if the provider gave one.
        mime_type: Option<String>,
        /// All of its bytes, as one base64 string.
        data: String,
        /// The spoken words, as text.
        transcript: String,
    },
    /// Inline data that is not audio, such as an image.
    Media {
        /// Its MIME type, if the provider gave one.
        mime_type: Option<String>,
        /// Its bytes, in base64.
        data: String,
    },
    /// A block of any other type, such as a tool that the server ran itself. It is kept as JSON.
    Other {
        /// The provider's name for the block's type, such as `server_tool_use`.
        kind: String,
        /// The provider's object, with everything that was streamed for it filled in.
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
    /// The tool's name.
    pub name: &'a str,
    /// The arguments as JSON text. It is not valid JSON if the model made a mistake or was cut off.
    pub arguments: &'a str,
}

impl Block {
    /// A block with this content, and no id, signature or extra fields.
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

    /// The tool call, if the block is one.
    pub fn as_tool_call(&self) -> Option<ToolCall<'_>> {
        let Content::ToolCall { name, arguments } = &self.content else { return None };
        Some(ToolCall { id: self.id.as_deref(), name, arguments })
    }
}
