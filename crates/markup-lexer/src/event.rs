use std::ops::Range;

use crate::{Call, Family};

/// A provisional piece of the turn.
///
/// A part is one or more `Reasoning` pieces, one or more `Text` pieces, or a `Call` and its
/// `Arguments`; then `End`. Pieces are never empty, so blank reasoning gives no event. Only the
/// places where pieces are split depend on how the text was cut.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// More of the model's reasoning.
    Reasoning(&'a str),
    /// More prose for the user.
    Text(&'a str),
    /// A call begins. Only a [`Remainder`] has calls.
    #[non_exhaustive]
    Call {
        /// The tool's name.
        name: &'a str,
        /// The call's id, if the model wrote one.
        id: Option<&'a str>,
    },
    /// The call's arguments: a JSON object.
    Arguments(&'a str),
    /// The part is over; any further piece belongs to another.
    End,
    /// A lone closing tag shows that the `Text` so far was reasoning, less any whitespace at its
    /// start. The part goes on as reasoning.
    Relabel,
    /// A lone closing tag shows that the `Text` so far only repeated the
    /// [reasoning field](crate::Options::with_reasoning_field). The part is void, and has no `End`.
    Retract,
}

/// The verdict on a turn, and the events that only the end of the text could settle.
#[derive(Clone, Debug)]
#[must_use = "it holds the last events of the turn"]
pub struct Remainder {
    pub(crate) text: String,
    pub(crate) queued: Vec<Queued>,
    pub(crate) verdict: Verdict,
}

impl Remainder {
    /// The events, in order.
    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        let calls = self.verdict.calls.iter().flat_map(|Call { id, name, arguments }| {
            [Event::Call { name, id: id.as_deref() }, Event::Arguments(arguments), Event::End]
        });
        self.queued.iter().map(|queued| queued.event(&self.text)).chain(calls)
    }

    /// The family of the markup. `None` means that there was none, so the prose is the whole text.
    pub fn family(&self) -> Option<Family> {
        self.verdict.family
    }

    /// A line for a person if calls are [not read](crate::Options::with_calls) and the prose has one.
    pub fn note(&self) -> Option<&'static str> {
        self.verdict.note
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Verdict {
    pub family: Option<Family>,
    pub calls: Vec<Call>,
    pub note: Option<&'static str>,
}

/// An event that waits its turn. Its piece is a range of the text that the parser holds.
#[derive(Clone, Debug)]
pub(crate) enum Queued {
    Piece(Part, Range<usize>),
    Signal(Event<'static>),
}

/// The parts that flow as they are parsed.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Part {
    Reasoning,
    Prose,
}

impl Queued {
    pub fn event<'a>(&self, text: &'a str) -> Event<'a> {
        match self {
            Self::Piece(Part::Reasoning, range) => Event::Reasoning(&text[range.clone()]),
            Self::Piece(Part::Prose, range) => Event::Text(&text[range.clone()]),
            Self::Signal(event) => *event,
        }
    }
}
