//! Opens, labels and ends choices and blocks, and says so in deltas.

use std::mem;
use std::ops::RangeInclusive;

use stream_collapse::{Attachment, Delta, Field, Kind, Metadata, Scope, Stop};

use super::Fault;
use super::digest::Digest;
use super::ledger::{ENTRY, Listener};
use super::message::{At, BlockState, ChoiceState, Message, UNNUMBERED};
use crate::limits::Limit;

pub(super) struct Writer<'a, 'l> {
    pub message: &'a mut Message,
    pub listener: &'a mut Listener<'l>,
}

/// What a block is when it opens.
#[derive(Clone, Copy)]
pub(super) struct Opening<'a> {
    pub kind: Kind,
    pub number: i64,
    pub id: Option<&'a str>,
    pub name: Option<&'a str>,
}

impl Opening<'_> {
    pub fn of(kind: Kind) -> Self {
        Self { kind, number: UNNUMBERED, id: None, name: None }
    }
}

impl Writer<'_, '_> {
    pub fn emit(&mut self, delta: Delta<'_>) {
        self.message.ledger.emit(delta, self.listener);
    }

    pub fn charge(&mut self, bytes: usize) -> Result<(), Fault> {
        self.message.ledger.charge(bytes)
    }

    /// Gives a choice, which is opened if it is new.
    #[inline]
    pub fn choose(&mut self, index: u64) -> Result<&mut ChoiceState, Fault> {
        let position = match self.message.position(index) {
            Ok(position) => position,
            Err(position) => self.insert_choice(index, position)?,
        };
        Ok(&mut self.message.choices[position])
    }

    fn insert_choice(&mut self, index: u64, position: usize) -> Result<usize, Fault> {
        if self.message.choices.len() >= self.message.limits.choices {
            return Err(Fault::Limit(Limit::Choices));
        }
        self.message.choices.insert(position, ChoiceState { index, ..ChoiceState::default() });
        self.emit(Delta::Metadata(Metadata::Choice(index)));
        Ok(position)
    }

    pub fn open(&mut self, choice: u64, opening: Opening<'_>) -> Result<At, Fault> {
        let Opening { kind, number, id, name } = opening;
        if self.message.block_count >= self.message.limits.blocks {
            return Err(Fault::Limit(Limit::Blocks));
        }
        self.charge(id.map_or(0, str::len) + name.map_or(0, str::len))?;
        let blocks = &self.choose(choice)?.blocks;
        let block = blocks.len();
        // Nothing can extend unnumbered text once it is no longer last.
        if blocks.last().is_some_and(|last| last.number == UNNUMBERED && last.is_prose()) {
            self.end(At { choice, block: block - 1 })?;
        }

        let state = self.choose(choice)?;
        state.blocks.push(BlockState::new(kind, number, id, name));
        state.open.insert((number, block));
        state.latest.retain(|(known, _)| *known != kind);
        state.latest.push((kind, block));
        state.named_calls += usize::from(kind == Kind::ToolCall && name.is_some());
        self.message.block_count += 1;
        self.emit(Delta::Start { choice, block, kind, id, name });
        Ok(At { choice, block })
    }

    /// Takes back a block's end, since there is more.
    #[inline]
    pub fn reopen(&mut self, at: At) {
        let choice = self.message.choice_of(at);
        let block = &mut choice.blocks[at.block];
        if block.ended {
            block.ended = false;
            choice.open.insert((block.number, at.block));
        }
    }

    pub fn end(&mut self, at: At) -> Result<(), Fault> {
        if self.message.block(at).ended {
            return Ok(());
        }
        self.flush(at)?;
        let choice = self.message.choice_of(at);
        choice.blocks[at.block].ended = true;
        choice.open.remove(&(choice.blocks[at.block].number, at.block));
        self.emit(Delta::End { choice: at.choice, block: at.block });
        Ok(())
    }

    /// Ends the open blocks of a choice that have one of the provider's `numbers`.
    pub fn end_numbered(&mut self, choice: u64, numbers: RangeInclusive<i64>) -> Result<(), Fault> {
        let range = (*numbers.start(), 0)..=(*numbers.end(), usize::MAX);
        while let Some(&(_, block)) =
            self.message.choice(choice).and_then(|state| state.open.range(range.clone()).next())
        {
            self.end(At { choice, block })?;
        }
        Ok(())
    }

