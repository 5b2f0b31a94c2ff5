//! Forwarded values, found the same way in a parsed document and in a frame that matched a shape.

use std::num::NonZeroU32;

use crate::raw::Raw;

pub(crate) const MAX_HOLES: usize = 127;

/// Names a value that was forwarded unread. [`Values`] has its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ref(NonZeroU32);

impl Ref {
    /// The entire document.
    pub const ROOT: Self = Self::at(0);

    /// Counting from one leaves zero for `None`, which keeps a plan's operations small.
    #[inline]
    pub(crate) const fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// The forwarded values of one frame.
#[derive(Debug)]
pub struct Values<'a> {
    pub(crate) frame: &'a [u8],
    /// The frame again, if it is a parsed document.
    pub(crate) text: &'a str,
    pub(crate) places: &'a [Place],
    pub(crate) anchors: &'a Anchors,
}

/// The start of the frame, and then the end of each hole, with [`ESCAPED`] if it has an escape.
pub(crate) type Anchors = [u32; MAX_HOLES + 1];
pub(crate) const ESCAPED: u32 = 1 << 31;

impl<'a> Values<'a> {
    pub(crate) fn of_document(text: &'a str, places: &'a [Place]) -> Self {
        Self { frame: text.as_bytes(), text, places, anchors: &[0; _] }
    }

    /// The value, which must have been forwarded from this frame or the one it repeats.
    #[inline(always)]
    pub fn get(&self, value: Ref) -> Raw<'a> {
        let place = &self.places[value.index()];
        let anchor = |anchor: u8| self.anchors[usize::from(anchor) % (MAX_HOLES + 1)];
        let (first, last) = (anchor(place.start_anchor), anchor(place.end_anchor));
        let (start, end) = ((first & !ESCAPED) + place.start, (last & !ESCAPED) + place.end);
        let escaped = place.escaped | (last >= ESCAPED) & (place.start_anchor != place.end_anchor);
        Raw::new(&self.frame[start as usize..end as usize], self.text, escaped)
    }
}

/// Where a value is. Each end is counted from an anchor, since holes change in length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub start: u32,
    pub end: u32,
    pub start_anchor: u8,
    pub end_anchor: u8,
    pub escaped: bool,
}

impl Place {
    #[inline]
    pub fn fixed(start: u32, end: u32, escaped: bool) -> Self {
        Self { start, end, start_anchor: 0, end_anchor: 0, escaped }
    }

    #[inline]
    pub fn in_document(self, document: &str) -> Raw<'_> {
        Raw::new(
            &document.as_bytes()[self.start as usize..self.end as usize],
            document,
            self.escaped,
        )
    }
}
