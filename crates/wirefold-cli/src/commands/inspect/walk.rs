//! Feeds the collapser one frame at a time, and notes what each did.

use std::mem;
use std::time::Duration;

use wirefold::{Delta, DroppedSample, TruncationKind};

use super::cutter::{Cutter, Frame, Framing};
use super::diagnostic::{self, Diagnostic};
use super::meaning::{Fact, Meaning};
use super::table::Row;
use super::timing::Timing;
use crate::input::{Finished, Input, Position, Reading};

/// Dropped chunks shown with an excerpt. The table has the rest.
const MAX_DROPS_SHOWN: usize = 5;
/// Enough of a frame that never ended to show what is wrong with it.
const MAX_UNFRAMED: usize = 1 << 20;

pub struct Walk {
    cutter: Cutter,
    origin: u64,
    position: Position,
    /// A tape's lines are not its body's.
    is_tape: bool,
    at: Option<Duration>,
    /// The latest frame.
    frame: Frame,
    /// The start of what has come since, and where that is.
    unframed: (Vec<u8>, Position),
    /// The latest frame with the blanks before it, if it did nothing and copies of it are folded.
    filler: Vec<u8>,
    folds: bool,
    seen: Seen,
    diagnostics: Vec<Diagnostic>,
    drops: usize,
    timing: Timing,
}

/// The deltas since the latest frame.
#[derive(Default)]
struct Seen {
    meaning: Meaning,
    drops: Vec<DroppedSample>,
    error: Option<String>,
}

impl Walk {
    pub fn new(origin: Position, is_tape: bool, folds: bool) -> Self {
        Self {
            cutter: Cutter::new(),
            origin: origin.offset,
            position: origin,
            is_tape,
            at: None,
            frame: Frame::default(),
            unframed: (Vec::new(), origin),
            filler: Vec::new(),
            folds,
            seen: Seen::default(),
            diagnostics: Vec::new(),
            drops: 0,
            timing: Timing::default(),
        }
    }

    /// Reads the next frame of `input`, which arrived at `at`. `None` means that it is used up.
    pub fn next(
        &mut self,
        input: &mut &[u8],
        at: Option<Duration>,
        reading: &mut Reading,
    ) -> Option<Row> {
        if reading.has_stopped() {
            reading.push(mem::take(input));
            return None;
        }
        self.pass_filler(input, reading);
        let before = *input;
        let is_frame = self.cutter.next(input, &mut self.frame);
        let taken = &before[..before.len() - input.len()];
        reading.push_with(taken, |delta| self.seen.take(delta));
        self.position.advance(taken);
        self.at = at;
        if !is_frame {
            let (unframed, _) = &mut self.unframed;
            unframed.extend_from_slice(&taken[..taken.len().min(MAX_UNFRAMED - unframed.len())]);
            return None;
        }
        let is_alone = self.frame.number > 0 && self.unframed.0.is_empty();
        if self.folds && is_alone && self.seen.meaning.is_empty() {
            self.filler.extend_from_slice(taken);
        }
        // A bare error may stand before events in any framing.
        if self.frame.number == 0 && self.seen.error.is_some() && self.framing() == Framing::Json {
            self.cutter = Cutter::new();
        }
        self.place_frame(self.start_of_frame());
        Some(self.row())
    }

    /// Gives the result, and a row for bytes that no frame's end followed.
    pub fn finish(
        &mut self,
        reading: Reading,
        input: &Input,
    ) -> anyhow::Result<(Finished, Option<Row>)> {
        let has_stopped = reading.has_stopped();
        let finished = reading.finish(input, |delta| self.seen.take(delta))?;
        let truncation = finished.result.integrity.truncation.as_ref();
        let (framing, cutter) = (self.framing(), mem::replace(&mut self.cutter, Cutter::new()));
        let (unframed, mut start) = mem::take(&mut self.unframed);
        let stop = truncation.filter(|_| has_stopped).map(|truncation| truncation.offset);

        // A limit of the result stops the collapser earlier, in a frame that has its row already.
        if let Some(stop) = stop.filter(|&stop| stop >= start.offset) {
            let skipped = (stop - start.offset).min(unframed.len() as u64);
            let (blanks, rest) = unframed.split_at(skipped as usize);
            start.advance(blanks);
            self.frame.fill(rest, b"", framing);
            self.place_frame(Position { offset: stop, ..start });
            self.seen.meaning = Meaning::from(Fact::Bad("unreadable".into()));
        } else if !has_stopped && cutter.finish(&mut self.frame) {
            self.place_frame(self.start_of_frame());
            let is_silent = !self.seen.meaning.has_substance();
            if truncation.is_some_and(|cut| cut.kind != TruncationKind::NoEnding) && is_silent {
                self.seen.meaning = Meaning::from(Fact::Bad("cut off".into()));
            }
        } else {
            self.diagnose();
            return Ok((finished, None));
        }
        Ok((finished, Some(self.row())))
    }

