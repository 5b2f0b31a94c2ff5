use std::ops::Range;

/// A piece of the turn. It is provisional until [`Parser::finish`](crate::Parser::finish) succeeds.
///
/// A message is one or more `Reasoning` pieces, one or more `Text` pieces, or a `Call` and its
/// `Arguments` pieces; then `End`. Pieces are never empty, so reasoning or text with an empty
/// body gives no event. Only the places where pieces are split depend on how the text was cut.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// More of the model's reasoning.
    Reasoning(&'a str),
    /// More text for the user.
    Text(&'a str),
    /// A tool call begins. This is the tool's complete name, without `functions.`.
    Call(&'a str),
    /// More of the call's arguments. Joined, the pieces are JSON text.
    Arguments(&'a str),
    /// The message is over; any further piece belongs to another.
    End,
}

/// What [`Parser::finish`](crate::Parser::finish) returns: the last events of the turn, which were
/// held back until its end.
#[derive(Clone, Debug)]
#[must_use = "it holds the last events of the turn"]
pub struct Remainder(pub(crate) Queue);

impl Remainder {
    /// The events, in order.
    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        (self.0.taken..self.0.events.len()).map(|index| self.0.get(index))
    }
}

/// Events that wait their turn, with a copy of their text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Queue {
    text: String,
    /// Each event with its text left out, and where that text is.
    events: Vec<(Event<'static>, Range<usize>)>,
    taken: usize,
}

impl Queue {
    pub(crate) fn is_empty(&self) -> bool {
        self.taken == self.events.len()
    }

    pub(crate) fn push(&mut self, event: Event<'_>) {
        if self.is_empty() {
            self.text.clear();
            self.events.clear();
            self.taken = 0;
        }
        let start = self.text.len();
        self.text.push_str(event.text());
        let blank = event.with_text("");
        match self.events.last_mut() {
            Some((last, range)) if *last == blank => range.end = self.text.len(),
            _ => self.events.push((blank, start..self.text.len())),
        }
    }

    pub(crate) fn pop(&mut self) -> Option<Event<'_>> {
        if self.is_empty() {
            return None;
        }
        self.taken += 1;
        Some(self.get(self.taken - 1))
    }

    fn get(&self, index: usize) -> Event<'_> {
        let (blank, range) = &self.events[index];
        blank.with_text(&self.text[range.clone()])
    }
}

/// Where one step puts its events. The first may borrow the input; the rest are queued.
pub(crate) struct Sink<'q, 'i> {
    pub(crate) queue: &'q mut Queue,
    pub(crate) lent: Option<Event<'i>>,
    may_lend: bool,
}

impl<'q, 'i> Sink<'q, 'i> {
    pub(crate) fn lending(queue: &'q mut Queue) -> Self {
        Self { queue, lent: None, may_lend: true }
    }

    pub(crate) fn copying(queue: &'q mut Queue) -> Self {
        Self { queue, lent: None, may_lend: false }
    }

    pub(crate) fn push(&mut self, event: Event<'i>) {
        if self.may_lend && self.lent.is_none() && self.queue.is_empty() {
            self.lent = Some(event);
        } else {
            self.queue.push(event);
        }
    }
}

impl<'a> Event<'a> {
    fn text(self) -> &'a str {
        match self {
            Self::Reasoning(text) | Self::Text(text) | Self::Call(text) | Self::Arguments(text) => {
                text
            }
            Self::End => "",
        }
    }

    fn with_text(self, text: &str) -> Event<'_> {
        match self {
            Self::Reasoning(_) => Event::Reasoning(text),
            Self::Text(_) => Event::Text(text),
            Self::Call(_) => Event::Call(text),
            Self::Arguments(_) => Event::Arguments(text),
            Self::End => Event::End,
        }
    }
}
