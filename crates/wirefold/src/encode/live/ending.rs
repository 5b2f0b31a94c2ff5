//! Ends a live stream: well if it is whole, and otherwise with the dialect's error.

use std::mem;

use stream_collapse::{ErrorClass, Kind, ProviderError, Response, Stop, TruncationKind};

use super::draft::Draft;
use super::lane::Lane;
use super::{CALL_REVISED, Live};
use crate::encode::Report;
use crate::sink::as_str;

impl Live {
    /// The source has given its last event. Writes a successful ending, unless anything is in doubt.
    pub fn end_if_settled(&mut self) {
        self.flush();
        let is_sound = self.head.error.is_none() && self.fault.is_none();
        if self.ending.is_none() && is_sound && self.lanes.iter().all(Lane::is_settled) {
            self.end();
        }
    }

    /// Writes the ending, unless that is done. Trouble that came after it is still written.
    pub fn finish(&mut self) -> Vec<Report> {
        self.flush();
        match self.ending.take() {
            None => self.end(),
            Some(written) => self.review(&written),
        }
        let reports = &mut self.pen.fitter.reports;
        if self.head.integrity.unknown_events > 0 {
            reports.lost("integrity.unknown_events", "events of unknown types are not translated");
        }
        mem::take(&mut reports.list)
    }

    /// Holds what was given to the writer against the collapsed `source`, which knows more: it has
    /// seen all of the markup, and all that a dialect says of its calls.
    pub fn check_against(&mut self, source: &Response) {
        let is_cut = source.choices.iter().any(|choice| choice.stop == Some(Stop::Length));
        if source.integrity.broken_calls > 0 && is_cut {
            self.pen.fitter.reports.changed("integrity.broken_calls", CUT_CALL);
        } else if source.integrity.broken_calls > 0 {
            self.fail(BROKEN_CALL);
        }
        for choice in &source.choices {
            let Some(lane) = self.lane(choice.index) else { continue };
            let of = |kind| self.lanes[lane].drafts.iter().filter(move |it| it.kind == kind);
            let is_same = |kind, text: &str| {
                of(kind).try_fold(text.as_bytes(), |rest, it| rest.strip_prefix(&it.body[..]))
                    == Some(b"")
            };
            let calls = of(Kind::ToolCall).filter(|it| it.has_content()).map(|it| it.name.as_str());
            let has_same_calls = calls.eq(choice.tool_calls().map(|call| call.name));
            if !(is_same(Kind::Text, &choice.text())
                && is_same(Kind::Reasoning, &choice.reasoning()))
            {
                let how =
                    "text or reasoning went out before the rest of the stream gave it another form";
                self.pen
                    .fitter
                    .reports
                    .changed(format_args!("choices[{}].blocks", choice.index), how);
            }
            if !has_same_calls {
                self.retract(CALL_REVISED);
            }
        }
    }

    /// Why the stream is not whole, if it is not.
    fn error(&mut self) -> Option<ProviderError> {
        for position in 0..self.lanes.len() {
            let lane = &self.lanes[position];
            let mut calls =
                lane.drafts.iter().filter(|it| it.kind == Kind::ToolCall && it.has_content());
            let is_missing =
                lane.choice.stop == Some(Stop::ToolCalls) && calls.clone().next().is_none();
            let is_broken = !calls.all(Draft::is_runnable);
            if lane.has_outgrown_call() {
                self.retract(CALL_REVISED);
            } else if is_broken && lane.choice.stop == Some(Stop::Length) {
                self.pen.fitter.reports.changed("integrity.broken_calls", CUT_CALL);
            } else if is_broken || is_missing {
                self.fail(BROKEN_CALL);
            }
        }
        if let Some(fault) = self.revision {
            self.pen
                .fitter
                .reports
                .changed("error", format_args!("the stream ends in an error: {fault}"));
        }
        if self.head.error.is_some() {
            return self.head.error.clone();
        }
        let cut = self.head.integrity.truncation.as_ref();
        let cut = cut.map(|cut| match cut.kind {
            // Its reason may name an end marker, which some clients look for anywhere in a line.
            TruncationKind::NoEnding => "the upstream's response stopped before its end".to_owned(),
            _ => format!("the upstream's response is incomplete: {}", cut.reason),
        });
        let mut error = ProviderError::default();
        (error.message, error.class) =
            (cut.or(self.fault.map(str::to_owned))?, Some(ErrorClass::Server));
        Some(error)
    }

