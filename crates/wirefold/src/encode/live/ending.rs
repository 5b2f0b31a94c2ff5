//! Ends a live stream: well if it is whole, and otherwise with the dialect's error.

use std::mem;

use stream_collapse::message::validated;
use stream_collapse::{ErrorClass, Kind, ProviderError, Response, Stop, TruncationKind};

use super::cursor::{Stage, View};
use super::order::Order;
use super::{CALL_REVISED, Live};
use crate::encode::report::Report;

impl Live {
    /// The source has given its last event. Writes a successful ending, unless anything is in doubt.
    pub fn end_if_settled(&mut self) {
        self.flush();
        let is_sound = self.out.message.head().error.is_none() && self.fault.is_none();
        if self.ending.is_none() && is_sound && self.orders.iter().all(|it| self.is_settled(it)) {
            self.end();
        }
    }

    /// Writes the ending, unless that is done. Trouble that came after it is still written, and given.
    pub fn finish(&mut self) -> (Vec<Report>, Option<ProviderError>) {
        self.flush();
        let error = match self.ending.take() {
            None => self.end(),
            Some(written) => self.review(&written),
        };
        let reports = &mut self.out.adapter.reports;
        if self.out.message.head().integrity.unknown_events > 0 {
            reports.lost("integrity.unknown_events", "events of unknown types are not translated");
        }
        (mem::take(&mut reports.list), error)
    }

    /// Whether nothing that has come could still be completed or corrected.
    fn is_settled(&self, order: &Order) -> bool {
        let (mut views, is_halted) = (order.views(&self.out.message), is_halt(self.stop(order)));
        (self.stop(order) != Some(Stop::ToolCalls) || views.clone().any(View::is_call))
            && views.all(|view| match view.entry.kind {
                // Of any other call, only the collapsed source can tell whether it is whole.
                Kind::ToolCall => {
                    let is_whole = view.is_complete_call() || view.is_over();
                    view.has_content() && is_whole && !view.is_outgrown_call() && !is_halted
                }
                Kind::WebSearch | Kind::Other => view.entry.has_ended,
                _ => true,
            })
    }

    fn stop(&self, order: &Order) -> Option<Stop> {
        self.out.message.choice(order.choice)?.stop
    }

