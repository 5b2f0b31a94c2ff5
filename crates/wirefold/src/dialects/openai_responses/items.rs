//! Tells which block an item's part is, and squares finished items with what was streamed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use json_shape::quoted;
use stream_collapse::message::{At, ENTRY, Opening};
use stream_collapse::{Attachment, Field, Kind, Scope};

use super::op::{Address, Class, Occasion, Place, Stage};
use super::roster::{Item, Roster};
use super::sequence::Sequence;
use crate::apply::{Applied, Assembler, Fault, NO_CALL};

/// How many of an item's parts hear of a change to its extras, which bounds the work of one event.
const MAX_UPDATED: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Items {
    pub(super) roster: Roster,
    pub(super) sequence: Sequence,
    /// The start event has come again, so that no item with an old number can be new.
    pub(super) is_replay: bool,
    /// The selected item.
    number: i64,
    /// Where the event at hand puts it in the output.
    index: Option<i64>,
    /// The highest index of an item that has text.
    last_with_text: Option<i64>,
    /// Our block for each item, kind and part.
    parts: BTreeMap<(i64, Kind, i64), At>,
    finishing: Option<Finishing>,
    /// Calls look like the client's until their output follows. Each one's block and item, by its id.
    pub(super) unanswered: BTreeMap<String, (At, String)>,
}

/// An item whose final parts are being read.
#[derive(Debug)]
struct Finishing {
    /// Its streamed blocks that no final part has claimed yet.
    unclaimed: BTreeSet<(Kind, At)>,
    claimed: i64,
    has_prose: bool,
}

impl Items {
    /// Selects an item, and tells whether what the event says of it is wanted.
    pub(super) fn select(
        &mut self,
        address: Address<&str>,
        why: Occasion,
        out: &mut Assembler,
    ) -> Applied<bool> {
        let known = self.roster.items.len();
        // With no id, only its number shows that an announcement has come before.
        let has_no_id = address.id.or(address.call_id).is_none();
        if why == Occasion::Added && has_no_id && self.sequence.is_repeated() {
            self.select(address, Occasion::Part, out)?;
            return Ok(self.roster.items.len() > known);
        }
        out.notes.current = None;
        let Some((number, is_news)) = self.roster.select(address, why, out)? else {
            self.number = -1;
            return Ok(false);
        };
        (self.number, self.index) = (number as i64, address.index);
        if number >= known && self.is_replay && self.sequence.is_repeated() {
            out.disorder("the stream starts again, with other items");
        }
        // Its announcement was lost, and perhaps more.
        if number >= known && why != Occasion::Added && self.sequence.has_gaps() {
            self.roster.set_waiting(number, true);
        }
        if is_news && matches!(why, Occasion::Done | Occasion::Recap) {
            let item = &mut self.roster.items[number];
            (item.is_finished, item.filled_late) = (true, None);
            let parts = self.parts.extract_if(all_parts(self.number), |_, _| true);
            let unclaimed = parts.map(|((_, kind, _), at)| (kind, at)).collect();
            self.finishing = Some(Finishing { unclaimed, claimed: 0, has_prose: false });
        }
        Ok(is_news)
    }

    /// Whether an event with this index and id is for the item that is selected and in progress.
    #[inline]
    pub(super) fn is_selected(&self, index: Option<i64>, id: Option<&[u8]>, class: Class) -> bool {
        let item =
            usize::try_from(self.number).ok().and_then(|number| self.roster.items.get(number));
        item.is_some_and(|item| item.is_in_progress(index, id, class))
    }

    pub(super) fn item(&mut self) -> Option<&mut Item> {
        self.roster.items.get_mut(usize::try_from(self.number).ok()?)
    }

    pub fn part(&self, kind: Kind, part: i64) -> Option<At> {
        self.parts.get(&(self.number, kind, part)).copied()
    }

    pub(super) fn has_parts(&self) -> bool {
        self.parts.range(all_parts(self.number)).next().is_some()
    }

