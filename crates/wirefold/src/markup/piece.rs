//! What a parser is told of a text, and what it finds in it.

use stream_collapse::{Kind, Stop};

/// What is known about a choice beside its text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Setting<'a> {
    pub model: Option<&'a str>,
    /// What the server sent in a field of its own.
    pub reasoning: &'a str,
    /// The server sent structured calls, so none is taken from the text.
    pub has_calls: bool,
}

/// How the text ended.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ending {
    pub is_complete: bool,
    pub stop: Option<Stop>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Piece<'a> {
    /// Text that is outside any markup so far.
    Plain(&'a str),
    /// Text or reasoning that is inside it.
    Prose(Kind, &'a str),
    /// More prose belongs to another block.
    End,
    /// The text so far was reasoning.
    Relabel,
    /// The text so far only repeated the reasoning that came in a field.
    Retract,
    /// It comes only once all of the text has parsed.
    Call { id: Option<&'a str>, name: &'a str, arguments: &'a str },
}

/// What a text has turned out to be.
#[derive(Debug, Default)]
pub(crate) struct Verdict {
    /// The name of its markup, if there is any and all of it has parsed.
    pub parsed: Option<String>,
    /// Why markup was left as it is.
    pub note: Option<String>,
    /// That is because it breaks the rules.
    pub deviates: bool,
}

impl Verdict {
    pub fn deviation(why: impl ToString) -> Self {
        Self { parsed: None, note: Some(why.to_string()), deviates: true }
    }
}
