use std::ops::Range;

use crate::{Call, Family};

/// A piece of the turn. It is provisional until [`Parser::finish`](crate::Parser::finish) succeeds.
///
/// Events come in *parts*. A part is one or more `Reasoning` events, one or more `Text` events, or
/// a `Call` and its `Arguments`; an `End` follows each part. No piece of text is empty, so blank
/// reasoning gives no event. How the input was cut affects only where the pieces are split.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// More of the model's reasoning.
    Reasoning(&'a str),
    /// More prose for the user.
    Text(&'a str),
    /// A tool call begins. Calls come only at the end, in the [`Remainder`].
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
    /// A closing tag such as `</think>` came with no opening one, so the `Text` so far was really
    /// reasoning (apart from any whitespace at its start). The part goes on as reasoning.
    Relabel,
    /// A closing tag came with no opening one, and the `Text` so far only repeated the [reasoning
    /// that the server sent separately](crate::Options::with_reasoning_field). Discard that text.
    /// Its part gets no `End`.
    Retract,
}

/// What [`Parser::finish`](crate::Parser::finish) returns: the last events of the turn, which
/// include all its tool calls.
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

    /// The family of the markup. `None` means that there was no markup, so all the text was prose.
    pub fn family(&self) -> Option<Family> {
        self.verdict.family
    }

    /// A warning, if the prose seems to hold a call but [reading calls](crate::Options::with_calls)
    /// was turned off.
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
