//! Tells which item and block an event is for, and squares finished items with what was streamed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use stream_collapse::message::{At, ENTRY, Opening};
use stream_collapse::{Attachment, Field, Kind};

use super::op::{Class, Identity, Place, Stage};
use crate::apply::{Applied, Assembler, Fault, NO_CALL};

#[derive(Debug, Default)]
pub(crate) struct Items {
    /// Our block for each number, kind and part.
    parts: BTreeMap<(i64, Kind, i64), At>,
    items: BTreeMap<i64, Item>,
    /// The numbers of items, by id.
    numbers: BTreeMap<String, i64>,
    /// The numbers that the final output has accounted for so far.
    recapped: BTreeSet<i64>,
    finishing: Option<Finishing>,
    /// Calls look like the client's until their output follows. Each one's block and item, by its id.
    pub(super) unanswered: BTreeMap<String, (At, String)>,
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
struct Finishing {
    number: i64,
    /// Its streamed blocks that no final part has claimed yet.
    unclaimed: BTreeSet<(Kind, At)>,
    claimed: i64,
    has_prose: bool,
}

impl Items {
    pub fn part(&self, number: i64, kind: Kind, part: i64) -> Option<At> {
        self.parts.get(&(number, kind, part)).copied()
    }

    pub fn has_parts(&self, number: i64) -> bool {
        self.parts.range(all_parts(number)).next().is_some()
    }

    /// The block for text at some `stage`. Only a call cannot open that way.
    pub fn find(
        &mut self,
        to: Place,
        kind: Kind,
        stage: Stage,
        out: &mut Assembler,
    ) -> Applied<At> {
        let at = match to {
            Place::Part(number, part) if let Some(at) = self.part(number, kind, part) => at,
            Place::Part(number, _) if kind == Kind::ToolCall => {
                self.part(number, Kind::Other, 0).ok_or(NO_CALL)?
            }
            // The index of a part can be off, so a final text is taken for one that is in progress.
            Place::Part(number, _)
                if stage == Stage::Done
                    && let Some(at) = self.open_text(number, kind, out) =>
            {
                at
            }
            Place::Part(..) | Place::Next => self.block(to, Opening::of(kind), out)?,
        };
        Ok(*out.notes.current.insert(at))
    }

    /// The block at a place, which opens if there is none.
    pub fn block(&mut self, to: Place, opening: Opening<'_>, out: &mut Assembler) -> Applied<At> {
        let at = match to {
            Place::Part(number, part) if let Some(at) = self.part(number, opening.kind, part) => at,
            Place::Part(number, part) => self.open(part, Opening { number, ..opening }, out)?,
            Place::Next => self.claim(opening, out)?,
        };
        Ok(*out.notes.current.insert(at))
    }

    /// Notes an item, which may have been announced or even streamed already.
    pub fn announce(
        &mut self,
        item: Identity<&str>,
        phase: Option<&str>,
        out: &mut Assembler,
    ) -> Applied {
        let Identity { number, id, class } = item;
        let is_another = |item: &Item| {
            item.finished || item.class.is_some() && (id.is_none() || item.id.as_deref() != id)
        };
        if self.items.get(&number).is_some_and(is_another) {
            self.restart(number, out)?;
        }
        out.message.charge(0, phase.map_or(0, str::len))?;
        let item = self.item(number, id, out)?;
        (item.class, item.phase) = (Some(class), phase.map(str::to_owned));
        Ok(())
    }

    /// Begins to read a finished item. Tells whether its parts are wanted.
    pub fn begin_finished(
        &mut self,
        item: Identity<&str>,
        recap: bool,
        out: &mut Assembler,
    ) -> Applied<bool> {
        let Identity { mut number, id, class } = item;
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
        self.finishing = Some(Finishing { number, unclaimed, claimed: 0, has_prose: false });
        Ok(true)
    }

    /// Withdraws what was streamed and is not among the item's final parts.
    pub fn end_finished(&mut self, out: &mut Assembler) -> Applied {
        let Some(item) = self.finishing.take() else { return Ok(()) };
        for (kind, at) in item.unclaimed {
            if item.has_prose && out.message.block(at).kind.is_prose() {
                out.set(at, b"")?;
                out.message.replace_citations(at, &[])?;
            } else if kind == Kind::Other && item.claimed > 0 {
                out.release(at)?;
            }
        }
        out.end_numbered(0, item.number..=item.number)
    }

