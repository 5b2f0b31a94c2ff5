//! Keeps what a dialect did not read. The JSON reader knows which members those are.

use json_shape::Value;

use super::Ops;
use crate::apply::{Join, Op, Owner};

impl Ops {
    /// Keeps the members of `object` that nothing has taken. It is the last thing done with each
    /// object that stands for a response, choice, message, delta, block, item, part or call.
    #[inline]
    pub fn rest(&mut self, of: Owner, object: Value<'_>) {
        self.rest_but(of, object, &[], Join::Never);
    }

    /// The same, apart from the dialect's own `noise`.
    pub fn rest_but(&mut self, of: Owner, object: Value<'_>, noise: &[&str], join: Join) {
        // One that was forwarded entirely has lost nothing.
        if object.is_object() && !object.is_taken() {
            let members = object.take().untaken(|name| is_noise(name) || noise.contains(&name));
            members.for_each(|member| self.extra(of, member, join));
        }
    }

    /// Keeps one member.
    pub fn extra(&mut self, of: Owner, member: Value<'_>, join: Join) {
        if member.is_filled()
            && let Some(value) = member.json()
        {
            self.push(Op::Extra { of, key: member.forward_name(), value, join });
        }
    }
}

/// Takes a member that the dialect looked into, unless something in it is still unread.
pub(super) fn take_if_spent(member: Value<'_>) {
    if is_spent(member, 4) {
        member.take();
    }
}

/// Whether an object has members that [`Ops::rest`] would keep.
pub(super) fn has_rest(object: Value<'_>) -> bool {
    object.untaken(is_noise).next().is_some()
}

fn is_spent(value: Value<'_>, depth: u8) -> bool {
    let mut inside = value.untaken(is_noise).chain(value.items());
    value.is_taken()
        || !value.is_filled()
        || value.has_children() && depth > 0 && inside.all(|it| is_spent(it, depth - 1))
}

/// Padding, sequence numbers, indexes, roles and type names.
#[inline]
pub(super) fn is_noise(name: &str) -> bool {
    matches!(
        name,
        "index"
            | "role"
            | "type"
            | "object"
            | "event_type"
            | "sequence_number"
            | "obfuscation"
            | "padding"
            | "p"
    )
}
