//! Applies operations. This is where a stream has history, and where deltas are made.

mod arguments;
mod audio;
mod blocks;
mod by_path;
mod calls;
mod digest;
mod dispatch;
mod drops;
mod failure;
mod held;
mod ledger;
mod message;
mod meter;
mod numbering;
mod shortcut;
mod text;
mod unanswered;
mod writer;

use std::mem;

use json_shape::Raw;
use stream_collapse::{Delta, Response, Truncation, TruncationKind};

use self::blocks::Blocks;
use self::drops::Drops;
use self::ledger::Ledger;
pub(crate) use self::ledger::{Listener, Retention};
use self::message::Message;
use self::meter::Meter;
use self::shortcut::Shortcut;
use self::writer::Writer;
use crate::limits::{Limit, Limits};

/// Why an operation was not carried out.
#[derive(Clone, Copy, Debug)]
enum Fault {
    Dropped(&'static str),
    Limit(Limit),
}

const NO_CALL: Fault = Fault::Dropped("arguments for a call that was never opened");

#[derive(Debug)]
pub(crate) struct Assembler {
    message: Message,
    blocks: Blocks,
    meter: Meter,
    drops: Drops,
    shortcut: Option<Shortcut>,
    /// Inside a recap of an item that was finished before.
    skipping: bool,
    has_id: bool,
    has_model: bool,
    has_error: bool,
    has_ending: bool,
    has_end_marker: bool,
    ends_with_choices: bool,
    /// Once this is set, decoding is over.
    truncation: Option<Truncation>,
}

impl Assembler {
    #[inline]
    pub fn new(limits: Limits, retention: Retention) -> Self {
        Self {
            message: Message::new(Ledger::new(retention, limits.result), limits),
            blocks: Blocks::default(),
            meter: Meter::default(),
            drops: Drops::default(),
            shortcut: None,
            skipping: false,
            has_id: false,
            has_model: false,
            has_error: false,
            has_ending: false,
            has_end_marker: false,
            ends_with_choices: false,
            truncation: None,
        }
    }

    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.message.limits
    }

    #[inline]
    pub fn has_stopped(&self) -> bool {
        self.truncation.is_some()
    }

    pub fn has_error(&self) -> bool {
        self.has_error
    }

    /// Whether the last append can be followed by [`append_again`](Self::append_again).
    #[inline]
    pub fn can_append_again(&self) -> bool {
        self.shortcut.is_some()
    }

    /// Appends `text` where the last append went, if it can. If not, nothing has changed.
    #[inline(always)]
    pub fn append_again(&mut self, text: Raw<'_>, listener: &mut Listener<'_>) -> bool {
        let Some(shortcut) = &self.shortcut else { return false };
        shortcut.take(text, &mut self.message, listener)
    }

    pub fn drop_payload(
        &mut self,
        reason: &str,
        payload: &[u8],
        offset: u64,
        listener: &mut Listener<'_>,
    ) {
        drops::report(
            reason,
            payload,
            offset,
            &mut Writer { message: &mut self.message, listener },
        );
    }

    /// Reports a provider's error, unless there has been one.
    pub fn fail(&mut self, payload: &[u8], label: Option<&str>, listener: &mut Listener<'_>) {
        if !mem::replace(&mut self.has_error, true) {
            let error = failure::read(payload, label, self.limits().depth);
            self.message.ledger.emit(Delta::Error(&error), listener);
        }
    }

    /// Notes `[DONE]`.
    pub fn mark_end(&mut self) {
        (self.has_ending, self.has_end_marker) = (true, true);
    }

    pub fn stop(&mut self, kind: TruncationKind, reason: impl Into<String>, offset: u64) {
        self.truncation.get_or_insert_with(|| Truncation::new(kind, reason, offset));
    }

    pub fn stop_at(&mut self, limit: Limit, offset: u64) {
        self.truncation.get_or_insert_with(|| self.message.limits.passed(limit, offset));
    }

    /// Ends a stream of `len` bytes, which should have had the `ending` and perhaps an end marker.
    pub fn finish(
        &mut self,
        len: u64,
        ending: &str,
        has_marker: bool,
        listener: &mut Listener<'_>,
    ) -> Response {
        let choices = &self.message.choices;
        let all_finished = choices.iter().all(|choice| choice.finish_reason.is_some());
        if !(self.has_ending || self.has_error || self.ends_with_choices && all_finished) {
            self.stop(TruncationKind::NoEnding, format!("the stream ended without {ending}"), len);
        }
        let is_complete = self.truncation.is_none() && !self.has_error;

        // What was kept back has been paid for, so none of this can fail.
        self.message.ledger.refund(usize::MAX);
        let mut out = Writer { message: &mut self.message, listener };
        for position in 0..out.message.choices.len() {
            let choice = out.message.choices[position].index;
            let _ = self.blocks.settle(choice, true, &mut out);
            let _ = out.close_choice(choice, is_complete);
        }
        mem::take(&mut self.drops).finish(&mut out);
        match &self.truncation {
            Some(truncation) => out.emit(Delta::Truncated(truncation)),
            None if is_complete && has_marker && !self.has_end_marker => {
                out.emit(Delta::EndMarkerMissing)
            }
            None => {}
        }

        let mut response = mem::take(&mut self.message.ledger.fold).finish();
        // A listener saw each change of the usage. Only the last matters here, and it need not be copied.
        response.usage = self.meter.usage().map(mem::take);
        response
    }
}
