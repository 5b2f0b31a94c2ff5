//! What the shape cache keeps for a shape: its operations, and the few that a repeat needs.

use json_shape::{Holes, Ref, Values};
use smallvec::SmallVec;

use crate::op::{Counter, Op, Owner};

/// Payloads with more operations are not worth their room in the cache.
pub(crate) const MAX_OPS: usize = 32;

#[derive(Debug)]
pub(crate) struct Plan {
    /// All the operations, and then those for a repeat.
    ops: Box<[Op]>,
    len: usize,
    /// Where the payload starts in its frame.
    pub head: usize,
    /// The text that is appended, if all else merely sets values.
    pub token: Option<Ref>,
}

impl Plan {
    pub fn new(ops: &[Op], values: &Values<'_>, holes: Holes<'_>) -> Self {
        let settings: SmallVec<[_; MAX_OPS]> = ops.iter().map(|op| setting(op, values)).collect();
        // Escapes give one name several spellings, which would hide that two set the same thing.
        let is_disguised = |(place, _): &(Setting<'_>, _)| matches!(place, Setting::Usage(key) if key.contains(&b'\\'));
        let is_plain = !settings.iter().flatten().any(is_disguised);
        let mut planned = Vec::with_capacity(ops.len() + 1);
        planned.extend_from_slice(ops);
        let (mut token, mut actions) = (None, 0);
        for (op, this) in ops.iter().zip(&settings) {
            let sole_setting = this.as_ref().filter(|(place, _)| {
                is_plain
                    && settings.iter().flatten().filter(|(other, _)| other == place).count() == 1
            });
            if sole_setting.is_none_or(|(_, value)| value.is_some_and(|value| holes.touch(value))) {
                planned.push(*op);
            }
            actions += usize::from(sole_setting.is_none());
            if let Op::Append { text, .. } = *op {
                token = Some(text);
            }
        }
        let token = token.filter(|_| actions == 1);
        Self { ops: planned.into(), len: ops.len(), head: holes.head(), token }
    }

    /// Straight after a frame of the same shape, setting the same values again can be left out.
    #[inline]
    pub fn ops(&self, consecutive: bool) -> &[Op] {
        if consecutive { &self.ops[self.len..] } else { &self.ops[..self.len] }
    }
}

#[derive(PartialEq)]
enum Setting<'a> {
    Choice(u64),
    Id,
    Model,
    Extra(Owner, &'static str),
    Usage(&'a [u8]),
    Count(Counter),
}

/// For an operation that only sets a value: what it sets, and to what.
fn setting<'a>(op: &Op, values: &Values<'a>) -> Option<(Setting<'a>, Option<Ref>)> {
    let (place, value) = match *op {
        Op::Choice(index) => return Some((Setting::Choice(index), None)),
        Op::Id(value) => (Setting::Id, value),
        Op::Model(value) => (Setting::Model, value),
        Op::Extra { of: Owner::CurrentBlock, .. } => return None,
        Op::Extra { of, key, value } => (Setting::Extra(of, key), value),
        Op::Usage { key, value } => (Setting::Usage(values.get(key).bytes()), value),
        Op::Count { counter, value, .. } => (Setting::Count(counter), value),
        _ => return None,
    };
    Some((place, Some(value)))
}
