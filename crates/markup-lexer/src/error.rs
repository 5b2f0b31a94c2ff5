use std::sync::Arc;

/// Why the markup in a text could not be parsed, and where.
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

wirefold_kit::error_at_offset!(Error { offset, description } => "at byte {offset} of the text, {description}");

/// The ways in which a text can deviate from the format.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reasoning has no closing tag, although the text did not end at the [token
    /// limit](crate::Ending::Length).
    UnclosedReasoning,
    /// The text ends inside a call.
    UnfinishedCall,
    /// A call starts, but does not go on in the syntax of its [`Family`](crate::Family).
    MalformedCall,
    /// Arguments that should be JSON are not, or a value has no type that the tool's schema allows.
    InvalidArguments,
    /// A call names a tool that is not among the [`Tools`](crate::Tools).
    UndeclaredTool,
    /// A key appears twice in one object.
    RepeatedKey,
    /// Arguments nest more than 128 deep.
    TooDeep,
    /// A value holds the tag that opens a parameter, so its closing tag was probably lost.
    UnclosedValue,
    /// Text follows a call, or a tag that ends the prose.
    StrayText,
    /// The text mixes the tags of two [families](crate::Family).
    MixedFamilies,
    /// The prose has a tag that belongs inside a call, so the start of a call was probably lost.
    RemainsOfCall,
    /// The parser would have to hold more than [its limit](crate::Parser::with_limit).
    LimitExceeded,
}

impl Error {
    /// The input that the parser had read but not yet given out in an event, unchanged. If you
    /// forward events as they come, forward this as plain text, followed by the rest of the input,
    /// so that nothing is lost.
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
