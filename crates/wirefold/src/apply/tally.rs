//! Checks that a stream adds up to exactly one response.

use json_shape::{Ref, Values};
use smallvec::SmallVec;
use stream_collapse::TruncationKind;
use stream_collapse::message::Message;

/// What one payload shows of its place in a stream. It is weighed before any of the payload is
/// applied, so that nothing of a second response gets into the first.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signs {
    /// It is a chat chunk, without which `[DONE]` ends nothing.
    pub is_event: bool,
    /// It is the dialect's start event, or an unstreamed body.
    pub starts: bool,
    /// Its dialect's streams always have a start event.
    pub needs_start: bool,
    /// Its block numbers do not tell blocks apart, so their order shows nothing.
    pub has_loose_numbers: bool,
    pub has_content: bool,
    /// It has a chat `delta`, beside which a `message` is only a recap.
    pub has_delta: bool,
    pub id: Option<(Ref, IdRule)>,
}

/// What another id than before means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IdRule {
    /// Another response.
    Strict,
    /// Some servers give every chunk a new id, or a role, and some close with both. So it means
    /// another response only in a chunk that looks like a first, after chunks that did not.
    Lenient { has_role: bool, finishes: bool },
}

/// What the payloads so far have shown.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    has_event: bool,
    pub has_delta: bool,
    has_start: bool,
    pub needs_start: bool,
    pub has_loose_numbers: bool,
    /// The first sign that events were lost, repeated or swapped, and its offset.
    pub disorder: Option<(&'static str, u64)>,
    has_content: bool,
    /// The id that the content came under, as it is written.
    id: SmallVec<[u8; 64]>,
    ids_differ: bool,
    last_had_role: bool,
    pub has_ending: bool,
    /// The stream has ended once every choice has finished.
    pub ends_with_choices: bool,
    /// The marker that follows the usage has come.
    pub has_marker: bool,
    /// Any more content belongs to another response.
    pub is_closed: bool,
    has_done: bool,
}

impl Tally {
    /// Takes in a payload's signs, unless they show that a second response starts with it.
    #[inline]
    pub fn admits(&mut self, signs: &Signs, values: &Values<'_>) -> bool {
        if signs.starts && (self.has_content || self.has_ending || self.ends_with_choices)
            || signs.has_content && self.is_closed
        {
            return false;
        }
        if let Some((id, rule)) = signs.id {
            let id = values.get(id).content();
            let is_new = !self.id.is_empty() && *self.id != *id;
            match rule {
                IdRule::Strict
                    if is_new
                        && (self.has_content || self.ends_with_choices || self.has_ending) =>
                {
                    return false;
                }
                IdRule::Strict => {}
                IdRule::Lenient { has_role, finishes } => {
                    let was_steady = self.has_content && !self.ids_differ && !self.last_had_role;
                    if is_new && has_role && !finishes && was_steady {
                        return false;
                    } else if signs.has_content {
                        self.ids_differ |= is_new && self.has_content;
                        self.last_had_role = has_role;
                    }
                }
            }
            if self.id.is_empty() || is_new && !self.has_content {
                self.id = id.into();
            }
        }
        self.has_event |= signs.is_event;
        self.has_delta |= signs.has_delta;
        self.has_start |= signs.starts;
        self.needs_start |= signs.needs_start;
        self.has_loose_numbers |= signs.has_loose_numbers;
        self.has_content |= signs.has_content;
        true
    }

    /// Notes `[DONE]`, which ends nothing unless something has begun.
    pub fn add_done(&mut self) {
        if self.has_event {
            (self.has_ending, self.has_marker, self.is_closed, self.has_done) =
                (true, true, true, true);
        }
    }

    /// How a stream that is over falls short, if it does. It should have had the `ending`.
    pub(super) fn shortfall(
        &self,
        message: &Message,
        has_open_blocks: bool,
        ending: &str,
    ) -> Option<(TruncationKind, String)> {
        let finished = message.choices().filter(|choice| choice.finish_reason.is_some()).count();
        let all_finished = finished == message.choices().count();
        let reason = if self.needs_start && !self.has_start {
            return Some((TruncationKind::NoStart, "the stream never had its start event".into()));
        } else if !(self.has_ending || self.ends_with_choices && all_finished && !has_open_blocks) {
            format!("the stream ended without {ending}")
        } else if self.has_done && finished > 0 && !all_finished {
            "at [DONE], only some choices had a finish reason".into()
        } else if !self.has_done && message.has_late_content() {
            "content came after the finish reason, and then the stream stopped".into()
        } else {
            return None;
        };
        Some((TruncationKind::NoEnding, reason))
    }
}
