//! Lets a caller change the deltas on their way to the writer.

use std::collections::BTreeMap;
use std::fmt;

use stream_collapse::message::At;
use stream_collapse::{Delta, Field, Kind, Scope};

use crate::encode::Live;

type Filter = Box<dyn FnMut(Delta<'_>, &mut Onward<'_>) + Send + Sync>;

#[derive(Default)]
pub(super) struct Filters {
    pub chain: Vec<Filter>,
    /// The writer's number for each block that has been let through.
    numbers: BTreeMap<At, usize>,
}

/// Where a [filter](crate::Transcoder::with_filter) sends the deltas that it lets through.
pub struct Onward<'a> {
    later: &'a mut [Filter],
    numbers: &'a mut BTreeMap<At, usize>,
    live: &'a mut Live,
    /// Is shown each delta that reaches the writer.
    awaited: &'a mut dyn FnMut(Delta<'_>),
}

impl Filters {
    #[inline(never)]
    pub fn take(&mut self, delta: Delta<'_>, live: &mut Live) {
        // What a filter has changed cannot be held against the source.
        let (mut has_passed, mut has_other_text, mut has_other_call) = (false, false, false);
        let awaited = &mut |sent: Delta<'_>| {
            let is_same = !has_passed && sent == delta;
            has_passed |= is_same;
            has_other_text |= !is_same && is_text(sent);
            has_other_call |= !is_same && is_of_call(sent);
        };
        Onward { later: &mut self.chain, numbers: &mut self.numbers, live, awaited }.send(delta);
        live.filtered.text |= has_other_text || !has_passed && is_text(delta);
        live.filtered.calls |= has_other_call || !has_passed && is_of_call(delta);
    }
}

impl Onward<'_> {
    /// Passes a delta on. A block may have any number that its choice has not used, and the deltas of a
    /// block whose start was not passed on are dropped.
    pub fn send(&mut self, mut delta: Delta<'_>) {
        let Self { later, numbers, live, awaited } = self;
        if live.is_halted() {
            return;
        } else if let [next, later @ ..] = later {
            return next(delta, &mut Onward { later, numbers, live, awaited });
        }
        awaited(delta);
        let is_start = matches!(delta, Delta::Start { .. });
        if let Delta::Start { choice, block, .. }
        | Delta::Append { choice, block, .. }
        | Delta::Replace { choice, block, .. }
        | Delta::Attach { to: Scope::Block { choice, block }, .. }
        | Delta::End { choice, block } = &mut delta
        {
            let at = At { choice: *choice, block: *block };
            if is_start {
                numbers.insert(at, live.block_count(at.choice));
            }
            let Some(&number) = numbers.get(&at) else { return };
            *block = number;
        }
        live.take(delta);
    }

    /// Ends the output with an error of the class [`Filtered`](crate::ErrorClass::Filtered), which has
    /// this message. No later delta is written.
    pub fn stop(&mut self, message: &str) {
        self.live.halt(message);
    }

    /// Gives a block a member in the target's own terms, whatever the source's dialect.
    #[doc(hidden)]
    pub fn send_own_member(&mut self, choice: u64, block: usize, key: &str, json: &str) {
        let key = &[crate::encode::TARGETS_OWN, key].concat();
        let attachment = stream_collapse::Attachment::Extra { key, json };
        self.send(Delta::Attach { to: Scope::Block { choice, block }, attachment });
    }
}

fn is_text(delta: Delta<'_>) -> bool {
    matches!(
        delta,
        Delta::Start { kind: Kind::Text, .. }
            | Delta::Append { field: Field::Text, .. }
            | Delta::Replace { field: Field::Text, .. }
    )
}

fn is_of_call(delta: Delta<'_>) -> bool {
    matches!(
        delta,
        Delta::Start { kind: Kind::ToolCall, .. }
            | Delta::Append { field: Field::Arguments, .. }
            | Delta::Replace { field: Field::Arguments | Field::Name | Field::Kind, .. }
    )
}

impl fmt::Debug for Filters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filters").field("count", &self.chain.len()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Onward<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Onward").finish_non_exhaustive()
    }
}
