//! The verbs of a message. Each charges the size limit, stores the change and tells the listener.
//!
//! Text comes as bytes that the caller knows to be UTF-8, so that a token is not checked again
//! unless someone listens.

use std::hint::cold_path;
use std::ops::Deref;

use super::entry::{CITATION_END, streamed_field};
use super::{At, Body, Entry, FEW_BLOCKS, Full, Message, Opening, Room, Table, search};
use crate::{
    Attachment, Choice, Delta, DroppedSample, Field, Fields, Json, Kind, Metadata, ProviderError,
    Scope, Stop, Truncation, Usage,
};

/// Charged for each entry of a list or map, so that tiny entries cannot hide their cost.
pub const ENTRY: usize = 32;

/// Whoever hears of a message's changes.
pub trait Listener {
    /// Calls `delta` only if it is wanted.
    fn tell<'d>(&mut self, delta: impl FnOnce() -> Delta<'d>);

    /// Tells of an append. The `text` is UTF-8, but making it a `str` means checking that again,
    /// which a listener can skip by taking the bytes here.
    #[inline(always)]
    fn tell_append(
        &mut self,
        At { choice, block }: At,
        field: impl FnOnce() -> Field,
        text: &[u8],
    ) {
        self.tell(|| Delta::Append { choice, block, field: field(), text: validated(text) });
    }

    /// Tells of a new value in the provider's usage object. The next [`Delta::Usage`] has it too,
    /// among all the others.
    #[inline(always)]
    fn tell_raw_usage(&mut self, _key: &[u8], _json: &[u8]) {}
}

/// Nobody.
impl Listener for () {
    fn tell<'d>(&mut self, _: impl FnOnce() -> Delta<'d>) {}
}

/// A [`Message`] and its listener. A verb that finds no room changes nothing.
#[derive(Debug)]
pub struct Edit<'a, L> {
    pub(super) message: &'a mut Message,
    pub(super) listener: &'a mut L,
}

impl<L> Deref for Edit<'_, L> {
    type Target = Message;

    #[inline]
    fn deref(&self) -> &Message {
        self.message
    }
}