    pub fn note_logprobs(&mut self, number: i64, out: &mut Assembler) -> Applied {
        self.item(number, None, out).map(|item| item.has_logprobs = true)
    }

    /// Whether the item being finished streamed its log probabilities.
    pub fn streamed_logprobs(&self) -> bool {
        let item = self.finishing.as_ref().and_then(|finishing| self.items.get(&finishing.number));
        item.is_some_and(|item| item.has_logprobs)
    }

    /// Opens a block, which takes its item's id unless it has one or is a call.
    fn open(&mut self, part: i64, opening: Opening<'_>, out: &mut Assembler) -> Applied<At> {
        let item = self.items.get(&opening.number);
        let at = out.open(Opening { id: id_for(opening, item), ..opening })?;
        self.parts.insert((opening.number, opening.kind, part), at);
        if let Some(json) = item.and_then(|item| item.phase.as_deref()) {
            out.message.attach(at.into(), Attachment::Extra { key: "phase", json })?;
        }
        Ok(at)
    }

    /// The block for the item's next final part: the next streamed one of its kind, whatever index
    /// that had, or else a new one.
    fn claim(&mut self, opening: Opening<'_>, out: &mut Assembler) -> Applied<At> {
        let item = self.finishing.as_mut().ok_or(Fault::Dropped("a part outside any item"))?;
        let (opening, part) = (Opening { number: item.number, ..opening }, item.claimed);
        item.claimed += 1;
        item.has_prose |= opening.kind.is_prose();
        let at = match item.take(opening.kind) {
            Some(at) => at,
            None if opening.kind == Kind::Other
                && let Some(call) = item.take(Kind::ToolCall) =>
            {
                out.demote(call, opening.name.unwrap_or_default())?;
                call
            }
            None => return self.open(part, opening, out),
        };
        self.parts.insert((opening.number, opening.kind, part), at);
        if let Some(id) = id_for(opening, self.items.get(&opening.number)) {
            out.message.replace(at, Field::Id, id.as_bytes())?;
        }
        Ok(at)
    }

    fn open_text(&self, number: i64, kind: Kind, out: &Assembler) -> Option<At> {
        let mut parts = self.parts.range((number, kind, i64::MIN)..=(number, kind, i64::MAX));
        Some(*parts.next_back()?.1)
            .filter(|&at| kind == Kind::Text && !out.message.block(at).has_ended)
    }

    fn restart(&mut self, number: i64, out: &mut Assembler) -> Applied {
        self.take_parts(number);
        self.items.remove(&number);
        out.end_numbered(0, number..=number)
    }

    /// The number of the item at `position` in a final output, which may leave items out or add some.
    fn recapped_number(&mut self, position: i64, id: Option<&str>, class: Class) -> i64 {
        if position == 0 {
            self.recapped.clear();
        }
        let fits =
            |number: &i64| !self.recapped.contains(number) && self.class(*number) == Some(class);
        let by_id = id.and_then(|id| self.numbers.get(id).copied());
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

    fn item(&mut self, number: i64, id: Option<&str>, out: &mut Assembler) -> Applied<&mut Item> {
        if !self.items.contains_key(&number) {
            out.message.charge(0, 2 * ENTRY)?;
        }
        let item = self.items.entry(number).or_default();
        if let Some(id) = id.filter(|&id| item.id.as_deref() != Some(id)) {
            out.message.charge(0, ENTRY + id.len())?;
            item.id = Some(id.to_owned());
            self.numbers.insert(id.to_owned(), number);
        }
        Ok(item)
    }

    fn take_parts(&mut self, number: i64) -> BTreeSet<(Kind, At)> {
        let parts = self.parts.extract_if(all_parts(number), |_, _| true);
        parts.map(|((_, kind, _), at)| (kind, at)).collect()
    }
}

impl Finishing {
    fn take(&mut self, kind: Kind) -> Option<At> {
        let first = *self.unclaimed.range((kind, At { choice: 0, block: 0 })..).next()?;
        (first.0 == kind && self.unclaimed.remove(&first)).then_some(first.1)
    }
}

fn all_parts(number: i64) -> RangeInclusive<(i64, Kind, i64)> {
    (number, Kind::Text, i64::MIN)..=(number, Kind::Other, i64::MAX)
}

fn id_for<'a>(opening: Opening<'a>, item: Option<&'a Item>) -> Option<&'a str> {
    opening.id.or_else(|| item.filter(|_| opening.kind != Kind::ToolCall)?.id.as_deref())
}
