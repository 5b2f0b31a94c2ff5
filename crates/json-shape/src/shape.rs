//! A frame with holes in it, and the matching of other frames against it.

use crate::values::{Anchors, Place};
use crate::{grammar, scan};

pub(crate) const MAX_HOLES: usize = 15;

#[derive(Debug)]
pub(crate) struct Shape {
    /// The frame without the content of its holes.
    pub literal: Box<[u8]>,
    pub holes: Box<[Hole]>,
    pub places: Box<[Place]>,
    /// How many slots the frame had, and a bit for each that became a hole.
    pub slots: (usize, u64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hole {
    /// How many literal bytes lie between it and the hole before.
    pub after: u32,
    pub filling: Filling,
}

/// What a hole takes. None takes CR or LF, so a hole never changes where a line ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filling {
    /// A string that is not empty.
    Text,
    Number,
    /// Any value, nested at most `depth` deep.
    Any {
        depth: u8,
    },
    /// The same, if it starts with `opener`.
    Container {
        opener: u8,
        depth: u8,
    },
    /// Any number of spaces.
    Spaces,
}

impl Shape {
    /// If `input` starts with a frame of this shape, notes where its holes end and gives its length
    /// and whether a hole has an escape.
    #[inline(always)]
    pub fn matches(&self, input: &[u8], anchors: &mut Anchors) -> Option<(usize, bool)> {
        let (mut at, mut literal, mut escaped) = (0, &*self.literal, false);
        for (hole, anchor) in self.holes.iter().zip(&mut anchors[1..]) {
            let run;
            (run, literal) = literal.split_at_checked(hole.after as usize)?;
            at = expect(input, at, run)?;
            at = hole.filling.scan(input, at, &mut escaped)?;
            *anchor = at as u32;
        }
        let len = expect(input, at, literal)?;
        (len < u32::MAX as usize).then_some((len, escaped))
    }

    pub fn heap_size(&self) -> usize {
        self.literal.len() + size_of_val(&*self.holes) + size_of_val(&*self.places)
    }
}

impl Filling {
    /// The position after the filling at `at`, if it is one that this hole takes.
    #[inline(always)]
    pub fn scan(self, input: &[u8], at: usize, escaped: &mut bool) -> Option<usize> {
        match self {
            Self::Text | Self::Any { .. } if *input.get(at)? == b'"' => {
                let (end, has_escape) = scan::utf8_string::<true>(input, at + 1)?;
                let is_text = self == Self::Text;
                *escaped |= has_escape & is_text;
                ((end > at + 2) | !is_text).then_some(end)
            }
            Self::Spaces => Some(scan::spaces(input, at)),
            Self::Number | Self::Any { .. } if let Some(end) = scan::counter(input, at) => {
                Some(end)
            }
            _ => self.scan_unusual(input, at),
        }
    }

    #[inline(never)]
    fn scan_unusual(self, input: &[u8], at: usize) -> Option<usize> {
        match self {
            Self::Number => scan::number(input, at),
            Self::Any { depth } => grammar::skip(input, at, depth),
            Self::Container { opener, depth } if input.get(at) == Some(&opener) => {
                grammar::skip(input, at, depth)
            }
            _ => None,
        }
    }
}

/// The position after `literal`, if that is what `input` has at `at`.
#[inline(always)]
pub(crate) fn expect(input: &[u8], at: usize, literal: &[u8]) -> Option<usize> {
    let end = at + literal.len();
    same(input.get(at..end)?, literal).then_some(end)
}

/// Compares slices of one length. Short ones take two overlapping words, which beats a call.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    match a.len() {
        65.. => a == b,
        32.. => ends::<32>(a, b),
        16.. => ends::<16>(a, b),
        8.. => ends::<8>(a, b),
        4.. => ends::<4>(a, b),
        len => len == 0 || ends::<1>(a, b) & (a[len / 2] == b[len / 2]),
    }
}