    pub fn framing(&self) -> Framing {
        self.cutter.framing()
    }

    pub fn timing(&self) -> &Timing {
        &self.timing
    }

    /// All that is wrong or doubtful.
    pub fn into_diagnostics(mut self, finished: &Finished) -> Vec<Diagnostic> {
        let result = &finished.result;
        if let Some(error) = &result.error
            && !self.diagnostics.iter().any(|diagnostic| diagnostic.is_provider_error)
        {
            self.diagnostics.push(Diagnostic::provider_error(&error.to_string(), &self.frame));
        }
        let truncation = result.integrity.truncation.as_ref();
        self.diagnostics.extend(truncation.map(|cut| Diagnostic::truncation(cut, &self.frame)));
        self.diagnostics.extend(diagnostic::of_content(result));
        self.diagnostics.extend(finished.notes.iter().map(Diagnostic::warning));
        self.diagnostics
    }

    /// Takes all but the last of a run of the same keep-alive at once, as a file can hold millions.
    fn pass_filler(&mut self, input: &mut &[u8], reading: &mut Reading) {
        let len = self.filler.len();
        if len == 0 {
            return;
        }
        let copies = input.chunks(len).take_while(|copy| *copy == self.filler).count();
        let passed = copies.saturating_sub(1);
        let bytes = input.split_off(..passed * len).unwrap_or_default();
        reading.push_with(bytes, |delta| self.seen.take(delta));
        self.position.advance(bytes);
        self.frame.number += passed as u64;
        self.unframed.1 = self.position;
        self.filler.clear();
    }

    /// The latest frame ends where the reading has got to.
    fn start_of_frame(&self) -> Position {
        let mut size = Position::default();
        size.advance(&self.frame.raw);
        Position {
            offset: self.position.offset - size.offset,
            line: self.position.line - size.line,
        }
    }

    fn place_frame(&mut self, start: Position) {
        let has_lines = !self.is_tape && self.frame.framing != Framing::EventStream;
        self.frame.number += 1;
        (self.frame.offset, self.frame.line) = (start.offset, has_lines.then_some(start.line));
        self.unframed.0.clear();
        self.unframed.1 = self.position;
    }

    fn row(&mut self) -> Row {
        self.diagnose();
        let meaning = mem::take(&mut self.seen.meaning);
        if let Some(at) = self.at {
            self.timing.add(self.frame.number, at, &meaning);
        }
        Row::new(&self.frame, self.at, meaning.or_else_of(&self.frame))
    }

    fn diagnose(&mut self) {
        for mut dropped in self.seen.drops.drain(..).take(MAX_DROPS_SHOWN - self.drops) {
            dropped.offset += self.origin;
            self.diagnostics.push(Diagnostic::dropped(&dropped, &self.frame));
            self.drops += 1;
        }
        if let Some(error) = self.seen.error.take() {
            self.diagnostics.push(Diagnostic::provider_error(&error, &self.frame));
        }
    }
}

impl Seen {
    fn take(&mut self, delta: Delta<'_>) {
        self.meaning.take(delta);
        match delta {
            Delta::Dropped { reason, offset, sample } if self.drops.len() < MAX_DROPS_SHOWN => {
                let mut dropped = DroppedSample::default();
                (dropped.reason, dropped.sample) = (reason.to_owned(), sample.to_owned());
                dropped.offset = offset;
                self.drops.push(dropped);
            }
            Delta::Error(error) => self.error = Some(error.to_string()),
            _ => {}
        }
    }
}
