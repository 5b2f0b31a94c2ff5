use std::fmt;

/// One of harmony's control tokens.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Token {
    /// `<|start|>` opens a header, before the role.
    Start,
    /// `<|channel|>` comes before the channel's name.
    Channel,
    /// `<|constrain|>` comes before the content type.
    Constrain,
    /// `<|message|>` ends a header and opens the body.
    Message,
    /// `<|end|>` ends a message.
    End,
    /// `<|call|>` ends a tool call.
    Call,
    /// `<|return|>` ends the turn's answer.
    Return,
}

impl Token {
    /// The token as it is written.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Start => "<|start|>",
            Self::Channel => "<|channel|>",
            Self::Constrain => "<|constrain|>",
            Self::Message => "<|message|>",
            Self::End => "<|end|>",
            Self::Call => "<|call|>",
            Self::Return => "<|return|>",
        }
    }

    pub(crate) fn opens_header(self) -> bool {
        matches!(self, Self::Start | Self::Channel)
    }

    pub(crate) fn is_terminator(self) -> bool {
        matches!(self, Self::End | Self::Call | Self::Return)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
