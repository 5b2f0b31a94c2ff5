wirefold_kit::named! {
    /// One of harmony's control tokens.
    pub enum Token as as_str {
        /// Opens a header, before the role.
        Start = "<|start|>",
        /// Comes before the channel's name.
        Channel = "<|channel|>",
        /// Comes before the content type.
        Constrain = "<|constrain|>",
        /// Ends a header and opens the body.
        Message = "<|message|>",
        /// Ends a message.
        End = "<|end|>",
        /// Ends a tool call.
        Call = "<|call|>",
        /// Ends the turn's answer.
        Return = "<|return|>",
    }
}

impl Token {
    pub(crate) fn opens_header(self) -> bool {
        matches!(self, Self::Start | Self::Channel)
    }

    pub(crate) fn is_terminator(self) -> bool {
        matches!(self, Self::End | Self::Call | Self::Return)
    }
}
