//! Applies operations. This is where a stream has history, and where deltas are made.

mod arguments;
mod audio;
mod blocks;
mod calls;
mod digest;
mod drops;
mod failure;
mod held;
mod ledger;
mod message;
mod meter;
mod numbering;
mod shortcut;
mod text;
mod writer;

use std::borrow::Cow;
use std::mem;

use json_shape::{Raw, Ref, Values};
use stream_collapse::{Delta, Metadata, Response, Scope, Truncation, TruncationKind};

use self::blocks::{Blocks, reread};
use self::drops::Drops;
use self::ledger::Ledger;
pub(crate) use self::ledger::{Listener, Retention};
use self::message::{At, Message};
use self::meter::Meter;
use self::shortcut::Shortcut;
use self::writer::Writer;
use crate::limits::{Limit, Limits};
use crate::op::{Op, Owner, Word};

/// Why an operation was not carried out.
#[derive(Clone, Copy, Debug)]
enum Fault {
    Dropped(&'static str),
    Limit(Limit),
}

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
            let _ = self.blocks.settle(choice, &mut out);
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

    /// Applies the operations of the payload whose frame starts at `offset`.
    pub fn apply(
        &mut self,
        ops: &[Op],
        values: &Values<'_>,
        offset: u64,
        listener: &mut Listener<'_>,
    ) {
        let mut dropped = None;
        for op in ops {
            match self.apply_one(op, values, offset, listener) {
                Ok(()) => {}
                Err(Fault::Dropped(reason)) => _ = dropped.get_or_insert(reason),
                Err(Fault::Limit(limit)) => {
                    self.stop_at(limit, offset);
                    break;
                }
            }
        }
        if let Some(reason) = dropped {
            self.drop_payload(reason, values.get(Ref::ROOT).bytes(), offset, listener);
        }
        if mem::take(&mut self.meter.changed)
            && let Some(listener) = listener
            && let Some(usage) = self.meter.usage()
        {
            listener(Delta::Usage(usage));
        }
    }

    /// The operations that recur in every event come first, and leave the shortcut open.
    #[inline(always)]
    fn apply_one(
        &mut self,
        op: &Op,
        values: &Values<'_>,
        offset: u64,
        listener: &mut Listener<'_>,
    ) -> Result<(), Fault> {
        match *op {
            Op::Append { ref to, text }
                if self.shortcut.as_ref().is_some_and(|shortcut| shortcut.to == *to)
                    && self.append_again(values.get(text), listener) =>
            {
                Ok(())
            }
            Op::Id(_) if self.has_id => Ok(()),
            Op::Model(_) if self.has_model => Ok(()),
            Op::Choice(index) if self.message.position(index).is_ok() => Ok(()),
            Op::Count { counter, value, accounting } => {
                self.meter.count(counter, values.get(value), accounting);
                Ok(())
            }
            Op::Usage { key, value } => {
                self.meter.set_raw(values.get(key), values.get(value), &mut self.message.ledger)
            }
            Op::Extra { of, key, value } => {
                let scope = match of {
                    Owner::Response => Some(Scope::Response),
                    Owner::Choice(index) => Some(Scope::Choice(index)),
                    Owner::CurrentBlock => self.blocks.current.map(At::scope),
                };
                let Some(scope) = scope else { return Ok(()) };
                self.message.ledger.emit_extra(scope, key, values.get(value), listener)
            }
            _ => self.apply_other(op, values, offset, listener),
        }
    }

    #[inline(never)]
    fn apply_other(
        &mut self,
        op: &Op,
        values: &Values<'_>,
        offset: u64,
        listener: &mut Listener<'_>,
    ) -> Result<(), Fault> {
        if self.skipping {
            self.skipping = !matches!(op, Op::ItemEnd);
            return Ok(());
        }
        let shortcut = self.shortcut.take();
        let blocks_before = self.message.block_count;
        let out = &mut Writer { message: &mut self.message, listener };
        let numbering = &mut self.blocks.numbering;
        let text = |value: Option<Ref>| value.map(|value| values.get(value).to_str());
        match *op {
            Op::Append { to, .. } => {
                self.blocks.apply(op, values, out)?;
                let at = self.blocks.current.filter(|_| !self.blocks.is_watching(to, out));
                self.shortcut = at.and_then(|at| Shortcut::new(to, at, out.message));
            }
            Op::Open { number, id, phase } => {
                numbering.start(
                    number,
                    text(id).as_deref(),
                    phase.map(|phase| values.get(phase).json()),
                    out,
                )?;
            }
            Op::Close { number } => out.end_numbered(0, number..=number)?,
            Op::Item { number, id, recap } => {
                self.blocks.current = None;
                self.skipping = !numbering.settle(number, text(id).as_deref(), recap, out)?;
            }
            Op::ItemLogprobs(list) => {
                let list = reread(values.get(list)).filter(|_| !numbering.streamed_logprobs());
                let mut entries = list.iter().flat_map(|list| list.root().items());
                entries.try_for_each(|entry| out.add_logprobs(0, entry.raw().json()))?;
            }
            Op::ItemEnd => numbering.conclude(out)?,
            Op::Choice(index) => _ = out.choose(index)?,
            Op::Logprobs { choice, number, entry } => {
                self.shortcut = shortcut;
                number.map_or(Ok(()), |number| numbering.note_logprobs(number, out))?;
                out.add_logprobs(choice, values.get(entry).json())?;
            }
            Op::Finish { choice, reason, stop, ends_stream } => {
                self.blocks.settle(choice, out)?;
                out.finish(choice, &word(reason, values), stop)?;
                self.ends_with_choices |= ends_stream;
            }
            Op::Id(id) => {
                self.has_id = announce(&values.get(id).to_str(), |id| Metadata::Id(id), out)?
            }
            Op::Model(name) => {
                self.has_model =
                    announce(&values.get(name).to_str(), |name| Metadata::Model(name), out)?
            }
            Op::Error(error) => self.fail(values.get(error).bytes(), None, listener),
            Op::Drop(reason) => return Err(Fault::Dropped(reason)),
            Op::End => self.has_ending = true,
            Op::EndMarker => self.has_end_marker = true,
            _ => self.blocks.apply(op, values, out)?,
        }
        if self.message.block_count > blocks_before
            && let Some(at) = self.blocks.current
        {
            self.drops.watch(at, values.get(Ref::ROOT).bytes(), offset, &mut self.message);
        }
        Ok(())
    }
}

/// Announces an id or model unless it is blank, and tells whether it did.
fn announce(value: &str, fact: fn(&str) -> Metadata<'_>, out: &mut Writer) -> Result<bool, Fault> {
    let is_filled = !value.trim().is_empty();
    if is_filled {
        out.charge(value.len())?;
        out.emit(Delta::Metadata(fact(value)));
    }
    Ok(is_filled)
}

fn word<'a>(word: Word, values: &Values<'a>) -> Cow<'a, str> {
    match word {
        Word::Sent(value) => values.get(value).to_str(),
        Word::Fixed(word) => word.into(),
    }
}
