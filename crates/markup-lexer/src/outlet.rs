//! Gives out reasoning and prose as they are scanned, with the whitespace at their edges trimmed.

use std::collections::VecDeque;

use crate::Event;
use crate::cursor::WHITESPACE;
use crate::event::{Part, Queued};

/// Positions count from the start of the text that the parser holds.
#[derive(Clone, Debug)]
pub(crate) struct Outlet {
    queue: VecDeque<Queued>,
    part: Part,
    /// The characters that are trimmed from the start of the part.
    trims: &'static [char],
    progress: Progress,
    /// The end of the last piece that the caller has taken.
    given: usize,
    /// The start of what is not queued yet.
    start: usize,
    /// The end of the text that `flow` has taken in, without its trailing whitespace.
    solid: usize,
    /// The end of the text that `flow` has taken in.
    flowed: usize,
    field: String,
    /// How much of the reasoning field the part has repeated, unless it has said something else.
    repeated: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Progress {
    Blank,
    Withheld,
    Shown,
}

impl Outlet {
    /// At the start of prose. `field` is the reasoning that the server sent by itself, trimmed.
    pub fn new(field: String) -> Self {
        Self {
            queue: VecDeque::new(),
            part: Part::Prose,
            trims: &[],
            progress: Progress::Blank,
            given: 0,
            start: 0,
            solid: 0,
            flowed: 0,
            field,
            repeated: Some(0),
        }
    }

    pub fn pop(&mut self) -> Option<Queued> {
        let queued = self.queue.pop_front()?;
        if let Queued::Piece(_, range) = &queued {
            self.given = range.end;
        }
        Some(queued)
    }

    pub fn given(&self) -> usize {
        self.given
    }

    /// Counts from the end of what was given. The queue must be empty.
    pub fn forget_given(&mut self) {
        for position in [&mut self.start, &mut self.solid, &mut self.flowed] {
            *position -= self.given;
        }
        self.given = 0;
    }

    /// Whether the part has only whitespace so far.
    pub fn is_blank(&self) -> bool {
        self.progress == Progress::Blank
    }

    /// Starts a part, from whose start the characters `trims` are trimmed.
    pub fn begin(&mut self, part: Part, at: usize, trims: &'static [char]) {
        (self.part, self.trims, self.progress) = (part, trims, Progress::Blank);
        (self.start, self.solid, self.flowed, self.repeated) = (at, at, at, Some(0));
    }

    /// Takes the text up to `end` into the part.
    pub fn flow(&mut self, text: &str, end: usize) {
        let new = text[self.flowed..end].trim_end_matches(WHITESPACE);
        let solid = self.flowed + new.len();
        self.flowed = end;
        if new.is_empty() {
            return;
        }
        self.repeated = self.repeated_with(&text[self.solid..solid]);
        self.solid = solid;
        if self.is_blank() {
            self.start = solid - text[self.start..solid].trim_start_matches(self.trims).len();
            self.progress = Progress::Withheld;
        }
        if self.part == Part::Prose || self.repeated.is_none() {
            self.show(solid);
        }
    }

    /// Gives out the trailing whitespace, which is otherwise trimmed.
    pub fn keep_whitespace(&mut self) {
        self.show(self.flowed);
    }

    /// Ends the part. Reasoning that repeated the field is dropped.
    pub fn end(&mut self) {
        if self.progress == Progress::Withheld && self.repeated != Some(self.field.len()) {
            self.show(self.solid);
        }
        if self.progress == Progress::Shown {
            self.queue.push_back(Queued::Signal(Event::End));
        }
    }

    /// Makes reasoning of the prose up to `end`, unless the reasoning field says that it is not.
    pub fn relabel(&mut self, text: &str, end: usize) -> bool {
        let rest = text[self.solid..end].trim_end_matches(WHITESPACE);
        let repeats = self.repeated_with(rest) == Some(self.field.len());
        if !(self.field.is_empty() || repeats || (self.is_blank() && rest.is_empty())) {
            return false;
        }
        if self.progress == Progress::Shown && repeats {
            self.queue.push_back(Queued::Signal(Event::Retract));
            self.progress = Progress::Withheld;
        } else if self.progress == Progress::Shown {
            self.queue.push_back(Queued::Signal(Event::Relabel));
        }
        (self.part, self.trims) = (Part::Reasoning, &WHITESPACE);
        true
    }

    fn repeated_with(&self, more: &str) -> Option<usize> {
        let more = if self.is_blank() { more.trim_start_matches(WHITESPACE) } else { more };
        self.repeated.filter(|&len| self.field[len..].starts_with(more)).map(|len| len + more.len())
    }

    fn show(&mut self, end: usize) {
        let range = self.start..end;
        if range.is_empty() {
            return;
        }
        (self.start, self.solid, self.progress) = (end, end, Progress::Shown);
        match self.queue.back_mut() {
            Some(Queued::Piece(_, last)) => last.end = end,
            _ => self.queue.push_back(Queued::Piece(self.part, range)),
        }
    }
}
