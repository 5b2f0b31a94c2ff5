//! The choices and blocks so far, as far as later deltas depend on them.

use std::collections::BTreeSet;

use json_shape::Unescaper;
use smallvec::SmallVec;
use stream_collapse::{Field, Kind};

use super::digest::Digest;
use super::held::Held;
use super::ledger::Ledger;
use crate::limits::Limits;

/// The address of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct At {
    pub choice: u64,
    pub block: usize,
}

/// The number of blocks that the provider does not number.
pub(super) const UNNUMBERED: i64 = i64::MIN;

#[derive(Debug)]
pub(super) struct Message {
    pub ledger: Ledger,
    pub limits: Limits,
    /// Sorted by index.
    pub choices: SmallVec<[ChoiceState; 1]>,
    pub block_count: usize,
    /// Decoded text on its way out.
    pub scratch: Vec<u8>,
}

#[derive(Debug, Default)]
pub(super) struct ChoiceState {
    pub index: u64,
    pub blocks: Vec<BlockState>,
    /// The blocks that have not ended, by the provider's number and ours.
    pub open: BTreeSet<(i64, usize)>,
    pub latest: SmallVec<[(Kind, usize); 4]>,
    pub finish_reason: Option<Digest>,
    pub named_calls: usize,
}

#[derive(Debug)]
pub(super) struct BlockState {
    pub kind: Kind,
    pub number: i64,
    pub ended: bool,
    /// The text so far is only what the block's start proposed.
    pub provisional: bool,
    pub unescaper: Unescaper,
    /// Used only when the fold keeps no content.
    pub body: Digest,
    pub id: Digest,
    pub name: Digest,
    pub signature: Digest,
    pub citations: Digest,
    pub held: Option<Box<Held>>,
}

impl Message {
    pub fn new(ledger: Ledger, limits: Limits) -> Self {
        Self { ledger, limits, choices: SmallVec::new(), block_count: 0, scratch: Vec::new() }
    }

    #[inline]
    pub fn position(&self, index: u64) -> Result<usize, usize> {
        match self.choices.get(index as usize) {
            Some(choice) if choice.index == index => Ok(index as usize),
            _ => self.choices.binary_search_by_key(&index, |choice| choice.index),
        }
    }

    #[inline]
    pub fn choice(&self, index: u64) -> Option<&ChoiceState> {
        self.position(index).ok().map(|position| &self.choices[position])
    }

    /// An address is only ever made for a block that exists.
    #[inline]
    pub fn choice_of(&mut self, at: At) -> &mut ChoiceState {
        let (Ok(position) | Err(position)) = self.position(at.choice);
        &mut self.choices[position]
    }

    #[inline]
    pub fn block(&mut self, at: At) -> &mut BlockState {
        &mut self.choice_of(at).blocks[at.block]
    }

    /// The last block of a choice, if a delta of `kind` may extend it.
    pub fn last(&self, choice: u64, kind: Kind) -> Option<At> {
        let blocks = &self.choice(choice)?.blocks;
        let last = blocks.last()?;
        (last.kind == kind && last.signature.is_empty())
            .then(|| At { choice, block: blocks.len() - 1 })
    }

    pub fn latest(&self, choice: u64, kind: Kind) -> Option<At> {
        let &(_, block) = self.choice(choice)?.latest.iter().find(|(known, _)| *known == kind)?;
        Some(At { choice, block })
    }

    /// The length of a block's text.
    pub fn len(&mut self, at: At) -> usize {
        let kept = self.ledger.fold.body(at.choice, at.block).map(<[u8]>::len);
        kept.unwrap_or_else(|| self.block(at).body.len)
    }

    /// Whether a block's text is exactly `text`.
    pub fn holds(&mut self, at: At, text: &str) -> bool {
        let kept = self.ledger.fold.body(at.choice, at.block).map(|body| body == text.as_bytes());
        kept.unwrap_or_else(|| self.block(at).body == Digest::of(text))
    }
}

impl BlockState {
    pub fn new(kind: Kind, number: i64, id: Option<&str>, name: Option<&str>) -> Self {
        Self {
            kind,
            number,
            ended: false,
            provisional: false,
            unescaper: Unescaper::default(),
            body: Digest::default(),
            id: id.map(Digest::of).unwrap_or_default(),
            name: name.map(Digest::of).unwrap_or_default(),
            signature: Digest::default(),
            citations: Digest::default(),
            held: None,
        }
    }

    /// The field that text goes to.
    #[inline]
    pub fn field(&self) -> Field {
        match self.kind {
            Kind::Text => Field::Text,
            Kind::Reasoning => Field::Reasoning,
            Kind::Refusal => Field::Refusal,
            Kind::ToolCall => Field::Arguments,
            Kind::Audio => Field::Transcript,
            Kind::RedactedReasoning | Kind::Media => Field::Data,
            _ => Field::Raw,
        }
    }

    pub fn is_prose(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Reasoning | Kind::Refusal)
    }
}
