//! Maps a provider's block numbers to our blocks, and squares finished items with what was streamed.
//!
//! Dialects that number their blocks have one choice.

use std::collections::{BTreeMap, BTreeSet};

use stream_collapse::{Attachment, Delta, Kind};

use super::Fault;
use super::digest::Digest;
use super::ledger::ENTRY;
use super::message::At;
use super::writer::{Opening, Writer};

#[derive(Debug, Default)]
pub(super) struct Numbering {
    /// Our block for each number, kind and part.
    parts: BTreeMap<(i64, Kind, i64), usize>,
    items: BTreeMap<i64, Item>,
    /// The numbers of items by id, since a final output may leave some out or add some.
    numbers: BTreeMap<Digest, i64>,
    settling: Option<Settling>,
}

#[derive(Debug, Default)]
struct Item {
    id: Option<String>,
    /// JSON.
    phase: Option<String>,
    finished: bool,
    has_logprobs: bool,
}

/// An item whose final parts are being read.
#[derive(Debug)]
struct Settling {
    number: i64,
    /// Its streamed blocks that no final part has claimed yet.
    unclaimed: BTreeSet<(Kind, usize)>,
    claimed: i64,
    has_prose: bool,
}

impl Numbering {
    pub fn get(&self, number: i64, kind: Kind, part: i64) -> Option<At> {
        self.parts.get(&(number, kind, part)).map(|&block| At { choice: 0, block })
    }

    /// Opens a block, which takes its item's id unless it has one or is a call.
    pub fn open(&mut self, part: i64, opening: Opening<'_>, out: &mut Writer) -> Result<At, Fault> {
        let item = self.items.get(&opening.number);
        let at = out.open(0, Opening { id: id_for(opening, item), ..opening })?;
        self.parts.insert((opening.number, opening.kind, part), at.block);
        if let Some(phase) = item.and_then(|item| item.phase.as_ref()) {
            out.charge(phase.len())?;
            let attachment = Attachment::Extra { key: "phase", json: phase };
            out.emit(Delta::Attach { to: at.scope(), attachment });
        }
        Ok(at)
    }

    /// Starts afresh under `number`, unless this only announces the same item again.
    pub fn start(
        &mut self,
        number: i64,
        id: Option<&str>,
        phase: Option<&str>,
        out: &mut Writer,
    ) -> Result<(), Fault> {
        let known = self.items.get(&number);
        if id.is_some() && known.is_some_and(|item| item.id.as_deref() == id && !item.finished) {
            return Ok(());
        }
        out.end_numbered(0, number..=number)?;
        self.take_parts(number);
        self.items.remove(&number);
        if id.is_some() || phase.is_some() {
            out.charge(phase.map_or(0, str::len))?;
            self.item(number, id, out)?.phase = phase.map(str::to_owned);
        }
        Ok(())
    }

    /// Begins to read a finished item. Tells whether its parts are wanted.
    pub fn settle(
        &mut self,
        mut number: i64,
        id: Option<&str>,
        recap: bool,
        out: &mut Writer,
    ) -> Result<bool, Fault> {
        if let Some(id) = id.filter(|_| recap) {
            number = self.numbers.get(&Digest::of(id)).copied().unwrap_or(number);
        }
        match self.items.get(&number).filter(|item| item.finished) {
            Some(_) if recap => return Ok(false),
            // The number is in use again, for another item.
            Some(item) if item.id.as_deref() != id => self.start(number, None, None, out)?,
            _ => {}
        }
        self.item(number, id, out)?.finished = true;
        let unclaimed = self.take_parts(number);
        self.settling = Some(Settling { number, unclaimed, claimed: 0, has_prose: false });
        Ok(true)
    }

    /// The block for the item's next final part: the next streamed one of its kind, whatever index
    /// that had, or else a new one.
    pub fn claim(&mut self, opening: Opening<'_>, out: &mut Writer) -> Result<At, Fault> {
        let settling = self.settling.as_mut().ok_or(Fault::Dropped("a part outside any item"))?;
        let (opening, part) = (Opening { number: settling.number, ..opening }, settling.claimed);
        settling.claimed += 1;
        settling.has_prose |= matches!(opening.kind, Kind::Text | Kind::Reasoning | Kind::Refusal);

        let at = match settling.take(opening.kind) {
            Some(at) => at,
            None if opening.kind == Kind::Other
                && let Some(call) = settling.take(Kind::ToolCall) =>
            {
                out.demote(call, opening.name.unwrap_or_default())?;
                call
            }
            None => return self.open(part, opening, out),
        };
        self.parts.insert((opening.number, opening.kind, part), at.block);
        if let Some(id) = id_for(opening, self.items.get(&opening.number)) {
            out.set_id(at, id)?;
        }
        Ok(at)
    }

    /// Withdraws what was streamed and is not among the item's final parts.
    pub fn conclude(&mut self, out: &mut Writer) -> Result<(), Fault> {
        let Some(settled) = self.settling.take() else { return Ok(()) };
        for (kind, block) in settled.unclaimed {
            let at = At { choice: 0, block };
            if settled.has_prose && out.message.block(at).is_prose() {
                out.set(at, "")?;
                out.set_citations(at, &[])?;
            } else if kind == Kind::Other && settled.claimed > 0 {
                out.release(at);
            }
        }
        out.end_numbered(0, settled.number..=settled.number)
    }

    pub fn note_logprobs(&mut self, number: i64, out: &mut Writer) -> Result<(), Fault> {
        self.item(number, None, out).map(|item| item.has_logprobs = true)
    }

    /// Whether the item being finished streamed its log probabilities.
    pub fn streamed_logprobs(&self) -> bool {
        let item = self.settling.as_ref().and_then(|settling| self.items.get(&settling.number));
        item.is_some_and(|item| item.has_logprobs)
    }

    fn item(
        &mut self,
        number: i64,
        id: Option<&str>,
        out: &mut Writer,
    ) -> Result<&mut Item, Fault> {
        if !self.items.contains_key(&number) {
            out.charge(2 * ENTRY)?;
        }
        let item = self.items.entry(number).or_default();
        if let Some(id) = id.filter(|&id| item.id.as_deref() != Some(id)) {
            out.charge(ENTRY + id.len())?;
            item.id = Some(id.to_owned());
            self.numbers.insert(Digest::of(id), number);
        }
        Ok(item)
    }

    fn take_parts(&mut self, number: i64) -> BTreeSet<(Kind, usize)> {
        let all = (number, Kind::Text, i64::MIN)..=(number, Kind::Other, i64::MAX);
        self.parts.extract_if(all, |_, _| true).map(|((_, kind, _), block)| (kind, block)).collect()
    }
}

impl Settling {
    fn take(&mut self, kind: Kind) -> Option<At> {
        let first = *self.unclaimed.range((kind, 0)..=(kind, usize::MAX)).next()?;
        self.unclaimed.remove(&first);
        Some(At { choice: 0, block: first.1 })
    }
}

fn id_for<'a>(opening: Opening<'a>, item: Option<&'a Item>) -> Option<&'a str> {
    opening.id.or_else(|| item.filter(|_| opening.kind != Kind::ToolCall)?.id.as_deref())
}
