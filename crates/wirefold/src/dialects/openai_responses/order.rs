//! What lost, repeated and late events mean for the items.

use json_shape::Raw;
use stream_collapse::Field;
use stream_collapse::message::At;

use super::items::Items;
use super::sequence::Verdict;
use crate::apply::{Applied, Assembler, as_bytes, natural};

impl Items {
    /// Takes a delta, unless it has come before or one before it may be lost.
    #[inline]
    pub(super) fn stream(&mut self, at: At, token: Raw<'_>, out: &mut Assembler) -> Applied {
        let block = out.message.block(at);
        let Some(item) = self.item() else { return Ok(()) };
        let (waits, is_late) = (item.waits, item.is_finished);
        // Only its item can tell whether a delta after a part's `.done` belongs to the part.
        let mut waits = waits || block.has_ended && !is_late && !block.body.is_empty();
        waits |= self.sequence.holds(at);
        if block.field() == Field::Raw {
            return if self.sequence.is_repeated() { Ok(()) } else { out.stream(at, token) };
        } else if self.sequence.is_behind() {
            match self.sequence.judge(at, &as_bytes(token), &block.body) {
                Verdict::Repeat => return Ok(()),
                Verdict::News => {}
                Verdict::Unsure => waits = true,
            }
        }
        if waits {
            return self.sequence.hold(at, token, out);
        } else if out.notes.tally.has_ending && !is_late {
            out.disorder("content came after the ending");
        }
        out.stream(at, token)
    }

    /// Tells whether a start event has a number that has come before.
    pub fn replay_start(&mut self, number: Raw<'_>) -> bool {
        self.sequence.advance(natural(number));
        self.is_replay = self.sequence.is_repeated();
        self.is_replay
    }

    pub fn sequence_number(&self) -> Option<u64> {
        self.sequence.counting()
    }

    pub fn skip_to_number(&mut self, number: u64) {
        self.sequence.skip_to(number);
    }

    pub fn what_is_missing(&self) -> Option<&'static str> {
        if self.roster.has_waiting() || self.sequence.is_holding() {
            Some("events were lost or out of order, and no finished item made up for them")
        } else {
            self.roster
                .has_skipped()
                .then_some("an output_index was skipped, and the final output lacks its item")
        }
    }

    pub fn is_holding(&self) -> bool {
        self.sequence.is_holding()
    }

    pub fn release(&mut self, out: &mut Assembler) -> Applied {
        self.sequence.release(out)
    }
}
