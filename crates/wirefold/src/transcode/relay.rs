//! The sink between a collapser and a stream encoder.

use std::ops::Range;

use stream_collapse::message::At;
use stream_collapse::{Delta, Field, Metadata, Scope};

use super::parsed::{Context, Parsed};
use super::stream_encoder::StreamEncoder;
use super::transcoded::Transcoded;
use crate::markup::Rules;
use crate::sink::Sink;
use crate::{Collapsed, Dialect, Outcome};

/// Passes on each frame's deltas together, so that the output does not depend on the chunks.
#[derive(Debug)]
pub struct Relay {
    pub(super) encoder: StreamEncoder,
    pub(super) context: Context,
    pub(super) waits_for_finish: bool,
    /// One for each choice, of which a collapser allows only so many, if the text may hold markup.
    parsed: Option<Vec<Parsed>>,
    /// Where the frame whose deltas are being gathered starts.
    frame: Option<u64>,
    /// That frame is the source's last.
    is_last: bool,
    has_failed: bool,
}

impl Relay {
    pub(super) fn new(encoder: StreamEncoder, rules: Rules) -> Self {
        Self {
            encoder,
            context: Context { rules, model: None },
            waits_for_finish: false,
            parsed: None,
            frame: None,
            is_last: false,
            has_failed: false,
        }
    }

    pub(super) fn set_source(&mut self, source: Dialect) {
        self.encoder.set_source(source);
        let rules = &self.context.rules;
        self.parsed = (rules.apply_to(source) && (rules.harmony || rules.is_on)).then(Vec::new);
    }

    /// Calls `feed`, and appends to `out` the output for the deltas that it gives this sink.
    #[inline]
    pub fn writing_to<T>(&mut self, out: &mut Vec<u8>, feed: impl FnOnce(&mut Self) -> T) -> T {
        self.encoder.live.out.swap(out);
        let fed = feed(self);
        if self.frame.take().is_some() {
            self.end_frame();
        }
        self.encoder.live.out.swap(out);
        fed
    }

    /// Ends the output as the collapsed source, `result`, ended.
    pub fn finish(mut self, result: Collapsed, out: &mut Vec<u8>) -> Transcoded {
        self.encoder.live.out.swap(out);
        let (is_complete, integrity) = (result.outcome() == Outcome::Complete, &result.integrity);
        self.parsed.iter_mut().flatten().for_each(|it| it.finish(is_complete, &mut self.encoder));
        // A filter may have dropped these.
        let live = &mut self.encoder.live;
        result.error.iter().for_each(|error| live.take(Delta::Error(error)));
        integrity.truncation.iter().for_each(|truncation| live.take(Delta::Truncated(truncation)));
        let unparsed = [
            (integrity.harmony_unparsed, "harmony", &integrity.harmony_note),
            (integrity.markup_unparsed, "markup", &integrity.markup_note),
        ];
        for (_, name, note) in unparsed.into_iter().filter(|(is_unparsed, ..)| *is_unparsed) {
            let how = format_args!("written as text: {}", note.as_deref().unwrap_or_default());
            live.out.adapter.reports.changed(format_args!("integrity.{name}_unparsed"), how);
        }
        live.check_against(&result);
        let (reports, error) = live.finish();
        live.out.swap(out);
        Transcoded { result, reports, error, last_write: live.out.frames.last_write }
    }

    #[inline(always)]
    fn enter(&mut self, frame: u64) {
        if self.frame.replace(frame).is_some_and(|earlier| earlier != frame) {
            self.end_frame();
        }
    }

    #[inline(always)]
    fn end_frame(&mut self) {
        self.parsed.iter_mut().flatten().for_each(|it| it.end_frame(&mut self.encoder));
        let live = &mut self.encoder.live;
        live.flush();
        live.begin_if_chosen();
        if std::mem::take(&mut self.is_last) {
            self.end_stream();
        }
    }

    #[cold]
    fn end_stream(&mut self) {
        self.parsed
            .iter_mut()
            .flatten()
            .for_each(|it| it.finish(!self.has_failed, &mut self.encoder));
        self.encoder.live.end_if_settled();
    }
}

#[inline(always)]
fn of_choice(all: &mut Vec<Parsed>, choice: u64) -> &mut Parsed {
    let position = all.iter().position(|it| it.choice() == choice).unwrap_or_else(|| {
        all.push(Parsed::new(choice));
        all.len() - 1
    });
    &mut all[position]
}

impl Sink for Relay {
    #[inline(never)]
    fn delta(&mut self, delta: Delta<'_>, frame: Range<u64>) {
        self.enter(frame.start);
        let out = &mut self.encoder;
        match (delta, &mut self.parsed) {
            (Delta::Append { choice, block, field, text }, _) => {
                return self.append(At { choice, block }, field, text.as_bytes(), &frame);
            }
            (
                Delta::Start { choice, .. }
                | Delta::Replace { choice, .. }
                | Delta::Attach { to: Scope::Block { choice, .. }, .. }
                | Delta::End { choice, .. }
                | Delta::Finish { choice, .. },
                Some(all),
            ) => return of_choice(all, choice).take(delta, &self.context, out),
            (Delta::Metadata(Metadata::Model(name)), _) => self.context.model = Some(name.into()),
            (Delta::Error(_), _) => self.has_failed = true,
            _ => {}
        }
        out.take(delta);
    }

    fn append(&mut self, at: At, field: Field, text: &[u8], frame: &Range<u64>) {
        self.enter(frame.start);
        let out = &mut self.encoder;
        if out.live.is_cut() {
            return;
        }
        let block = match &mut self.parsed {
            Some(all) => {
                of_choice(all, at.choice).append(at.block, field, text, &self.context, out)
            }
            None => Some(at.block),
        };
        if let Some(block) = block {
            out.append(At { block, ..at }, field, text);
        }
    }

    fn raw_usage(&mut self, key: &[u8], json: &[u8], frame: &Range<u64>) {
        self.enter(frame.start);
        self.encoder.live.take_raw_usage(key, json);
    }

    fn dialect(&mut self, name: &str) {
        name.parse().into_iter().for_each(|source| self.set_source(source));
    }

    fn end_marker(&mut self, frame: Range<u64>) {
        self.enter(frame.start);
        self.is_last |= !std::mem::replace(&mut self.waits_for_finish, true);
    }
}
