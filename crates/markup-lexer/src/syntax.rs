//! What a row in the table of spellings says.

use crate::Family;
use crate::pattern::Pattern;

/// One way of writing calls.
#[derive(Debug)]
pub(crate) struct Syntax {
    pub family: Family,
    /// The first tag.
    pub tag: &'static str,
    /// What must follow a tag that is common in prose for it to open a call. It is read again as
    /// part of the call.
    pub needs: Pattern,
    /// Whether a text that breaks off before `needs` is settled has a cut call, and not prose.
    pub may_be_cut: bool,
    /// Absent if the tag opens just one call.
    pub list: Option<List>,
    /// A call has the first of these whose head fits.
    pub forms: &'static [Form],
}

/// What stands around one call or more, after the first tag.
#[derive(Debug)]
pub(crate) struct List {
    pub open: Pattern,
    pub separator: Pattern,
    pub close: Pattern,
}

#[derive(Debug)]
pub(crate) struct Form {
    pub head: Pattern,
    pub body: Body,
    pub foot: Pattern,
}

/// The grammars for a call's arguments.
#[derive(Debug)]
pub(crate) enum Body {
    /// A JSON object.
    Json,
    /// A JSON object that has the name and the id as well as the arguments.
    Envelope,
    /// A pair of tags around each value.
    Parameters(Parameters),
    /// `<key>value</key>`, where a value may be more of the same. This text stands for each `<`.
    Elements(&'static str),
    /// Like JSON, but keys may be bare and strings stand unescaped between two of this tag.
    Unescaped(&'static str),
    /// Python's keyword arguments, and the bracket that closes them.
    Python,
}

#[derive(Debug)]
pub(crate) struct Parameters {
    /// How a parameter starts. No value may hold it.
    pub tag: &'static str,
    /// The rest, up to the value.
    pub head: Pattern,
    pub closing: &'static str,
    pub values: Values,
}

/// How the text between two tags becomes a value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Values {
    /// It is a string if it has this mark, and otherwise JSON.
    Marked(&'static str),
    /// Its type is the schema's, or is guessed.
    Untyped,
    /// The same, but it may be on lines of its own, and `True`, `False` and `None` count as JSON.
    Python,
}

impl Syntax {
    /// For a tag that always opens one call.
    pub const fn new(family: Family, tag: &'static str, forms: &'static [Form]) -> Self {
        Self { family, tag, needs: &[], may_be_cut: true, list: None, forms }
    }

    pub const fn only_before(self, needs: Pattern) -> Self {
        Self { needs, ..self }
    }

    /// For an outer tag, which holds calls up to `close`.
    pub const fn until(self, close: Pattern) -> Self {
        Self { list: Some(List { open: &[], separator: &[], close }), ..self }
    }
}