    /// Why the stream is not whole, if it is not.
    fn error(&mut self) -> Option<ProviderError> {
        // The token limit or a filter may cut a call, which is no fault of the server's.
        let mut is_explained = false;
        for position in 0..self.orders.len() {
            let (order, stop) = (&self.orders[position], self.stop(&self.orders[position]));
            let calls =
                order.views(&self.out.message).filter(|it| it.is_call() && it.has_content());
            let is_missing = stop == Some(Stop::ToolCalls) && calls.clone().next().is_none();
            let is_broken = !calls.clone().all(View::is_runnable);
            let is_closed = |it: View<'_>| matches!(it.cursor.stage, Stage::Closed);
            let may_be_cut = is_halt(stop) && !calls.clone().all(is_closed);
            if { calls }.any(View::is_outgrown_call) {
                self.retract(CALL_REVISED);
            } else if may_be_cut && (is_broken || self.out.adapter.has_broken_calls) {
                (is_explained, self.out.adapter.has_broken_calls) = (true, true);
                self.out.adapter.reports.changed("integrity.broken_calls", CUT_CALL);
            } else if is_missing && self.filtered.calls {
                _ = self.out.message.edit(&mut ()).finish(order.choice, "", Stop::End);
            } else if is_broken || is_missing {
                self.fail(BROKEN_CALL);
            }
        }
        if self.out.adapter.has_broken_calls && !is_explained {
            self.fail(BROKEN_CALL);
        }
        if let Some(fault) = self.revision {
            self.out
                .adapter
                .reports
                .changed("error", format_args!("the stream ends in an error: {fault}"));
        }
        if self.out.message.head().error.is_some() {
            return self.out.message.head().error.clone();
        }
        let cut = self.cut.as_ref();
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

    fn end(&mut self) -> Option<ProviderError> {
        // Nothing may turn up in the drain that would have made the ending an error.
        if self.orders.iter().any(|order| order.would_reorder_text(&self.out.message)) {
            self.retract("the upstream added to its text in the middle");
        }
        let error = self.error();
        let has_failed = error.is_some();
        if self.start.is_none()
            && !(has_failed && self.is_blank() && self.out.writer.can_fail_unstarted())
        {
            self.begin();
        }
        let count = if self.out.adapter.layout.has_choices { usize::MAX } else { 1 };
        self.orders.iter_mut().take(count).for_each(|it| it.drain(has_failed, &mut self.out));
        self.ending = Some(self.summary());
        self.write_ending(error.clone());
        error
    }

    /// Owns up to what came after a successful ending.
    fn review(&mut self, written: &Response) -> Option<ProviderError> {
        let count = if self.out.adapter.layout.has_choices { usize::MAX } else { 1 };
        let mut has_gone_on = false;
        for order in self.orders.iter().take(count) {
            for view in order
                .views(&self.out.message)
                .filter(|view| view.is_unwritten() && !view.is_blank())
            {
                let path = format_args!("choices[{}].blocks", order.choice);
                self.out.adapter.reports.lost(path, "content came after the ending");
                // Half a character is given up only once the stream is over.
                has_gone_on |= view.is_call()
                    || view.entry.kind.is_prose()
                        && !matches!(validated(view.unsent(true).trim_ascii()), "" | "\u{fffd}");
            }
        }
        if has_gone_on {
            self.retract("the upstream's response went on after its end");
        }
        let error = self.error();
        if error.is_some() {
            let mut response = Response::default();
            response.error.clone_from(&error);
            let adapted = self.out.adapter.adapt(response);
            self.out.writer.end(&adapted, &mut self.out.frames);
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
        late.iter()
            .for_each(|path| self.out.adapter.reports.lost(path, "it came after the ending"));
        error
    }

    fn write_ending(&mut self, error: Option<ProviderError>) {
        let mut response = self.summary();
        let (adapter, settings) = (&mut self.out.adapter, &self.settings);
        response.model = settings.model.clone().or(response.model);
        if let Some(start) = &self.start {
            for (path, now, sent) in
                [("id", &mut response.id, &start.id), ("model", &mut response.model, &start.model)]
            {
                match (&now, sent) {
                    (None, Some(sent)) => adapter.reports.invented(path, sent),
                    (Some(now), Some(sent)) if now != sent => {
                        adapter.reports.lost(path, "it came after the start")
                    }
                    _ => {}
                }
                *now = sent.clone().or(now.take());
            }
            let was_sent = response.usage.is_none()
                || adapter.layout.usage.is_required && response.usage == start.usage;
            if error.is_some() && adapter.layout.usage.is_at_both_ends && !was_sent {
                adapter.reports.no_place("usage", "usage in a stream that does not end");
            }
        }
        if settings.omits_usage && adapter.layout.usage.is_opt_in && response.usage.take().is_some()
        {
            adapter.reports.lost("usage", "it was turned off");
        }
        response.error = error;
        for (choice, order) in response.choices.iter_mut().zip(&mut self.orders) {
            choice.blocks = mem::take(&mut order.written.samples);
            // Its only call may have been withdrawn.
            let has_calls = order.views(&self.out.message).any(View::is_call);
            choice.blocks.retain(|it| has_calls || it.kind() != Kind::ToolCall);
        }
        let adapted = adapter.adapt_with(response, |_, _, _| {});
        self.out.writer.end(&adapted, &mut self.out.frames);
    }

    fn is_blank(&self) -> bool {
        self.orders.iter().all(|order| order.cursors.is_empty())
            && self.out.message.head().usage.is_none()
    }

    /// The response so far, without its blocks.
    fn summary(&self) -> Response {
        let mut response = self.out.message.head().clone();
        if self.start.is_some() {
            response.choices = self.out.message.choices().cloned().collect();
        }
        response
    }
}

fn is_halt(stop: Option<Stop>) -> bool {
    matches!(stop, Some(Stop::Length | Stop::Filtered))
}

const BROKEN_CALL: &str = "a tool call in the upstream's response is broken";
const CUT_CALL: &str = "a call that the token limit or a filter cut ends normally";
