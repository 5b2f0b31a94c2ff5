//! A shape narrowed to one frame's values, for the long stretches in which little but the token
//! is news.

use std::ops::Range;

use crate::hole::{Hole, expect};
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
    literal: Vec<u8>,
    /// The holes that stay open, before and after the token.
    before: Open,
    after: Open,
    /// The length of the literal just before the token's content, with the opening quote.
    lead: usize,
}

/// Each with its number in the shape. Real events have at most a role, a random string and a few
/// counters on either side.
type Open = [Option<(u8, Hole)>; 5];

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
        self.literal.clear();
        self.literal.reserve(hit.len);
        (self.before, self.after) = Default::default();
        let (mut before, mut after, mut copied) =
            (self.before.iter_mut(), self.after.iter_mut(), 0);
        for (index, hole) in hit.holes.iter().enumerate() {
            let start = anchor(index) + usize::from(hole.after);
            if fixed >> index & 1 == 1 {
                continue;
            }
            self.literal.extend_from_slice(&values.frame[copied..start]);
            if index == token.start {
                self.literal.push(b'"');
                self.lead = start - copied + 1;
            } else {
                let side = if index < token.start { &mut before } else { &mut after };
                let Some(slot) = side.next() else { return false };
                *slot = Some((index as u8, Hole { after: (start - copied) as u16, ..*hole }));
            }
            copied = anchor(index + 1);
        }
        self.literal.extend_from_slice(&values.frame[copied..hit.len]);
        true
    }

    /// If `input` starts with another frame of the run, gives its length and its token. Each
    /// other open hole is shown to `visit` on the way, even if the rest then does not match.
    #[inline(always)]
    pub fn next<'a>(
        &self,
        input: &'a [u8],
        mut visit: impl FnMut(u8, Raw<'a>),
    ) -> Option<(usize, Raw<'a>)> {
        let (input, mut literal) = (&input[..input.len().min(MAX_FRAME)], &self.literal[..]);
        let at = skip(&self.before, &mut literal, input, 0, &mut visit)?;
        let start = expect(input, at, literal.split_off(..self.lead)?)?;
        let (end, escaped) = scan::utf8_string::<false>(input, start)?;
        let at = skip(&self.after, &mut literal, input, end, &mut visit)?;
        let len = expect(input, at, literal)?;
        let token = input.get(start.wrapping_sub(1)..end).filter(|token| token.len() > 2)?;
        Some((len, Raw::new(token, "", escaped)))
    }
}

#[inline(always)]
fn skip<'a>(
    open: &Open,
    literal: &mut &[u8],
    input: &'a [u8],
    mut at: usize,
    visit: &mut impl FnMut(u8, Raw<'a>),
) -> Option<usize> {
    for (number, hole) in open.iter().map_while(Option::as_ref) {
        let escaped;
        let start = expect(input, at, literal.split_off(..hole.after as usize)?)?;
        (at, escaped) = hole.filling.scan(input, start)?;
        visit(*number, Raw::new(input.get(start..at)?, "", escaped));
    }
    Some(at)
}
