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
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hole {
    /// Its position in the literal bytes.
    pub at: u32,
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
        let (mut at, mut compared, mut escaped) = (0, 0, false);
        for (hole, anchor) in self.holes.iter().zip(&mut anchors[1..]) {
            at = expect(input, at, &self.literal[compared..hole.at as usize])?;
            compared = hole.at as usize;
            at = hole.filling.scan(input, at, &mut escaped)?;
            *anchor = at as u32;
        }
        let len = expect(input, at, &self.literal[compared..])?;
        (len < u32::MAX as usize).then_some((len, escaped))
    }

    pub fn heap_size(&self) -> usize {
        self.literal.len() + size_of_val(&*self.holes) + size_of_val(&*self.places)
    }
}

impl Filling {
    /// The position after the filling at `at`, if it is one that this hole takes.
    #[inline(always)]
    fn scan(self, input: &[u8], at: usize, escaped: &mut bool) -> Option<usize> {
        match (self, *input.get(at)?) {
            (Self::Text, b'"') => {
                let (end, has_escape) = scan::utf8_string(input, at + 1)?;
                *escaped |= has_escape;
                (end > at + 2).then_some(end)
            }
            (Self::Any { .. }, b'"') => Some(scan::utf8_string(input, at + 1)?.0),
            (Self::Number, _) | (Self::Any { .. }, b'0'..=b'9') => scan::number(input, at),
            (Self::Spaces, _) => Some(scan::spaces(input, at)),
            (Self::Any { depth }, _) => grammar::skip(input, at, depth),
            (Self::Container { opener, depth }, first) if first == opener => {
                grammar::skip(input, at, depth)
            }
            _ => None,
        }
    }
}

/// The position after `literal`, if that is what `input` has at `at`.
#[inline(always)]
fn expect(input: &[u8], at: usize, literal: &[u8]) -> Option<usize> {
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
        33.. | 0 => a == b,
        16.. => ends::<16>(a, b),
        8.. => ends::<8>(a, b),
        4.. => ends::<4>(a, b),
        2.. => ends::<2>(a, b),
        1 => ends::<1>(a, b),
    }
}