    /// The finished item's block that an event comes too late for.
    pub(super) fn settled(&mut self, to: Place, kind: Kind, out: &Assembler) -> Option<At> {
        let item = self.item()?;
        let is_late = to != Place::Next && item.is_finished && item.filled_late != Some(kind);
        self.last_part(kind).filter(|&at| is_late && !out.message.block(at).body.is_empty())
    }

    /// The block for text at some `stage`. Only a call cannot open that way.
    pub(super) fn find(
        &mut self,
        to: Place,
        kind: Kind,
        stage: Stage,
        out: &mut Assembler,
    ) -> Applied<At> {
        let at = match to {
            Place::Part(part) if let Some(at) = self.part(kind, part) => at,
            Place::Part(_) if kind == Kind::ToolCall => self.part(Kind::Other, 0).ok_or(NO_CALL)?,
            // The index of a part can be off, so a final text is taken for one that is in progress.
            Place::Part(_)
                if (stage, kind) == (Stage::Done, Kind::Text)
                    && let Some(at) =
                        self.last_part(kind).filter(|&at| !out.message.block(at).has_ended) =>
            {
                at
            }
            Place::Part(_) | Place::Next => self.block(to, Opening::of(kind), out)?,
        };
        Ok(*out.notes.current.insert(at))
    }

