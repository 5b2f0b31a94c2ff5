//! A shape narrowed to one frame's values, for the long stretches in which little but the token
//! is news.

use std::ops::Range;

use crate::hole::{Filling, expect};
use crate::raw::Raw;
use crate::scan;
use crate::shapes::{Hit, MAX_FRAME};
use crate::values::{ESCAPED, Ref};

/// Matches frames whose forwarded values all equal those of one frame, apart from one token and
/// a few counters.
///
/// It belongs to one stream. There is no search and no other value to look at, which makes it several
/// times quicker than [`Shapes`](crate::Shapes).
#[derive(Debug, Default)]
pub struct Run {
    /// The frame that it was narrowed to.
    frame: Vec<u8>,
    /// Real events have at most a role, some padding and a few counters beside the token.
    parts: [Part; 10],
}

/// A stretch of the frame that must recur, and what follows it.
#[derive(Clone, Copy, Debug, Default)]
struct Part {
    start: u16,
    end: u16,
    then: Then,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(u8)]
enum Then {
    /// The token's content. The part holds its opening quote.
    Token,
    /// A value that is never looked at.
    Ignored(Filling),
    /// These are quick to scan, and their number often repeats by chance, so they are never fixed.
    Spaces,
    /// A counter, with the number of its hole in the shape.
    Shown(Filling, u8),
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

impl Run {
    /// Takes the values of `hit` as fixed, all but `token` and the holes that have a bit in
    /// `varying`. Tells whether that worked; if not, the run must not be used.
    pub fn narrow<P>(&mut self, hit: &Hit<'_, P>, token: Ref, varying: u128) -> bool {
        let values = &hit.values;
        let holes_of = |index: usize| -> Range<usize> {
            values.places[index].start_anchor.into()..values.places[index].end_anchor.into()
        };
        let others = (1..values.places.len()).filter(|&index| index != token.index());
        let fixed =
            others.flat_map(holes_of).fold(0_u128, |fixed, hole| fixed | 1 << hole) & !varying;
        let (is_string, token) = (values.get(token).is_string(), holes_of(token.index()));
        if !is_string || token.len() != 1 || fixed >> token.start & 1 == 1 {
            return false;
        }

        let anchor = |index: usize| (values.anchors[index] & !ESCAPED) as usize;
        self.frame.clear();
        self.frame.extend_from_slice(&values.frame[..hit.len]);
        let (mut parts, mut start) = (self.parts.iter_mut(), 0);
        for (index, hole) in hit.holes.iter().enumerate().filter(|it| fixed >> it.0 & 1 == 0) {
            let end = anchor(index) as u16 + hole.after;
            let Some(part) = parts.next() else { return false };
            *part = if index == token.start {
                Part { start, end: end + 1, then: Then::Token }
            } else if varying >> index & 1 == 1 {
                Part { start, end, then: Then::Shown(hole.filling, index as u8) }
            } else if hole.filling == Filling::Spaces {
                Part { start, end, then: Then::Spaces }
            } else {
                Part { start, end, then: Then::Ignored(hole.filling) }
            };
            start = anchor(index + 1) as u16;
        }
        parts
            .next()
            .map(|last| *last = Part { start, end: hit.len as u16, then: Then::End })
            .is_some()
    }

    /// Given a second `frame` of the run, also fixes the ignored values that are the same in both.
    /// Comparing them is quicker than scanning them, and if one does change, the run merely ends.
    pub fn tighten(&mut self, frame: &[u8]) -> Option<()> {
        let (mut at, mut index) = (0, 0);
        loop {
            let (part, next) = (self.parts[index], *self.parts.get(index + 1)?);
            let start = at + usize::from(part.end - part.start);
            let (end, _) = match part.then {
                Then::Token => scan::utf8_string::<false>(frame, start)?,
                Then::Ignored(filling) | Then::Shown(filling, _) => filling.scan(frame, start)?,
                Then::Spaces => (scan::spaces(frame, start), false),
                Then::End => return Some(()),
            };
            let may_fix = matches!(part.then, Then::Ignored(_));
            if may_fix
                && self.frame.get(part.end.into()..next.start.into()) == frame.get(start..end)
            {
                self.parts.copy_within(index + 1.., index);
                self.parts[index].start = part.start;
            } else {
                (at, index) = (end, index + 1);
            }
        }
    }

    /// If `input` starts with another frame of the run, gives its length and its token. Each
    /// counter is shown to `visit` on the way, even if the rest then does not match.
    #[inline(always)]
    pub fn next<'a>(
        &self,
        input: &'a [u8],
        mut visit: impl FnMut(u8, Raw<'a>),
    ) -> Option<(usize, Raw<'a>)> {
        let input = &input[..input.len().min(MAX_FRAME)];
        let (mut at, mut token) = (0, (0..0, false));
        for part in &self.parts {
            let start = expect(input, at, self.frame.get(part.start.into()..part.end.into())?)?;
            let escaped;
            match part.then {
                Then::Token => {
                    (at, escaped) = scan::utf8_string::<false>(input, start)?;
                    token = (start.wrapping_sub(1)..at, escaped);
                }
                Then::Ignored(filling) | Then::Shown(filling, _) => {
                    (at, escaped) = filling.scan(input, start)?;
                    if let Then::Shown(_, number) = part.then {
                        visit(number, Raw::new(&input[start..at], "", escaped));
                    }
                }
                Then::Spaces => at = scan::spaces(input, start),
                Then::End => {
                    let text = input.get(token.0).filter(|text| text.len() > 2)?;
                    return Some((start, Raw::new(text, "", token.1)));
                }
            }
        }
        None
    }
}
