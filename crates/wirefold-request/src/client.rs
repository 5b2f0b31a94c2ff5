crate::choice::choice! {
    /// The API that a request is written for. It parses from and prints as its [name](Self::name).
    #[derive(Default)]
    pub enum Client {
        /// Messages.
        #[default]
        Anthropic = "anthropic",
        /// Chat Completions.
        OpenAiChat = "openai-chat",
        /// Responses.
        OpenAiResponses = "openai-responses",
        /// `generateContent`.
        Gemini = "gemini",
    }
    else UnknownClient = "a request can only be translated from"
}