    fn end(&mut self) {
        let error = self.error();
        let has_failed = error.is_some();
        if self.start.is_none()
            && !(has_failed && self.is_blank() && self.pen.writer.can_fail_unstarted())
        {
            self.begin();
        }
        let count = if self.pen.fitter.layout.has_choices { usize::MAX } else { 1 };
        self.lanes.iter_mut().take(count).for_each(|lane| lane.drain(has_failed, &mut self.pen));
        self.ending = Some(self.summary());
        self.write_ending(error);
    }

    /// Owns up to what came after a successful ending.
    fn review(&mut self, written: &Response) {
        let count = if self.pen.fitter.layout.has_choices { usize::MAX } else { 1 };
        let mut has_gone_on = false;
        for lane in self.lanes.iter().take(count) {
            for draft in lane.drafts.iter().filter(|draft| draft.is_unwritten()) {
                let path = format_args!("choices[{}].blocks", lane.choice.index);
                self.pen.fitter.reports.lost(path, "content came after the ending");
                // Half a character is given up only once the stream is over.
                has_gone_on |= draft.kind == Kind::ToolCall
                    || draft.kind.is_prose()
                        && !matches!(as_str(draft.unsent(true)), "" | "\u{fffd}");
            }
        }
        if has_gone_on {
            self.retract("the upstream's response went on after its end");
        }
        if let Some(error) = self.error() {
            let mut response = Response::default();
            response.error = Some(error);
            let fitted = self.pen.fitter.fit(response);
            self.pen.writer.end(&fitted, &mut self.pen.out);
        }
        let now = self.summary();
        let mut late = Vec::from_iter((now.usage != written.usage).then(|| "usage".to_owned()));
        late.extend((now.extra != written.extra).then(|| "extra".to_owned()));
        for choice in &now.choices {
            let (old, index) = (written.choice(choice.index), choice.index);
            let member = if old.is_none_or(|old| old.stop != choice.stop) {
                "finish_reason"
            } else {
                "extra"
            };
            late.extend((old != Some(choice)).then(|| format!("choices[{index}].{member}")));
        }
        late.iter().for_each(|path| self.pen.fitter.reports.lost(path, "it came after the ending"));
    }

    fn write_ending(&mut self, error: Option<ProviderError>) {
        let mut response = self.summary();
        let (fitter, settings) = (&mut self.pen.fitter, &self.pen.settings);
        response.model = settings.model.clone().or(response.model);
        if let Some(start) = &self.start {
            for (path, now, sent) in
                [("id", &mut response.id, &start.id), ("model", &mut response.model, &start.model)]
            {
                match (&now, sent) {
                    (None, Some(sent)) => fitter.reports.invented(path, sent),
                    (Some(now), Some(sent)) if now != sent => {
                        fitter.reports.lost(path, "it came after the start")
                    }
                    _ => {}
                }
                *now = sent.clone().or(now.take());
            }
            let was_sent = response.usage.is_none()
                || fitter.layout.usage.is_required && response.usage == start.usage;
            if error.is_some() && fitter.layout.usage.is_at_both_ends && !was_sent {
                fitter.reports.no_place("usage", "usage in a stream that does not end");
            }
        }
        if settings.omits_usage && fitter.layout.usage.is_opt_in && response.usage.take().is_some()
        {
            fitter.reports.lost("usage", "it was turned off");
        }
        response.error = error;
        response.integrity.truncation = None;
        for (choice, lane) in response.choices.iter_mut().zip(&mut self.lanes) {
            choice.blocks = mem::take(&mut lane.samples);
        }
        let fitted = fitter.fit_with(response, |_, _, _| {});
        self.pen.writer.end(&fitted, &mut self.pen.out);
    }

    fn is_blank(&self) -> bool {
        self.lanes.iter().all(|lane| lane.drafts.is_empty()) && self.head.usage.is_none()
    }

    /// The response so far, without its blocks.
    fn summary(&self) -> Response {
        let mut response = self.head.clone();
        if self.start.is_some() {
            response.choices = self.lanes.iter().map(|lane| lane.choice.clone()).collect();
        }
        response
    }
}

const BROKEN_CALL: &str = "a tool call in the upstream's response is broken";
const CUT_CALL: &str = "a call that the token limit cut ends normally";
