use crate::{Client, Provider};

crate::choice::choice! {
    /// The kind of server that a translation is for. It parses from and prints as its
    /// [name](Self::name).
    #[derive(Default)]
    pub enum Target {
        /// OpenAI's own Chat Completions.
        #[default]
        OpenAi = "openai",
        /// A server that imitates it, such as vLLM, llama.cpp, Ollama or DeepSeek.
        /// `max_tokens` keeps its name, reasoning becomes `reasoning_content`, and system text that
        /// does not lead the conversation becomes a user's.
        Compatible = "compatible",
        /// OpenAI's Responses.
        Responses = "responses",
        /// Messages.
        Anthropic = "anthropic",
        /// `generateContent`.
        Gemini = "gemini",
        /// Amazon Bedrock's Converse.
        Bedrock = "bedrock",
    }
    else UnknownTarget = "unknown target: expected one of"
}

impl Target {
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
