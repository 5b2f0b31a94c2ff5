use std::fmt;
use std::sync::Arc;

/// Why a text with markup is not a turn, and where.
///
/// It displays as one line for a person. Any of the model's text in that line is shortened,
/// quoted and escaped.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Error {
    kind: ErrorKind,
    offset: u64,
    description: String,
    /// Shared, because a parser repeats its error.
    unsent: Arc<str>,
}

/// The ways in which a text can deviate from the format.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reasoning has no closing tag, and the token limit is not the reason.
    UnclosedReasoning,
    /// The text ends inside a call.
    UnfinishedCall,
    /// A call opens and then does not fit its family.
    MalformedCall,
    /// What has to be JSON is not, or a value has none of its parameter's types.
    InvalidArguments,
    /// A call names a tool that is not among the [`Tools`](crate::Tools).
    UndeclaredTool,
    /// A key stands twice in one object.
    RepeatedKey,
    /// Arguments nest more than 128 deep.
    TooDeep,
    /// A value holds the tag that opens a parameter, so its closing tag was probably lost.
    UnclosedValue,
    /// Text follows a call, or a tag that ends the prose.
    StrayText,
    /// The markup is of two families.
    MixedFamilies,
    /// Prose holds a tag that belongs inside a call.
    RemainsOfCall,
    /// The parser would have to hold more than [its limit](crate::Parser::with_limit).
    LimitExceeded,
}

impl Error {
    /// What was wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where, in bytes from the start of the text.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// All that the parser had read after the last byte that it gave out in an event, as it was
    /// sent. A live consumer passes this on as text, and then any input that is left.
    pub fn unsent(&self) -> &str {
        &self.unsent
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, offset: u64, description: impl Into<String>) -> Self {
        Self { kind, offset, description: description.into(), unsent: Arc::default() }
    }

    pub(crate) fn with_unsent(self, unsent: &str) -> Self {
        Self { unsent: unsent.into(), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at byte {} of the text, {}", self.offset, self.description)
    }
}

impl std::error::Error for Error {}

/// The start of the model's `text`, fit to print.
pub(crate) fn excerpt(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
}