impl<L: Listener> Edit<'_, L> {
    /// Opens a choice, unless it is open.
    #[inline]
    pub fn choose(&mut self, index: u64) -> Result<(), Full> {
        self.position(index).map(drop).or_else(|position| self.add_choice(position, index))
    }

    #[inline(never)]
    fn add_choice(&mut self, position: usize, index: u64) -> Result<(), Full> {
        let Message { room, choices, .. } = self.message;
        room.choices = room.choices.checked_sub(1).ok_or(Full::Choices)?;
        choices.insert(
            position,
            Table { choice: Choice { index, ..Choice::default() }, ..Table::default() },
        );
        self.listener.tell(|| Delta::Metadata(Metadata::Choice(index)));
        Ok(())
    }

    /// Opens a block.
    pub fn open(&mut self, choice: u64, opening: Opening<'_>) -> Result<At, Full> {
        let Opening { kind, id, name, .. } = opening;
        let blocks_left = self.room.blocks.checked_sub(1).ok_or(Full::Blocks)?;
        self.charge(0, id.map_or(0, str::len) + name.map_or(0, str::len))?;
        self.choose(choice)?;
        self.message.room.blocks = blocks_left;
        let entry = Entry::new(opening, self.keeps_content);
        let (table, _) = self.table_mut(choice);
        let block = table.blocks.len();
        table.named_calls += usize::from(entry.is_named_call());
        // Most answers have one or two blocks, and a vector would start with room for four.
        if block < 4 {
            table.blocks.reserve_exact(1);
        }
        table.blocks.push(entry);
        table.note_open(block);
        table.has_late_content = true;
        table.latest[kind as usize] = block + 1;
        self.listener.tell(|| Delta::Start { choice, block, kind, id, name });
        Ok(At { choice, block })
    }

    /// Adds text to a field of a block, which takes back its end.
    pub fn append(&mut self, at: At, field: Field, text: &[u8]) -> Result<(), Full> {
        self.append_to(at, Some(field), text)
    }

    /// The same, for the field that the block's streamed text goes to.
    #[inline(always)]
    pub fn append_text(&mut self, at: At, text: &[u8]) -> Result<(), Full> {
        self.append_to(at, None, text)
    }

    #[inline(always)]
    fn append_to(&mut self, at: At, field: Option<Field>, text: &[u8]) -> Result<(), Full> {
        let At { choice, block } = at;
        let (table, room) = self.table_mut(choice);
        table.reopen(block);
        let entry = &mut table.blocks[block];
        if text.is_empty() {
            cold_path();
            return Ok(());
        }
        room.charge(0, entry.body.cost(text.len()))?;
        let kind = entry.kind;
        match (field, kind) {
            (Some(Field::Data), Kind::Audio) => entry.body.push_base64(text),
            (Some(Field::Transcript | Field::Query), _) | (None, Kind::Audio) => {
                entry.caption.push(text)
            }
            _ => entry.body.push(text),
        }
        self.listener.tell_append(at, || field.unwrap_or_else(|| streamed_field(kind)), text);
        Ok(())
    }

    /// Gives a field of a block another value, unless it has that value already.
    pub fn replace(&mut self, at: At, field: Field, text: &[u8]) -> Result<(), Full> {
        let (At { choice, block }, is_kept) = (at, self.keeps_content);
        let (table, room) = self.table_mut(choice);
        let entry = &mut table.blocks[block];
        let was_named_call = entry.is_named_call();
        match field {
            Field::Id if entry.id.as_deref().map(str::as_bytes) == Some(text) => return Ok(()),
            Field::Id => entry.id = Some(room.copy(entry.id.as_deref(), validated(text))?),
            Field::Name if entry.name.as_bytes() == text => return Ok(()),
            Field::Name => entry.name = room.copy(Some(&entry.name), validated(text))?,
            Field::Citations if entry.citations.is_empty() => return Ok(()),
            Field::Citations => entry.citations.clear(),
            Field::Kind => {
                room.charge(0, text.len())?;
                let (number, name) = (entry.number, Some(validated(text)));
                *entry = Entry::new(Opening { number, name, ..Opening::of(Kind::Other) }, is_kept);
                table.note_open(block);
            }
            _ if entry.text(field).is(text) => return Ok(()),
            _ => {
                let body = entry.text(field);
                room.charge(body.bytes().map_or(0, <[u8]>::len), body.cost(text.len()))?;
                body.clear();
                body.push(text);
                // What came with text that is withdrawn goes with it.
                if text.is_empty() {
                    entry.extra = Fields::new();
                }
            }
        }
        table.named_calls += usize::from(table.blocks[block].is_named_call());
        table.named_calls -= usize::from(was_named_call);
        self.listener.tell(|| Delta::Replace { choice, block, field, text: validated(text) });
        Ok(())
    }

    /// Attaches something. A signature or citation is for a block, and log probabilities for a
    /// choice or a block. An extra that has its value already is left alone.
    pub fn attach(&mut self, to: Scope, attachment: Attachment<'_>) -> Result<(), Full> {
        if let Attachment::Extra { key, json } = attachment {
            return self.set_extra(to, key.as_bytes(), json.as_bytes());
        }
        let is_kept = self.keeps_content;
        let (choice, block, room) = match to {
            Scope::Response => (None, None, &mut self.message.room),
            Scope::Choice(index) | Scope::Block { choice: index, .. } => {
                self.choose(index)?;
                let position = self.position(index).unwrap_or_default();
                let Table { choice, blocks, .. } = &mut self.message.choices[position];
                let block =
                    if let Scope::Block { block, .. } = to { blocks.get_mut(block) } else { None };
                (Some(choice), block, &mut self.message.room)
            }
        };
        match (attachment, choice, block) {
            (Attachment::Signature(piece), _, Some(Entry { signature, .. })) => {
                room.charge(0, signature.cost(piece.len()))?;
                signature.push(piece.as_bytes());
            }
            (Attachment::Citation(json), _, Some(Entry { citations, .. })) => {
                room.charge(0, citations.cost(ENTRY + json.len()))?;
                push_citation(citations, json);
            }
            (Attachment::Logprobs(json), Some(choice), _) if is_kept => {
                room.charge(0, ENTRY + json.len())?;
                choice.logprobs.push(Json::new(json));
            }
            _ => {}
        }
        self.message.revision += 1;
        self.listener.tell(|| Delta::Attach { to, attachment });
        Ok(())
    }

    /// Attaches an extra, unless it has that value already.
    pub fn set_extra(&mut self, to: Scope, key: &[u8], json: &[u8]) -> Result<(), Full> {
        let (extra, room) = match to {
            Scope::Response => (&mut self.message.response.extra, &mut self.message.room),
            Scope::Choice(index) | Scope::Block { choice: index, .. } => {
                self.choose(index)?;
                let (Table { choice, blocks, .. }, room) = self.table_mut(index);
                let block =
                    if let Scope::Block { block, .. } = to { blocks.get_mut(block) } else { None };
                (block.map_or(&mut choice.extra, |block| &mut block.extra), room)
            }
        };
        if room.set(extra, key, json)? {
            self.message.revision += 1;
            self.listener.tell(|| Delta::Attach {
                to,
                attachment: Attachment::Extra { key: validated(key), json: validated(json) },
            });
        }
        Ok(())
    }

    /// Makes `citations` a block's only ones.
    pub fn replace_citations(&mut self, at: At, citations: &[&str]) -> Result<(), Full> {
        let mut new = Body::new(self.keeps_content);
        citations.iter().for_each(|json| push_citation(&mut new, json));
        if self.block(at).citations == new {
            return Ok(());
        }
        self.replace(at, Field::Citations, b"")?;
        citations.iter().try_for_each(|json| self.attach(at.into(), Attachment::Citation(json)))
    }

    /// Ends a block, unless it has ended.
    pub fn end(&mut self, At { choice, block }: At) {
        let (table, _) = self.table_mut(choice);
        let entry = &mut table.blocks[block];
        if !std::mem::replace(&mut entry.has_ended, true) {
            if block >= FEW_BLOCKS {
                table.open.remove(&(entry.number, block));
            }
            self.listener.tell(|| Delta::End { choice, block });
        }
    }

    /// Leaves a block with only its text. No delta says so.
    pub fn strip(&mut self, at: At) {
        let entry = &mut self.table_mut(at.choice).0.blocks[at.block];
        (entry.id, entry.extra) = Default::default();
        entry.signature.clear();
        entry.citations.clear();
    }

    /// Takes back a block's end, since more is to come.
    pub fn reopen(&mut self, at: At) {
        self.table_mut(at.choice).0.reopen(at.block);
    }

    /// Gives a choice its finish reason. An empty one gives only a meaning.
    pub fn finish(&mut self, choice: u64, reason: &str, stop: Stop) -> Result<(), Full> {
        self.choose(choice)?;
        let (table, room) = self.table_mut(choice);
        let (old, has_calls) = (&mut table.choice, table.named_calls > 0);
        let stop = stop.given_calls(has_calls);
        let old_stop = old.stop.map(|stop| stop.given_calls(has_calls));
        table.has_late_content = false;
        if (old.finish_reason.as_deref().unwrap_or_default(), old_stop) != (reason, Some(stop)) {
            let reason_now = room.copy(old.finish_reason.as_deref(), reason)?;
            old.finish_reason = Some(reason_now).filter(|reason| !reason.is_empty());
            old.stop = Some(stop);
            self.listener.tell(|| Delta::Finish { choice, reason, stop });
        }
        Ok(())
    }

    /// Notes a fact about the response. Of several ids or models, the first stays.
    pub fn identify(&mut self, fact: Metadata<'_>) -> Result<(), Full> {
        let Message { response, room, .. } = self.message;
        let (known, value) = match fact {
            Metadata::Id(id) => (&mut response.id, id),
            Metadata::Model(model) | Metadata::Fallback(model) => (&mut response.model, model),
            Metadata::Choice(index) => return self.choose(index),
        };
        if known.is_none() || matches!(fact, Metadata::Fallback(_)) {
            *known = Some(room.copy(known.as_deref(), value)?);
            self.listener.tell(|| Delta::Metadata(fact));
        }
        Ok(())
    }

    /// Sets one member of the provider's usage object, and tells whether that changed it.
    #[inline]
    pub fn set_raw_usage(&mut self, key: &[u8], json: &[u8]) -> Result<bool, Full> {
        let Message { response, room, .. } = self.message;
        if response.usage.is_none() && room.bytes < ENTRY + key.len() + json.len() {
            return Err(Full::Bytes);
        }
        let is_new = room.set(&mut response.usage.get_or_insert_default().raw, key, json)?;
        if is_new {
            self.listener.tell_raw_usage(key, json);
        }
        Ok(is_new)
    }

    /// Changes the usage.
    #[inline]
    pub fn count(&mut self, change: impl FnOnce(&mut Usage)) {
        let usage = self.message.response.usage.get_or_insert_default();
        change(usage);
        self.listener.tell(|| Delta::Usage(usage));
    }

    /// Notes the provider's failure, unless there has been one.
    pub fn fail(&mut self, error: impl FnOnce() -> ProviderError) {
        if self.response.error.is_none() {
            let error = self.message.response.error.insert(error());
            self.listener.tell(|| Delta::Error(error));
        }
    }

    /// Counts a payload that was dropped.
    pub fn drop_chunk(&mut self, reason: &str, offset: u64, sample: &str) {
        let integrity = &mut self.message.response.integrity;
        let first = || DroppedSample { reason: reason.into(), offset, sample: sample.into() };
        integrity.dropped_chunks += 1;
        integrity.first_dropped_sample.get_or_insert_with(first);
        self.listener.tell(|| Delta::Dropped { reason, offset, sample });
    }

    /// Counts an event that the dialect does not know.
    pub fn pass_unknown(&mut self, name: &str, json: &str) {
        self.message.response.integrity.unknown_events += 1;
        self.listener.tell(|| Delta::Unknown { name, json });
    }

    /// Notes that the stream stopped short. The first reason stays.
    pub fn truncate(&mut self, truncation: Truncation) {
        let first = self.message.response.integrity.truncation.get_or_insert(truncation);
        self.listener.tell(|| Delta::Truncated(first));
    }

    /// Notes that the marker after the usage never came.
    pub fn miss_end_marker(&mut self) {
        self.message.response.integrity.end_marker_missing = true;
        self.listener.tell(|| Delta::EndMarkerMissing);
    }

    /// Charges for `new` bytes that the caller holds on the message's behalf, in place of `old` ones.
    #[inline]
    pub fn charge(&mut self, old: usize, new: usize) -> Result<(), Full> {
        self.message.room.charge(old, new)
    }

    #[inline(always)]
    fn table_mut(&mut self, choice: u64) -> (&mut Table, &mut Room) {
        let Message { choices, room, .. } = self.message;
        match &mut choices[..] {
            [only] => (only, room),
            tables => (&mut tables[search(tables, choice).unwrap_or_default()], room),
        }
    }
}

