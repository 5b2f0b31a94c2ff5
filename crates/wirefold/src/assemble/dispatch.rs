//! Sends each operation to the part of the assembler that deals with it.

use std::borrow::Cow;
use std::mem;

use json_shape::{Ref, Values};
use stream_collapse::{Delta, Metadata, Scope};

use super::blocks::reread;
use super::message::At;
use super::shortcut::Shortcut;
use super::writer::Writer;
use super::{Assembler, Fault, Listener};
use crate::op::{Op, Owner, Word};

impl Assembler {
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
            Op::Open { number } => numbering.restart(number, out)?,
            Op::AddItem { number, id, class, phase } => {
                let phase = phase.map(|phase| values.get(phase).json());
                numbering.announce(number, text(id).as_deref(), class, phase, out)?;
            }
            Op::Close { number } => out.end_numbered(0, number..=number)?,
            Op::Item { number, id, class, recap } => {
                self.blocks.current = None;
                self.skipping =
                    !numbering.settle(number, text(id).as_deref(), class, recap, out)?;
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
                self.blocks.settle(choice, false, out)?;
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

pub(super) fn word<'a>(word: Word, values: &Values<'a>) -> Cow<'a, str> {
    match word {
        Word::Sent(value) => values.get(value).to_str(),
        Word::Fixed(word) => word.into(),
    }
}
