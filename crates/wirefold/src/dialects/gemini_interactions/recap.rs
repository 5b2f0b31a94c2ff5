//! The `steps` of the final event, which supply only what was not streamed.

use std::collections::{BTreeMap, VecDeque};

use stream_collapse::Kind;

use crate::apply::{Assembler, BlockType, Key};

/// One entry of the list, which the next `steps` steps read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ListedStep {
    pub own_type: BlockType,
    pub kind: Kind,
    pub steps: usize,
}

/// The list may leave steps out, so an entry is matched to the next streamed step of its type.
#[derive(Debug)]
pub(crate) struct Unclaimed {
    by_type: BTreeMap<Option<BlockType>, VecDeque<i64>>,
    next_number: i64,
    has_media: bool,
}

impl Unclaimed {
    pub fn new(out: &Assembler) -> Self {
        let (mut by_type, mut next_number) = (BTreeMap::<_, VecDeque<_>>::new(), 0);
        for own_type in out.started_types() {
            by_type.entry(own_type).or_default().push_back(next_number);
            next_number += 1;
        }
        let has = |kind| out.known((Key::Latest, kind)).is_some();
        Self { by_type, next_number, has_media: has(Kind::Media) || has(Kind::Audio) }
    }

    /// Selects the entry's number, and tells whether its content is wanted.
    pub fn claim(&mut self, step: &ListedStep, out: &mut Assembler) -> bool {
        let streamed = self.by_type.get_mut(&Some(step.own_type)).and_then(VecDeque::pop_front);
        out.notes.number = streamed.unwrap_or(self.next_number);
        self.next_number += i64::from(streamed.is_none());
        match out.known((Key::Numbered, step.kind)) {
            Some(at) => step.kind != Kind::Other && out.message.block(at).body.is_empty(),
            None => !(streamed.is_some() && step.kind == Kind::Text && self.has_media),
        }
    }
}
