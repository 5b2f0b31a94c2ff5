//! The sink between a collapser and a stream encoder.

use std::ops::Range;

use stream_collapse::message::At;
use stream_collapse::{Delta, Field};

use super::StreamEncoder;
use super::markup::{LiveMarkup, Parsers};
use crate::sink::{Sink, append};
use crate::{Collapsed, Dialect, Outcome, Report};

/// Passes on each frame's deltas together, so that the output does not depend on the chunks.
#[derive(Debug)]
pub struct Relay {
    pub(super) encoder: StreamEncoder,
    pub(super) parsers: Parsers,
    pub(super) waits_for_finish: bool,
    /// Only for a source whose text may hold markup.
    markup: Option<LiveMarkup>,
    /// Where the frame whose deltas are being gathered starts.
    frame: Option<u64>,
    /// That frame is the source's last.
    is_last: bool,
    has_failed: bool,
}

impl Relay {
    pub(super) fn new(encoder: StreamEncoder, (harmony, markup): (bool, bool)) -> Self {
        let parsers = Parsers { harmony, options: markup.then(markup_lexer::Options::new) };
        Self {
            encoder,
            parsers,
            waits_for_finish: false,
            markup: None,
            frame: None,
            is_last: false,
            has_failed: false,
        }
    }

    pub(super) fn set_source(&mut self, source: Dialect) {
        self.encoder.set_source(source);
        let is_parsed = self.parsers.harmony || self.parsers.options.is_some();
        self.markup = (source.spec().harmony && is_parsed).then(LiveMarkup::default);
    }

    /// Calls `feed`, and appends to `out` the output for the deltas that it gives this sink.
    #[inline]
    pub fn writing_to<T>(&mut self, out: &mut Vec<u8>, feed: impl FnOnce(&mut Self) -> T) -> T {
        self.encoder.swap(out);
        let fed = feed(self);
        if self.frame.take().is_some() {
            self.end_frame();
        }
        self.encoder.swap(out);
        fed
    }

    /// Ends the output as the collapsed `source` ended.
    pub fn finish(mut self, source: &Collapsed, out: &mut Vec<u8>) -> Vec<Report> {
        self.encoder.swap(out);
        let (live, integrity) = (&mut self.encoder.live, &source.integrity);
        source.error.iter().for_each(|error| live.take(Delta::Error(error)));
        integrity.truncation.iter().for_each(|truncation| live.take(Delta::Truncated(truncation)));
        if let Some(markup) = &mut self.markup {
            markup.finish(source.outcome() == Outcome::Complete, &self.parsers, live);
        }
        let unparsed = [
            (integrity.harmony_unparsed, "harmony", &integrity.harmony_note),
            (integrity.markup_unparsed, "markup", &integrity.markup_note),
        ];
        for (_, name, note) in unparsed.into_iter().filter(|(is_unparsed, ..)| *is_unparsed) {
            let how = format_args!("written as text: {}", note.as_deref().unwrap_or_default());
            live.pen.fitter.reports.changed(format_args!("integrity.{name}_unparsed"), how);
        }
        live.check_against(source);
        let reports = live.finish();
        self.encoder.swap(out);
        reports
    }

    #[inline(always)]
    fn enter(&mut self, frame: u64) {
        if self.frame.replace(frame).is_some_and(|earlier| earlier != frame) {
            self.end_frame();
        }
    }

    #[inline(always)]
    fn end_frame(&mut self) {
        let live = &mut self.encoder.live;
        live.flush();
        live.begin_if_chosen();
        if std::mem::take(&mut self.is_last) {
            self.end_stream();
        }
    }

    #[cold]
    fn end_stream(&mut self) {
        if let Some(markup) = &mut self.markup {
            markup.finish(!self.has_failed, &self.parsers, &mut self.encoder.live);
        }
        self.encoder.live.end_if_settled();
    }
}

impl Sink for Relay {
    #[inline(never)]
    fn delta(&mut self, delta: Delta<'_>, frame: Range<u64>) {
        self.enter(frame.start);
        self.has_failed |= matches!(delta, Delta::Error(_));
        match &mut self.markup {
            Some(markup) => markup.take(delta, &self.parsers, &mut self.encoder.live),
            None => self.encoder.live.take(delta),
        }
    }

    fn append(&mut self, at: At, field: Field, text: &[u8], frame: &Range<u64>) {
        self.enter(frame.start);
        let block = match &self.markup {
            Some(markup) => markup.plain_block(at.choice, field, text),
            None => Some(at.block),
        };
        if !block.is_some_and(|block| self.encoder.live.pass(At { block, ..at }, field, text)) {
            std::hint::cold_path();
            self.delta(append(at, field, text), frame.clone());
        }
    }

    fn dialect(&mut self, name: &str) {
        name.parse().into_iter().for_each(|source| self.set_source(source));
    }

    fn end_marker(&mut self, frame: Range<u64>) {
        self.enter(frame.start);
        self.is_last |= !std::mem::replace(&mut self.waits_for_finish, true);
    }
}
