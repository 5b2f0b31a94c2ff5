//! What a payload is read into, and the state that single dialects keep between payloads.

use json_shape::{Ref, Values};

use super::gemini_interactions::{ListedStep, Unclaimed};
use super::openai_responses::{ItemOp, Occasion};
use super::{gemini, openai_chat, openai_responses};
use crate::apply::{Applied, Assembler, Assembly, Fault, Op, as_bytes};

/// An operation that any dialect can use, or one of a dialect's own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    Common(Op),
    Chat(openai_chat::CallPiece),
    Recap(openai_chat::Recap),
    Responses(ItemOp),
    Gemini(gemini::CallOp),
    Interactions(ListedStep),
}

// Shared plans are lists of these, and are mostly read from a cold cache.
const _: () = assert!(size_of::<Step>() <= 32);

impl From<Op> for Step {
    #[inline]
    fn from(op: Op) -> Self {
        Self::Common(op)
    }
}

impl From<ItemOp> for Step {
    fn from(op: ItemOp) -> Self {
        Self::Responses(op)
    }
}

impl Step {
    /// Whether all that this step does is select something or give it a value.
    pub fn only_sets(&self) -> bool {
        let Self::Common(op) = self else {
            return matches!(
                self,
                Self::Responses(ItemOp::Sequence(_) | ItemOp::Select { why: Occasion::Delta, .. })
            );
        };
        matches!(
            op,
            Op::Choice(_)
                | Op::Number(_)
                | Op::Continue { .. }
                | Op::Id(_)
                | Op::Model(_)
                | Op::Extra { .. }
                | Op::Usage(..)
                | Op::Count { .. }
        )
    }

    /// Whether this step adds to the message's blocks.
    pub fn is_content(&self) -> bool {
        match self {
            Self::Common(op) => matches!(
                op,
                Op::Append(..)
                    | Op::Block { .. }
                    | Op::Keep { .. }
                    | Op::Audio(_)
                    | Op::Sign(..)
                    | Op::Cite(..)
            ),
            Self::Chat(piece) => piece.name.or(piece.arguments).is_some(),
            Self::Responses(op) => op.is_content(),
            Self::Gemini(op) => {
                matches!(op, gemini::CallOp::Argument { .. } | gemini::CallOp::Arguments { .. })
            }
            Self::Recap(_) | Self::Interactions(_) => false,
        }
    }

    /// The event's sequence number, if this step holds it.
    pub fn sequence_number(&self) -> Option<Ref> {
        if let Self::Responses(ItemOp::Sequence(number)) = *self { number } else { None }
    }

    /// The token, if all that this step does is add it to a block.
    pub fn token(&self) -> Option<Ref> {
        match self {
            Self::Common(op) => {
                if let Op::Append(_, text) = *op {
                    Some(text)
                } else {
                    None
                }
            }
            Self::Chat(piece) => piece.token(),
            Self::Responses(op) => op.token(),
            Self::Gemini(_) | Self::Recap(_) | Self::Interactions(_) => None,
        }
    }
}

/// It has room for every dialect, since Bedrock can carry any of them.
#[derive(Debug, Default)]
pub(crate) struct State {
    chat: openai_chat::Calls,
    responses: Option<Box<openai_responses::Items>>,
    gemini: gemini::Calls,
}

