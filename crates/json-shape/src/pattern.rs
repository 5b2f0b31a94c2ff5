//! A shape narrowed to one frame's values, for the long stretches in which little but the token
//! is news.

use std::ops::Range;

use smallvec::SmallVec;

use crate::hole::{Filling, expect};
use crate::scan;
use crate::shapes::Hit;
use crate::values::{ESCAPED, Ref};

/// A pattern has its own copy of these bytes, which an idle stream keeps.
const MAX_BYTES: usize = 2048;

/// The counters of one frame, in the order of their holes.
pub type Counts = [u64; 3];

/// Matches frames whose forwarded values all equal those of one frame, apart from one token and
/// a few counters.
///
/// It belongs to one stream. There is no search and no other value to look at, which makes it several
/// times quicker than [`Shapes`](crate::Shapes).
#[derive(Debug, Default)]
#[repr(C)]
pub struct Pattern {
    /// Real events have at most a role, some padding and a few counters beside the token.
    parts: [Part; 10],
    /// The frame that it was narrowed to, less its token. Following no pointer saves a wait for memory.
    bytes: SmallVec<[u8; 512]>,
}

/// A stretch of the bytes that must recur, and what follows it.
#[derive(Clone, Copy, Debug, Default)]
struct Part {
    start: u16,
    end: u16,
    then: Then,
}

#[derive(Clone, Copy, Debug, Default)]
enum Then {
    /// The token's content. The part holds its opening quote.
    Token,
    /// A value that is never looked at.
    Ignored(Filling),
    /// These are quick to scan, and their number often repeats by chance, so they are never fixed.
    Spaces,
    /// A whole number above zero, with its place in the [`Counts`].
    Counter(u8),
    #[default]
    End,
}

impl<P> Hit<'_, P> {
    /// The number of the hole that a value is, if it is exactly one.
    pub fn hole_of(&self, value: Ref) -> Option<u8> {
        let place = &self.values.places[value.index()];
        let is_one = place.end_anchor == place.start_anchor + 1 && place.end == 0;
        let hole = self.holes.get(usize::from(place.start_anchor)).filter(|_| is_one)?;
        (u32::from(hole.after) == place.start).then_some(place.start_anchor)
    }
}

impl Pattern {
    /// Takes the values of `hit` as fixed, all but `token` and the holes that have a bit in
    /// `counters`. Unless that works, the pattern must not be used.
    pub fn narrow<P>(&mut self, hit: &Hit<'_, P>, token: Ref, counters: u128) -> Option<()> {
        let values = &hit.values;
        let holes_of = |index: usize| -> Range<usize> {
            values.places[index].start_anchor.into()..values.places[index].end_anchor.into()
        };
        let others = (1..values.places.len()).filter(|&index| index != token.index());
        let bits = |holes: Range<usize>| (1_u128 << holes.end) - (1 << holes.start);
        let fixed = others.map(holes_of).fold(0, |fixed, holes| fixed | bits(holes)) & !counters;
        let (text, token) = (values.get(token), usize::from(hit.hole_of(token)?));
        let fits = hit.len - text.bytes().len() < MAX_BYTES
            && counters.count_ones() as usize <= Counts::default().len();
        (fits && text.is_string() && (fixed | counters) >> token & 1 == 0).then_some(())?;

        let anchor = |index: usize| (values.anchors[index] & !ESCAPED) as usize;
        let cut = anchor(token) + usize::from(hit.holes[token].after) + 1..anchor(token + 1);
        let place = |at: usize| (if at < cut.end { at } else { at - cut.len() }) as u16;
        self.bytes.clear();
        self.bytes.reserve_exact(hit.len - cut.len());
        self.bytes.extend_from_slice(&values.frame[..cut.start]);
        self.bytes.extend_from_slice(&values.frame[cut.end..hit.len]);
        let (mut parts, mut start) = (self.parts.iter_mut(), 0);
        for (index, hole) in hit.holes.iter().enumerate().filter(|it| fixed >> it.0 & 1 == 0) {
            let end = place(anchor(index) + usize::from(hole.after));
            *parts.next()? = if index == token {
                Part { start, end: end + 1, then: Then::Token }
            } else if counters >> index & 1 == 1 {
                hole.filling.takes(Filling::NUMBER).then_some(())?;
                let earlier = (counters & bits(0..index)).count_ones();
                Part { start, end, then: Then::Counter(earlier as u8) }
            } else if hole.filling == Filling::SPACES {
                Part { start, end, then: Then::Spaces }
            } else {
                Part { start, end, then: Then::Ignored(hole.filling) }
            };
            start = place(anchor(index + 1));
        }
        *parts.next()? = Part { start, end: place(hit.len), then: Then::End };
        Some(())
    }

    /// Given a second `frame` that it matches, also fixes the ignored values that are the same in
    /// both. Comparing them is quicker than scanning them, and if one does change, the match merely fails.
    #[inline(never)]
    pub fn tighten(&mut self, frame: &[u8]) -> Option<()> {
        let (mut at, mut index) = (0, 0);
        loop {
            let (part, next) = (self.parts[index], *self.parts.get(index + 1)?);
            let start = at + usize::from(part.end - part.start);
            let end = match part.then {
                Then::Token => scan::string(frame, start).ok()?.0,
                Then::Ignored(filling) => filling.scan(frame, start)?.0,
                Then::Counter(_) => scan::counter(frame, start)?,
                Then::Spaces => scan::spaces(frame, start),
                Then::End => return Some(()),
            };
            let may_fix = matches!(part.then, Then::Ignored(_));
            if may_fix
                && self.bytes.get(part.end.into()..next.start.into()) == frame.get(start..end)
            {
                self.parts.copy_within(index + 1.., index);
                self.parts[index].start = part.start;
            } else {
                (at, index) = (end, index + 1);
            }
        }
    }

    /// If `input` starts with a frame that matches, gives its length, adds its decoded token to `text`
    /// and sets its `counts`. If not, both may have been written to all the same.
    #[inline(always)]
    pub fn read(&self, input: &[u8], text: &mut Vec<u8>, counts: &mut Counts) -> Option<usize> {
        let (bytes, mut at) = (&self.bytes[..], 0);
        for part in &self.parts {
            let start = expect(input, at, bytes.get(part.start.into()..part.end.into())?)?;
            at = match part.then {
                Then::Token => {
                    scan::copy_string(input, start, text).filter(|&end| end > start + 1)?
                }
                Then::Ignored(filling) => filling.scan(input, start)?.0,
                Then::Spaces => scan::spaces(input, start),
                Then::Counter(place) => {
                    let (count, end) = count(input, start)?;
                    *counts.get_mut(usize::from(place))? = count;
                    end
                }
                Then::End => return Some(start),
            };
        }
        None
    }
}

/// The number above zero at `start`, and where its digits end. A fraction or an exponent after
/// them fails to match the bytes that must follow.
#[inline(always)]
fn count(input: &[u8], start: usize) -> Option<(u64, usize)> {
    let first = input.get(start)?.wrapping_sub(b'0');
    let (mut count, mut end) = (u64::from(first), start + 1);
    while let digit @ ..10 = input.get(end)?.wrapping_sub(b'0') {
        (count, end) = (count.wrapping_mul(10).wrapping_add(digit.into()), end + 1);
    }
    ((1..10).contains(&first) && end - start < 19).then_some((count, end))
}
