//! Follows `sequence_number`, which shows that an event was lost or has come before.
//!
//! After a gap, the deltas of the items that were open would make text that lacks its middle. They
//! are held back until a `.done` event gives all of it.

use std::collections::BTreeMap;
use std::ops::Range;

use json_shape::Raw;
use stream_collapse::message::{At, Body, ENTRY};

use crate::apply::{Applied, Assembler, Retention};

/// How far back in a block a repeated token is looked for, which bounds the work of one event.
const WINDOW: usize = 16 << 10;

#[derive(Debug, Default)]
pub(super) struct Sequence {
    /// The highest number so far.
    last: Option<u64>,
    /// The number of the event at hand.
    current: Option<u64>,
    /// Whether that is no higher than one before it.
    is_old: bool,
    trust: Trust,
    /// An event with no number has come since the last, and may have used one up.
    has_unnumbered: bool,
    /// From the first number that was skipped to the last.
    lost: Range<u64>,
    /// The deltas of each block that waits.
    held: BTreeMap<At, Vec<u8>>,
}

/// Some servers give all their events one number, or all those of one type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Trust {
    #[default]
    Unproven,
    Counts,
    Lost,
}

/// What a token with an old number is.
pub(super) enum Verdict {
    Repeat,
    News,
    Unsure,
}

impl Sequence {
    /// Takes an event's number, and tells whether there is a gap before it.
    #[inline]
    pub fn advance(&mut self, number: Option<u64>) -> bool {
        let Some(number) = number.filter(|_| self.trust != Trust::Lost) else {
            (self.current, self.is_old, self.has_unnumbered) = (None, false, true);
            return false;
        };
        (self.current, self.is_old) = (Some(number), self.last >= Some(number));
        if self.is_old {
            return false;
        }
        // The count may start at 0 or at 1.
        let expected = self.last.replace(number).map_or(1, |last| {
            self.trust = Trust::Counts;
            last + 1
        });
        let is_gap = !std::mem::take(&mut self.has_unnumbered) && number > expected;
        if is_gap {
            self.lost = if self.lost.is_empty() { expected } else { self.lost.start }..number;
        }
        is_gap
    }

    /// The number of the event at hand, if the next should have the one after it.
    pub fn counting(&self) -> Option<u64> {
        self.current.filter(|_| !self.is_old)
    }

    /// Passes the events up to `number`, which a run has found in order.
    pub fn skip_to(&mut self, number: u64) {
        if self.last < Some(number) {
            (self.last, self.trust) = (Some(number), Trust::Counts);
        }
    }

    pub fn has_gaps(&self) -> bool {
        !self.lost.is_empty()
    }

    /// Whether the event at hand has a number that another has had.
    #[inline]
    pub fn is_repeated(&self) -> bool {
        self.is_old
            && self.trust == Trust::Counts
            && self.current.is_some_and(|it| !self.lost.contains(&it))
    }

    /// Whether the event at hand has a number that others have passed.
    #[inline]
    pub fn is_behind(&self) -> bool {
        self.is_old && self.trust == Trust::Counts
    }

    /// Looks for a `token` that [is behind](Self::is_behind) in its block's `body`.
    #[cold]
    pub fn judge(&mut self, at: At, token: &[u8], body: &Body) -> Verdict {
        let is_latest = self.current == self.last;
        let was_sent = match body.bytes() {
            _ if !self.is_repeated() || self.holds(at) => None,
            // Half a surrogate pair is not in the body as it was sent.
            _ if memchr::memmem::find(token, "\u{fffd}".as_bytes()).is_some() => None,
            _ if body.len() <= token.len() as u64 => Some(body.is(token)),
            Some(sent) if is_latest => Some(sent.ends_with(token)),
            Some(sent) => {
                let recent = &sent[sent.len().saturating_sub(WINDOW)..];
                let is_found = memchr::memmem::find(recent, token).is_some();
                (is_found || sent.len() <= WINDOW).then_some(is_found)
            }
            None => None,
        };
        match was_sent {
            Some(true) => Verdict::Repeat,
            Some(false) => {
                self.trust = Trust::Lost;
                Verdict::News
            }
            None => Verdict::Unsure,
        }
    }

    #[inline]
    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    #[inline]
    pub fn holds(&self, at: At) -> bool {
        self.is_holding() && self.held.contains_key(&at)
    }

    #[cold]
    pub fn hold(&mut self, at: At, token: Raw<'_>, out: &mut Assembler) -> Applied {
        if !self.holds(at) {
            out.message.charge(0, ENTRY)?;
        }
        let held = self.held.entry(at).or_default();
        if out.notes.retention == Retention::Nothing {
            return Ok(());
        }
        out.decoded(at, token, |out, text| {
            out.message.charge(0, text.len())?;
            held.extend_from_slice(text);
            Ok(())
        })
    }

    /// Forgets what was held for a block, now that `all` its text is known. If that goes on from
    /// what has been sent, the rest follows as more of it.
    #[cold]
    pub fn settle(&mut self, at: At, all: &[u8], out: &mut Assembler) -> Applied {
        if let Some(held) = self.held.remove(&at) {
            out.message.charge(ENTRY + held.len(), 0)?;
        }
        let sent = &out.message.block(at).body;
        match all.split_at_checked(sent.len() as usize) {
            Some((start, rest)) if !rest.is_empty() && sent.is(start) => {
                Ok(out.message.append_text(at, rest)?)
            }
            _ => Ok(()),
        }
    }

    /// Sends what waited in vain.
    pub fn release(&mut self, out: &mut Assembler) -> Applied {
        std::mem::take(&mut self.held)
            .into_iter()
            .try_for_each(|(at, text)| out.append_decoded(at, &text))
    }
}
