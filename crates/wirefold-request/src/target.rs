use std::fmt;
use std::str::FromStr;

use crate::{Client, Provider};

/// The kind of server that a translation is for. It parses from and prints as its
/// [name](Self::name).
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// `openai`: OpenAI's own Chat Completions.
    #[default]
    OpenAi,
    /// `compatible`: a server that imitates it, such as vLLM, llama.cpp, Ollama or DeepSeek.
    /// `max_tokens` keeps its name, reasoning becomes `reasoning_content`, and system text that
    /// does not lead the conversation becomes a user's.
    Compatible,
    /// `responses`: OpenAI's Responses.
    Responses,
    /// `anthropic`: Messages.
    Anthropic,
    /// `gemini`: `generateContent`.
    Gemini,
    /// `bedrock`: Amazon Bedrock's Converse.
    Bedrock,
}

/// The error from parsing a string that is not the name of a [`Target`].
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct UnknownTarget;

impl Target {
    /// Every target.
    pub const ALL: &[Self] = &[
        Self::OpenAi,
        Self::Compatible,
        Self::Responses,
        Self::Anthropic,
        Self::Gemini,
        Self::Bedrock,
    ];

    /// The name in lower case, as the command line takes it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Compatible => "compatible",
            Self::Responses => "responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Bedrock => "bedrock",
        }
    }

    /// The provider whose limits apply to it.
    pub const fn provider(self) -> Provider {
        match self {
            Self::OpenAi | Self::Compatible | Self::Responses => Provider::OpenAi,
            Self::Anthropic => Provider::Anthropic,
            Self::Gemini => Provider::Gemini,
            Self::Bedrock => Provider::Bedrock,
        }
    }

    /// The name of the dialect that it answers in.
    pub const fn dialect(self) -> &'static str {
        match self {
            Self::OpenAi | Self::Compatible => "openai-chat",
            Self::Responses => "openai-responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Bedrock => "bedrock-converse",
        }
    }

    /// Whether it speaks the client's dialect, so that a request passes through.
    pub fn speaks(self, client: Client) -> bool {
        self.dialect() == client.name()
    }
}

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(name: &str) -> Result<Self, UnknownTarget> {
        Self::ALL.iter().copied().find(|target| target.name() == name).ok_or(UnknownTarget)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for UnknownTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Target::ALL.iter().map(|target| target.name()).collect();
        write!(f, "unknown target: expected one of {}", names.join(", "))
    }
}

impl std::error::Error for UnknownTarget {}
