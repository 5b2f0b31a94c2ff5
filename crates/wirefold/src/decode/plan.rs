//! What the shape cache keeps for a shape: its steps, and the few that a repeat needs.

use json_shape::{Holes, Ref, Values};
use smallvec::SmallVec;

use crate::apply::{Counter, Op, Owner};
use crate::dialects::Step;

/// Payloads with more steps are not worth their room in the cache.
pub(super) const MAX_STEPS: usize = 32;

#[derive(Debug)]
pub(super) struct Plan {
    /// All the steps, and then those for a repeat.
    steps: Box<[Step]>,
    len: usize,
    /// Where the payload starts in its frame.
    pub head: usize,
    /// The text that is appended, if all else merely sets values.
    pub token: Option<Ref>,
}

impl Plan {
    pub fn new(steps: &[Step], values: &Values<'_>, holes: Holes<'_>) -> Self {
        let settings: SmallVec<[_; MAX_STEPS]> =
            steps.iter().map(|op| setting(op, values)).collect();
        // Escapes give one name several spellings, which would hide that two set the same thing.
        let is_disguised = |(place, _): &(Setting<'_>, _)| matches!(place, Setting::Usage(key) if key.contains(&b'\\'));
        let is_plain = !settings.iter().flatten().any(is_disguised);
        let mut planned = Vec::with_capacity(steps.len() + 1);
        planned.extend_from_slice(steps);
        let (mut token, mut actions) = (None, 0);
        for (op, this) in steps.iter().zip(&settings) {
            let sole_setting = this.as_ref().filter(|(place, _)| {
                is_plain
                    && settings.iter().flatten().filter(|(other, _)| other == place).count() == 1
            });
            if sole_setting.is_none_or(|(_, value)| value.is_some_and(|value| holes.touch(value))) {
                planned.push(*op);
            }
            actions += usize::from(sole_setting.is_none());
            token = op.token().or(token);
        }
        let token = token.filter(|_| actions == 1);
        Self { steps: planned.into(), len: steps.len(), head: holes.head(), token }
    }

    /// Straight after a frame of the same shape, setting the same values again can be left out.
    #[inline]
    pub fn steps(&self, consecutive: bool) -> &[Step] {
        if consecutive { &self.steps[self.len..] } else { &self.steps[..self.len] }
    }
}

#[derive(PartialEq)]
enum Setting<'a> {
    Choice,
    Number,
    Id,
    Model,
    Extra(Owner, &'static str),
    Usage(&'a [u8]),
    Count(Counter),
}

/// For a step that only sets a value: what it sets, and to what.
fn setting<'a>(step: &Step, values: &Values<'a>) -> Option<(Setting<'a>, Option<Ref>)> {
    let Step::Common(op) = *step else { return None };
    let (place, value) = match op {
        Op::Choice(_) => return Some((Setting::Choice, None)),
        Op::Number(_) => return Some((Setting::Number, None)),
        Op::Id(value) => (Setting::Id, value),
        Op::Model(value) => (Setting::Model, value),
        Op::Extra { of: of @ (Owner::Response | Owner::Choice), key, value } => {
            (Setting::Extra(of, key), value)
        }
        Op::Usage { key, value } => (Setting::Usage(values.get(key).bytes()), value),
        Op::Count { counter, value, .. } => (Setting::Count(counter), value),
        Op::Extra { of: Owner::CurrentBlock, .. }
        | Op::Open
        | Op::Close
        | Op::Append { .. }
        | Op::Block { .. }
        | Op::EndBlock
        | Op::Sign { .. }
        | Op::Cite { .. }
        | Op::Audio(_)
        | Op::Merge { .. }
        | Op::Logprobs(_)
        | Op::Finish { .. }
        | Op::Error(_)
        | Op::Drop(_)
        | Op::End
        | Op::EndMarker => return None,
    };
    Some((place, Some(value)))
}
