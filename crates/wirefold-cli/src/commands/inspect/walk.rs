//! Follows the collapser through a stream, and notes what each frame did.

use std::mem;
use std::ops::Range;
use std::time::Duration;

use wirefold::internal::{self, Sink};
use wirefold::{Delta, DroppedSample, TruncationKind};

use super::diagnostic::{self, Diagnostic};
use super::frame::{Frame, Framing};
use super::meaning::Meaning;
use super::table::Table;
use super::timing::Timing;
use crate::input::{Finished, Input, Position, Reading};

/// Dropped chunks shown with an excerpt. The table has the rest.
const MAX_DROPS_SHOWN: usize = 5;
/// Enough of a frame that never ended to show what is wrong with it.
const MAX_UNFRAMED: usize = 1 << 20;

#[derive(Default)]
pub struct Walk {
    pub table: Table,
    pub timing: Timing,
    origin: u64,
    /// How far lines have been counted.
    position: Position,
    /// A tape's lines are not its body's.
    is_tape: bool,
    at: Option<Duration>,
    /// The latest frame, and whether it did nothing.
    pub frame: Frame,
    was_idle: bool,
    /// The start of what has come since, and where that is.
    unframed: (Vec<u8>, Position),
    /// What the deltas since then have said.
    meaning: Meaning,
    drops: Vec<DroppedSample>,
    error: Option<String>,
    diagnostics: Vec<Diagnostic>,
    drops_seen: usize,
    has_shown_error: bool,
}

/// A walk, and the part of a chunk in which it has not counted lines yet.
struct Step<'a, 'c>(&'a mut Walk, &'c [u8]);

impl Sink for Step<'_, '_> {
    fn delta(&mut self, delta: Delta<'_>, frame: Range<u64>) {
        let Self(walk, _) = self;
        // What detection held back, or the end brings out, is not the doing of the next frame.
        if !frame.is_empty() && walk.origin + frame.start >= walk.unframed.1.offset {
            walk.meaning.take(delta);
        }
        match delta {
            Delta::Dropped { reason, offset, sample } if walk.drops_seen < MAX_DROPS_SHOWN => {
                walk.drops_seen += 1;
                let mut dropped = DroppedSample::default();
                (dropped.reason, dropped.sample) = (reason.to_owned(), sample.to_owned());
                dropped.offset = walk.origin + offset;
                walk.drops.push(dropped);
            }
            Delta::Error(error) => walk.error = Some(error.to_string()),
            _ => {}
        }
    }

    fn frame(&mut self, frame: &internal::Frame<'_>) {
        let Self(walk, rest) = self;
        let len = (walk.origin + frame.range().end).saturating_sub(walk.position.offset);
        walk.position.advance(rest.split_off(..len as usize).unwrap_or_default());
        let line = walk.position.line - memchr::memchr_iter(b'\n', frame.raw).count() as u64;
        let start = Position { offset: walk.origin + frame.offset, line };

        // A file can hold millions of the same keep-alive.
        let is_idle = walk.meaning.is_empty();
        let is_copy = is_idle && walk.was_idle && walk.frame.raw == frame.raw;
        walk.was_idle = is_idle;
        if is_copy && walk.table.repeat() {
            return walk.place_frame(start);
        }
        walk.frame.fill(frame.raw, frame.label(), frame.framing());
        walk.frame.payload = frame.text();
        walk.place_frame(start);
        // Only the result shows whether an unfinished frame is cut off.
        if !frame.is_unfinished {
            walk.add_row();
        }
    }
}

impl Walk {
    pub fn new(file: &str, input: &Input, folds: bool) -> Self {
        let origin = input.origin();
        Self {
            table: Table::new(input.timed_tape().is_some(), folds),
            origin: origin.offset,
            position: origin,
            is_tape: input.tape().is_some(),
            frame: Frame::new(file),
            unframed: (Vec::new(), origin),
            ..Self::default()
        }
    }

    /// Reads a chunk, which arrived at `at`, and adds a row for each frame that it completes.
    pub fn push(&mut self, chunk: &[u8], at: Option<Duration>, reading: &mut Reading) {
        self.at = at;
        let mut step = Step(self, chunk);
        reading.push_to(chunk, &mut step);
        let (rest, unframed) = (step.1, &mut self.unframed.0);
        unframed.extend_from_slice(&rest[..rest.len().min(MAX_UNFRAMED - unframed.len())]);
        self.position.advance(rest);
    }

    /// Gives the result, and adds a row for bytes that no frame's end followed.
    pub fn finish(&mut self, reading: Reading, input: &Input) -> anyhow::Result<Finished> {
        let (has_stopped, frames) = (reading.has_stopped(), self.frame.number);
        let finished = reading.finish_to(input, &mut Step(self, &[]))?;
        let truncation = finished.result.integrity.truncation.as_ref();
        let (unframed, mut start) = mem::take(&mut self.unframed);

        // A limit of the result stops the collapser earlier, in a frame that has its row already.
        if let Some(stop) = truncation.filter(|stop| has_stopped && stop.offset >= start.offset) {
            let skipped = (stop.offset - start.offset).min(unframed.len() as u64);
            let (blanks, rest) = unframed.split_at(skipped as usize);
            start.advance(blanks);
            let framing = if frames == 0 { Framing::of(&unframed) } else { self.frame.framing };
            self.frame.fill(rest, b"", framing);
            self.place_frame(Position { offset: stop.offset, ..start });
            self.meaning = Meaning::flaw("unreadable");
        } else if truncation.is_some_and(|cut| cut.kind != TruncationKind::NoEnding)
            && !self.meaning.has_substance()
        {
            self.meaning = Meaning::flaw("cut off");
        }
        if self.frame.number > frames {
            self.add_row()
        } else {
            self.diagnose()
        }
        self.table.end_run();
        Ok(finished)
    }

    /// All that is wrong or doubtful.
    pub fn take_diagnostics(&mut self, Finished { result, notes }: &Finished) -> Vec<Diagnostic> {
        let mut found = mem::take(&mut self.diagnostics);
        let error = result.error.as_ref().filter(|_| !self.has_shown_error);
        found
            .extend(error.map(|error| diagnostic::provider_error(&error.to_string(), &self.frame)));
        let truncation = result.integrity.truncation.as_ref();
        found.extend(truncation.map(|cut| diagnostic::truncation(cut, &self.frame)));
        found.extend(diagnostic::of_content(result));
        found.extend(notes.iter().map(diagnostic::warning));
        found
    }

    fn place_frame(&mut self, start: Position) {
        let has_lines = !self.is_tape && self.frame.framing != Framing::EventStream;
        self.frame.number += 1;
        (self.frame.offset, self.frame.line) = (start.offset, has_lines.then_some(start.line));
        self.unframed.0.clear();
        self.unframed.1 = self.position;
    }

    fn add_row(&mut self) {
        self.diagnose();
        let mut meaning = mem::take(&mut self.meaning);
        if let Some(at) = self.at {
            self.timing.add(self.frame.number, at, &meaning);
        }
        if meaning.is_empty() {
            meaning.describe(&self.frame);
        }
        self.table.add(&self.frame, self.at, meaning);
    }

    fn diagnose(&mut self) {
        let drops = self.drops.drain(..).map(|it| diagnostic::dropped(&it, &self.frame));
        self.diagnostics.extend(drops);
        if let Some(error) = self.error.take() {
            self.diagnostics.push(diagnostic::provider_error(&error, &self.frame));
            self.has_shown_error = true;
        }
    }
}