    pub fn finish(&mut self, choice: u64, reason: &str, stop: Stop) -> Result<(), Fault> {
        // Some servers give a finish reason with every token, even with half a character.
        let last =
            self.choose(choice)?.blocks.len().checked_sub(1).map(|block| At { choice, block });
        let half = last.map(|at| (at, mem::take(&mut self.message.block(at).unescaper)));
        self.end_numbered(choice, i64::MIN..=i64::MAX)?;
        if let Some((at, half)) = half.filter(|(_, half)| half.is_pending()) {
            self.message.block(at).unescaper = half;
            self.reopen(at);
        }
        let (state, new) = (self.choose(choice)?, Digest::of(reason));
        let (old, stop) = (state.finish_reason, stop.given_calls(state.named_calls > 0));
        if old != Some(new) {
            self.message.ledger.exchange(old.unwrap_or_default().len, new.len)?;
            self.choose(choice)?.finish_reason = Some(new);
            self.emit(Delta::Finish { choice, reason, stop });
        }
        Ok(())
    }

    /// At the end of the stream, sends what a choice's blocks kept back. They end only if it did.
    pub fn close_choice(&mut self, choice: u64, is_complete: bool) -> Result<(), Fault> {
        let open = self.choose(choice)?.open.clone();
        open.into_iter()
            .map(|(_, block)| At { choice, block })
            .try_for_each(|at| if is_complete { self.end(at) } else { self.flush(at) })
    }

    pub fn set_id(&mut self, at: At, id: &str) -> Result<(), Fault> {
        let (old, new) = (self.message.block(at).id, Digest::of(id));
        if old != new {
            self.message.ledger.exchange(old.len, new.len)?;
            self.message.block(at).id = new;
            self.emit_replace(at, Field::Id, id);
        }
        Ok(())
    }

    pub fn set_name(&mut self, at: At, name: &str) -> Result<(), Fault> {
        let (old, new) = (self.message.block(at).name, Digest::of(name));
        if old != new {
            self.message.ledger.exchange(old.len, new.len)?;
            let choice = self.message.choice_of(at);
            let block = &mut choice.blocks[at.block];
            block.name = new;
            choice.named_calls += usize::from(block.kind == Kind::ToolCall && old.is_empty());
            self.emit_replace(at, Field::Name, name);
        }
        Ok(())
    }

    /// Turns what looked like a call into other content, of the provider's `kind`.
    pub fn demote(&mut self, at: At, kind: &str) -> Result<(), Fault> {
        self.charge(kind.len())?;
        self.reopen(at);
        let choice = self.message.choice_of(at);
        let block = &mut choice.blocks[at.block];
        choice.named_calls -= usize::from(block.kind == Kind::ToolCall && !block.name.is_empty());
        *block = BlockState::new(Kind::Other, block.number, None, Some(kind));
        self.emit_replace(at, Field::Kind, kind);
        Ok(())
    }

    /// Adds to a block's signature, unless this only repeats it.
    pub fn sign(&mut self, at: At, piece: &str) -> Result<(), Fault> {
        let signed = self.message.block(at).signature;
        if signed.len != piece.len() || signed != Digest::of(piece) {
            self.message.ledger.charge_content(piece.len())?;
            self.message.block(at).signature.extend(piece.as_bytes());
            self.emit(Delta::Attach { to: at.scope(), attachment: Attachment::Signature(piece) });
        }
        Ok(())
    }

    pub fn cite(&mut self, at: At, json: &str) -> Result<(), Fault> {
        self.message.ledger.charge_content(ENTRY + json.len())?;
        self.message.block(at).citations.extend(json.as_bytes());
        self.emit(Delta::Attach { to: at.scope(), attachment: Attachment::Citation(json) });
        Ok(())
    }

    /// Makes `citations` a block's only ones.
    pub fn set_citations(&mut self, at: At, citations: &[&str]) -> Result<(), Fault> {
        let mut new = Digest::default();
        citations.iter().for_each(|json| new.extend(json.as_bytes()));
        if self.message.block(at).citations == new {
            return Ok(());
        }
        if !mem::take(&mut self.message.block(at).citations).is_empty() {
            self.emit_replace(at, Field::Citations, "");
        }
        citations.iter().try_for_each(|json| self.cite(at, json))
    }

    pub fn add_logprobs(&mut self, choice: u64, json: &str) -> Result<(), Fault> {
        self.choose(choice)?;
        self.message.ledger.charge_content(ENTRY + json.len())?;
        self.emit(Delta::Attach {
            to: Scope::Choice(choice),
            attachment: Attachment::Logprobs(json),
        });
        Ok(())
    }

    pub fn emit_replace(&mut self, at: At, field: Field, text: &str) {
        self.emit(Delta::Replace { choice: at.choice, block: at.block, field, text });
    }
}

impl At {
    pub fn scope(self) -> Scope {
        Scope::Block { choice: self.choice, block: self.block }
    }
}
