/// Why a text is not a harmony turn, and where.
///
/// It displays as one line for a person. Any of the model's text in that line is shortened,
/// quoted and escaped.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Error {
    kind: ErrorKind,
    offset: u64,
    description: String,
}

wirefold_kit::error_at_offset!(Error { offset, description } => "at byte {offset} of the text, {description}");

/// The ways in which a text can deviate from the format.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A control token stands in prose or in a body, where it has no meaning.
    UnexpectedToken,
    /// The role is not `assistant`.
    UnknownRole,
    /// The channel is not `analysis`, `commentary` or `final`.
    UnknownChannel,
    /// A header has a second `<|channel|>`.
    RepeatedChannel,
    /// A header has a second recipient.
    RepeatedRecipient,
    /// `to=` or `to=functions.` has no name after it.
    EmptyName,
    /// A message on the `final` channel has a recipient.
    RecipientOnFinal,
    /// A header holds something else that the grammar has no place for.
    MalformedHeader,
    /// A call names a function that is not among [those given](crate::Parser::with_functions).
    UndeclaredFunction,
    /// A header never reaches `<|message|>`.
    UnfinishedHeader,
    /// The body of a function call is not exactly one JSON object.
    InvalidArguments,
    /// A call ends with `<|end|>` or `<|return|>`.
    WrongTerminator,
    /// Two terminators stand in a row.
    RepeatedTerminator,
    /// Text follows a terminator and belongs to no message.
    StrayText,
    /// The text ends inside a message that needs a terminator.
    Unterminated,
    /// The parser would have to hold more than [its limit](crate::Parser::with_limit).
    LimitExceeded,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, offset: u64, description: impl Into<String>) -> Self {
        Self { kind, offset, description: description.into() }
    }
}
