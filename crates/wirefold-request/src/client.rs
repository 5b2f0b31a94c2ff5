use std::fmt;
use std::str::FromStr;

/// The API that a request is written for. It parses from and prints as its [name](Self::name).
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Client {
    /// `anthropic`: Messages.
    #[default]
    Anthropic,
    /// `openai-chat`: Chat Completions.
    OpenAiChat,
    /// `openai-responses`: Responses.
    OpenAiResponses,
    /// `gemini`: `generateContent`.
    Gemini,
}

/// The error from parsing a string that is not the name of a [`Client`].
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct UnknownClient;

impl Client {
    /// Every client.
    pub const ALL: &[Self] =
        &[Self::Anthropic, Self::OpenAiChat, Self::OpenAiResponses, Self::Gemini];

    /// The name of its dialect.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAiChat => "openai-chat",
            Self::OpenAiResponses => "openai-responses",
            Self::Gemini => "gemini",
        }
    }
}

impl FromStr for Client {
    type Err = UnknownClient;

    fn from_str(name: &str) -> Result<Self, UnknownClient> {
        Self::ALL.iter().copied().find(|client| client.name() == name).ok_or(UnknownClient)
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for UnknownClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Client::ALL.iter().map(|client| client.name()).collect();
        write!(f, "a request can only be translated from {}", names.join(", "))
    }
}

impl std::error::Error for UnknownClient {}