impl Table {
    #[inline(always)]
    fn reopen(&mut self, block: usize) {
        let entry = &mut self.blocks[block];
        if entry.has_ended {
            (entry.has_ended, self.has_late_content) = (false, true);
            self.note_open(block);
        }
    }

    #[inline]
    fn note_open(&mut self, block: usize) {
        if block >= FEW_BLOCKS {
            self.open.insert((self.blocks[block].number, block));
        }
    }
}

impl Room {
    #[inline(always)]
    fn charge(&mut self, old: usize, new: usize) -> Result<(), Full> {
        let Some(left) = self.bytes.saturating_add(old).checked_sub(new) else {
            cold_path();
            return Err(Full::Bytes);
        };
        self.bytes = left;
        Ok(())
    }

    /// Pays for a field and sets it. Tells whether that changed it.
    fn set(&mut self, fields: &mut Fields, key: &[u8], json: &[u8]) -> Result<bool, Full> {
        fields.update(key, json, |old| match old {
            Some(old) => self.charge(old, json.len()),
            None => self.charge(0, ENTRY + key.len() + json.len()),
        })
    }

    /// Pays for a copy of `new`, which takes the place of `old`.
    fn copy(&mut self, old: Option<&str>, new: &str) -> Result<String, Full> {
        self.charge(old.map_or(0, str::len), new.len()).map(|()| new.to_owned())
    }
}

fn push_citation(list: &mut Body, json: &str) {
    list.push(json.as_bytes());
    list.push(&[CITATION_END]);
}

/// For bytes that are known to be UTF-8.
#[inline]
pub fn validated(text: &[u8]) -> &str {
    simdutf8::basic::from_utf8(text).unwrap_or_default()
}