    /// The block at a place, which opens if there is none.
    pub(super) fn block(
        &mut self,
        to: Place,
        opening: Opening<'_>,
        out: &mut Assembler,
    ) -> Applied<At> {
        let at = match to {
            Place::Part(part) if let Some(at) = self.part(opening.kind, part) => at,
            Place::Part(part) => {
                let at = self.open(part, opening, out)?;
                if opening.kind == Kind::Reasoning {
                    let json = if part < 0 { r#""summary_text""# } else { r#""reasoning_text""# };
                    attach(at.into(), "type", json, out)?;
                }
                at
            }
            Place::Next => self.claim(opening, out)?,
        };
        Ok(*out.notes.current.insert(at))
    }

    /// Keeps a member of the item with each of its parts.
    pub(super) fn keep(&mut self, key: &str, json: &str, out: &mut Assembler) -> Applied {
        let Some(item) = self.item().filter(|_| out.keeps(key.as_bytes())) else { return Ok(()) };
        let old = item.extra.get(key);
        if old.is_some_and(|old| old == json) {
            return Ok(());
        }
        out.message.charge(
            old.map_or(0, |old| ENTRY + key.len() + old.len()),
            ENTRY + key.len() + json.len(),
        )?;
        item.extra.insert(key.to_owned(), json.to_owned());
        let is_empty = item.is_finished && !self.has_parts();
        let parts = self
            .parts
            .range(all_parts(self.number))
            .take(MAX_UPDATED)
            .map(|(_, &at)| Scope::from(at));
        parts
            .chain(is_empty.then_some(Scope::Choice(0)))
            .try_for_each(|to| attach(to, key, json, out))
    }

    /// Prepares a block for `all` its text, which is about to be set.
    #[inline]
    pub(super) fn settle(&mut self, at: At, all: &[u8], out: &mut Assembler) -> Applied {
        if self.waits(at) { self.sequence.settle(at, all, out) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn waits(&mut self, at: At) -> bool {
        self.sequence.holds(at) || self.item().is_some_and(|item| item.waits)
    }

    /// Withdraws what was streamed and is not among the item's final parts.
    pub(super) fn end_finished(&mut self, out: &mut Assembler) -> Applied {
        let Some(Finishing { unclaimed, claimed, has_prose }) = self.finishing.take() else {
            return Ok(());
        };
        // An item that is finished empty does not say what was lost of it.
        if claimed > 0 || unclaimed.iter().all(|&(_, at)| out.message.block(at).has_ended) {
            self.roster.set_waiting(self.number as usize, false);
        }
        for (position, (kind, at)) in (claimed..).zip(unclaimed) {
            if has_prose && out.message.block(at).kind.is_prose() {
                self.settle(at, b"", out)?;
                out.set(at, b"")?;
                out.message.replace_citations(at, &[])?;
            } else if kind == Kind::Other && claimed > 0 {
                out.release(at)?;
            } else {
                self.parts.insert((self.number, kind, position), at);
            }
        }
        // The next request must repeat reasoning by its id, even if none of it was shown.
        let (has_parts, item) = (self.has_parts(), self.item());
        match item
            .filter(|_| !has_parts)
            .and_then(|item| Some((item.class, quoted(item.id.as_deref()?))))
        {
            Some((Class::Reasoning, _)) => _ = self.open(0, Opening::of(Kind::Reasoning), out)?,
            Some((_, id)) => attach(Scope::Choice(0), "item_id", &id, out)?,
            None => {}
        }
        out.end_numbered(0, self.number..=self.number)
    }

    /// Opens a block, which takes its item's id unless it has one or is a call.
    fn open(&mut self, part: i64, opening: Opening<'_>, out: &mut Assembler) -> Applied<At> {
        let number = self.number;
        if let Some(index) = self.index.filter(|_| opening.kind == Kind::Text) {
            // Blocks stay in the order in which they came, which would then be the wrong one.
            let was_lost = self.sequence.has_gaps() || !self.roster.has_index(index);
            if was_lost && self.last_with_text > Some(index) {
                out.disorder("a message's text came after that of a later one");
            }
            self.last_with_text = self.last_with_text.max(Some(index));
        }
        let item = &*self.item().ok_or(Fault::Dropped("a part outside any item"))?;
        let at = out.open(Opening { number, id: id_for(opening, item), ..opening })?;
        label(at, item, out)?;
        item.extra.iter().try_for_each(|(key, json)| attach(at.into(), key, json, out))?;
        self.parts.insert((number, opening.kind, part), at);
        Ok(at)
    }

    /// The block for the item's next final part: the next streamed one of its kind, whatever index
    /// that had, or else a new one.
    fn claim(&mut self, opening: Opening<'_>, out: &mut Assembler) -> Applied<At> {
        let finishing = self.finishing.as_mut().ok_or(Fault::Dropped("a part outside any item"))?;
        let part = finishing.claimed;
        finishing.claimed += 1;
        finishing.has_prose |= opening.kind.is_prose();
        let at = match finishing.take(opening.kind) {
            Some(at) => at,
            None if opening.kind == Kind::Other
                && let Some(call) = finishing.take(Kind::ToolCall) =>
            {
                out.demote(call, opening.name.unwrap_or_default())?;
                call
            }
            None => return self.open(part, opening, out),
        };
        self.parts.insert((self.number, opening.kind, part), at);
        let Some(item) = self.item() else { return Ok(at) };
        if let Some(id) = id_for(opening, item) {
            out.message.replace(at, Field::Id, id.as_bytes())?;
        }
        label(at, item, out).map(|()| at)
    }

    fn last_part(&self, kind: Kind) -> Option<At> {
        let mut parts =
            self.parts.range((self.number, kind, i64::MIN)..=(self.number, kind, i64::MAX));
        Some(*parts.next_back()?.1)
    }
}

impl Finishing {
    fn take(&mut self, kind: Kind) -> Option<At> {
        let first = *self.unclaimed.range((kind, At { choice: 0, block: 0 })..).next()?;
        (first.0 == kind && self.unclaimed.remove(&first)).then_some(first.1)
    }
}

fn label(at: At, item: &Item, out: &mut Assembler) -> Applied {
    item.id.as_deref().map_or(Ok(()), |id| attach(at.into(), "item_id", &quoted(id), out))
}

fn attach(to: Scope, key: &str, json: &str, out: &mut Assembler) -> Applied {
    if out.keeps(key.as_bytes()) {
        Ok(out.message.attach(to, Attachment::Extra { key, json })?)
    } else {
        Ok(())
    }
}

fn all_parts(number: i64) -> RangeInclusive<(i64, Kind, i64)> {
    (number, Kind::Text, i64::MIN)..=(number, Kind::Other, i64::MAX)
}

fn id_for<'a>(opening: Opening<'a>, item: &'a Item) -> Option<&'a str> {
    opening.id.or(item.id.as_deref().filter(|_| opening.kind != Kind::ToolCall))
}