impl State {
    /// Applies the steps of one payload.
    pub fn apply(&mut self, steps: &[Step], values: &Values<'_>, out: &mut Assembler) -> Applied {
        let (mut rest, mut dropped, mut result) = (steps, None, Ok(()));
        let mut unclaimed = None;
        (out.notes.token_target, out.notes.current) = (None, None);
        while let [step, later @ ..] = rest {
            rest = later;
            let mut split_off = |count: usize| rest.split_off(..count).unwrap_or_default();
            let applied = match step {
                Step::Common(op @ Op::Finish { .. }) => {
                    self.flush(false, out).and_then(|()| out.apply(op, values))
                }
                &Step::Common(Op::Open { id: Some(id), steps, .. })
                    if let Some(at) = out.numbered_with(&values.get(id).to_str()) =>
                {
                    out.notes.current = Some(at);
                    self.skip(split_off(steps), values, out)
                }
                Step::Common(op) => out.apply(op, values),
                Step::Chat(piece) => self.chat.add(piece, values, out),
                Step::Recap(recap) => {
                    recap.apply(split_off(recap.steps), &mut self.chat, values, out)
                }
                Step::Gemini(op) => self.gemini.apply(op, values, out),
                // The list has come before, or cannot be matched with what was streamed.
                Step::Interactions(listed)
                    if out.notes.tally.has_ending || out.notes.tally.disorder.is_some() =>
                {
                    split_off(listed.steps);
                    Ok(())
                }
                Step::Interactions(listed) => {
                    let unclaimed = unclaimed.get_or_insert_with(|| Box::new(Unclaimed::new(out)));
                    let is_wanted = unclaimed.claim(listed, out);
                    self.skip(split_off(if is_wanted { 0 } else { listed.steps }), values, out)
                }
                Step::Responses(op) => self
                    .responses
                    .get_or_insert_default()
                    .apply(op, values, out)
                    .and_then(|skipped| self.skip(split_off(skipped), values, out)),
            };
            match applied {
                Ok(()) => {}
                Err(Fault::Dropped(reason)) => _ = dropped.get_or_insert(reason),
                Err(Fault::Full(_)) => {
                    result = applied;
                    break;
                }
            }
        }
        out.end_payload(values, dropped);
        result
    }

    /// Passes over steps that only repeat content. Their extras may be news all the same.
    #[inline]
    fn skip(&self, steps: &[Step], values: &Values<'_>, out: &mut Assembler) -> Applied {
        let mut position = 0;
        for step in steps {
            match step {
                Step::Common(Op::Extra { key, .. }) if *as_bytes(values.get(*key)) == *b"type" => {}
                Step::Common(op @ Op::Extra { .. }) => out.apply(op, values)?,
                Step::Responses(ItemOp::Text { kind, .. } | ItemOp::Block { kind, .. }) => {
                    out.notes.current =
                        self.responses.as_ref().and_then(|it| it.part(*kind, position));
                    position += 1;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether a start event that comes after content only repeats the first, number and all.
    #[cold]
    pub fn is_replayed_start(
        &mut self,
        steps: &[Step],
        values: &Values<'_>,
        so_far: &Assembly,
    ) -> bool {
        let has_the_id = steps.iter().any(|step| {
            let own = so_far.message.head().id.as_deref();
            matches!(step, Step::Common(Op::Id(id)) if own == Some(&values.get(*id).to_str()))
        });
        let number = steps.iter().find_map(Step::sequence_number).filter(|_| has_the_id);
        let items = self.responses.as_mut();
        items.zip(number).is_some_and(|(items, number)| items.replay_start(values.get(number)))
    }

    /// The last event's sequence number, if the next should have the one after it.
    pub fn sequence_number(&self) -> Option<u64> {
        self.responses.as_ref()?.sequence_number()
    }

    /// Passes the events up to a sequence number, which a run has found in order.
    pub fn skip_to_number(&mut self, number: u64) {
        self.responses.iter_mut().for_each(|items| items.skip_to_number(number));
    }

    /// What the stream is known to have lost, and nothing has supplied.
    pub fn what_is_missing(&self) -> Option<&'static str> {
        self.responses.as_ref()?.what_is_missing()
    }

    /// Whether deltas that came after a loss are held back.
    pub fn is_holding(&self) -> bool {
        self.responses.as_ref().is_some_and(|items| items.is_holding())
    }

    /// Sends them, once the stream is over.
    pub fn release(&mut self, out: &mut Assembler) -> Applied {
        self.responses.as_mut().map_or(Ok(()), |items| items.release(out))
    }

    /// Sends what is kept back for the selected choice's calls.
    pub fn flush(&mut self, is_over: bool, out: &mut Assembler) -> Applied {
        self.gemini.flush(false, out)?;
        self.chat.flush(is_over, out)
    }
}
