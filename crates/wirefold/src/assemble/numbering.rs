//! Maps a provider's block numbers to our blocks, and squares finished items with what was streamed.
//!
//! Dialects that number their blocks have one choice.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use stream_collapse::{Attachment, Delta, Kind};

use super::Fault;
use super::digest::Digest;
use super::ledger::ENTRY;
use super::message::At;
use super::writer::{Opening, Writer};
use crate::op::Class;

#[derive(Debug, Default)]
pub(super) struct Numbering {
    /// Our block for each number, kind and part.
    parts: BTreeMap<(i64, Kind, i64), usize>,
    items: BTreeMap<i64, Item>,
    /// The numbers of items, by id.
    numbers: BTreeMap<Digest, i64>,
    /// The numbers that the final output has accounted for so far.
    recapped: BTreeSet<i64>,
    settling: Option<Settling>,
}

#[derive(Debug, Default)]
struct Item {
    id: Option<String>,
    /// JSON.
    phase: Option<String>,
    class: Option<Class>,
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

    /// A block under `number` that is still being streamed, whatever its part.
    pub fn unfinished(&self, number: i64, kind: Kind, out: &mut Writer) -> Option<At> {
        let (_, &block) =
            self.parts.range((number, kind, i64::MIN)..=(number, kind, i64::MAX)).next_back()?;
        Some(At { choice: 0, block }).filter(|&at| !out.message.block(at).ended)
    }

    pub fn restart(&mut self, number: i64, out: &mut Writer) -> Result<(), Fault> {
        self.take_parts(number);
        self.items.remove(&number);
        out.end_numbered(0, number..=number)
    }

    /// Notes an item, which may have been announced or even streamed already.
    pub fn announce(
        &mut self,
        number: i64,
        id: Option<&str>,
        class: Class,
        phase: Option<&str>,
        out: &mut Writer,
    ) -> Result<(), Fault> {
        let is_another = |item: &Item| {
            item.finished || item.class.is_some() && (id.is_none() || item.id.as_deref() != id)
        };
        if self.items.get(&number).is_some_and(is_another) {
            self.restart(number, out)?;
        }
        out.charge(phase.map_or(0, str::len))?;
        let item = self.item(number, id, out)?;
        (item.class, item.phase) = (Some(class), phase.map(str::to_owned));
        Ok(())
    }

    /// Begins to read a finished item. Tells whether its parts are wanted.
    pub fn settle(
        &mut self,
        mut number: i64,
        id: Option<&str>,
        class: Class,
        recap: bool,
        out: &mut Writer,
    ) -> Result<bool, Fault> {
        if recap {
            number = self.recapped_number(number, id, class);
        }
        match self.items.get(&number).filter(|item| item.finished) {
            Some(_) if recap => return Ok(false),
            // The number is in use again, for another item.
            Some(item) if id.is_none() || item.id.as_deref() != id => self.restart(number, out)?,
            _ => {}
        }
        let item = self.item(number, id, out)?;
        (item.class, item.finished) = (Some(class), true);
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

    /// The number of the item at `position` in a final output, which may leave items out or add some.
    fn recapped_number(&mut self, position: i64, id: Option<&str>, class: Class) -> i64 {
        if position == 0 {
            self.recapped.clear();
        }
        let fits =
            |number: &i64| !self.recapped.contains(number) && self.class(*number) == Some(class);
        let by_id = id.and_then(|id| self.numbers.get(&Digest::of(id)).copied());
        // Deltas that came with no item could be any item's.
        let unannounced = self.parts.keys().take(16).map(|&(number, ..)| number);
        let unannounced = unannounced
            .filter(|number| self.items.get(number).is_none_or(|item| item.class.is_none()));
        let known = by_id.into_iter().chain([position]).chain(unannounced).find(fits);
        let spare = if self.class(position).is_none() {
            position
        } else {
            i64::MAX - self.items.len() as i64
        };
        let number = known.unwrap_or(spare);
        self.recapped.insert(number);
        number
    }

    fn class(&self, number: i64) -> Option<Class> {
        self.items.get(&number).and_then(|item| item.class).or_else(|| {
            Some(match self.parts.range(all_parts(number)).next()?.0.1 {
                Kind::Text | Kind::Refusal => Class::Message,
                Kind::Reasoning => Class::Reasoning,
                _ => Class::Tool,
            })
        })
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
        self.parts
            .extract_if(all_parts(number), |_, _| true)
            .map(|((_, kind, _), block)| (kind, block))
            .collect()
    }
}

impl Settling {
    fn take(&mut self, kind: Kind) -> Option<At> {
        let first = *self.unclaimed.range((kind, 0)..=(kind, usize::MAX)).next()?;
        self.unclaimed.remove(&first);
        Some(At { choice: 0, block: first.1 })
    }
}

fn all_parts(number: i64) -> RangeInclusive<(i64, Kind, i64)> {
    (number, Kind::Text, i64::MIN)..=(number, Kind::Other, i64::MAX)
}

fn id_for<'a>(opening: Opening<'a>, item: Option<&'a Item>) -> Option<&'a str> {
    opening.id.or_else(|| item.filter(|_| opening.kind != Kind::ToolCall)?.id.as_deref())
}
