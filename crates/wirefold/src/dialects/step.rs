//! What a payload is read into, and the state that single dialects keep between payloads.

use json_shape::{Ref, Values};

use super::{gemini, openai_chat, openai_responses};
use crate::apply::{Applied, Assembler, Fault, Op};

/// An operation that any dialect can use, or one of a dialect's own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    Common(Op),
    Chat(openai_chat::CallPiece),
    Responses(openai_responses::ItemOp),
    Gemini(gemini::CallOp),
}

impl From<Op> for Step {
    #[inline]
    fn from(op: Op) -> Self {
        Self::Common(op)
    }
}

impl From<openai_responses::ItemOp> for Step {
    fn from(op: openai_responses::ItemOp) -> Self {
        Self::Responses(op)
    }
}

impl Step {
    /// Whether all that this step does is select something or give it a value.
    pub fn only_sets(&self) -> bool {
        let Self::Common(op) = self else { return false };
        matches!(
            op,
            Op::Choice(_)
                | Op::Number(_)
                | Op::Id(_)
                | Op::Model(_)
                | Op::Extra { .. }
                | Op::Usage(..)
                | Op::Count { .. }
        )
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
            Self::Gemini(_) => None,
        }
    }
}

/// It has room for every dialect, since Bedrock can carry any of them.
#[derive(Debug, Default)]
pub(crate) struct State {
    chat: openai_chat::Calls,
    responses: openai_responses::Items,
    gemini: gemini::Calls,
}

impl State {
    /// Applies the steps of the payload whose frame starts at `offset`.
    pub fn apply(
        &mut self,
        steps: &[Step],
        values: &Values<'_>,
        offset: u64,
        out: &mut Assembler,
    ) -> Applied {
        let (mut steps, mut dropped, mut result) = (steps.iter(), None, Ok(()));
        out.notes.token_target = None;
        while let Some(step) = steps.next() {
            let applied = match step {
                Step::Common(op @ Op::Finish { .. }) => {
                    self.flush(false, out).and_then(|()| out.apply(op, values))
                }
                Step::Common(op) => out.apply(op, values),
                Step::Chat(piece) => self.chat.add(piece, values, out),
                Step::Gemini(op) => self.gemini.apply(op, values, out),
                Step::Responses(op) => self.responses.apply(op, values, out).map(|skipped| {
                    steps.by_ref().take(skipped).for_each(drop);
                }),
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
        out.end_payload(values, offset, dropped);
        result
    }

    /// Sends what is kept back for the selected choice's calls.
    pub fn flush(&mut self, is_over: bool, out: &mut Assembler) -> Applied {
        self.gemini.flush(out)?;
        self.chat.undo_resending(is_over, out)
    }
}
