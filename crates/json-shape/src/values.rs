//! Forwarded values, found the same way in a parsed document and in a frame that matched a shape.

use crate::raw::Raw;
use crate::shape::MAX_HOLES;

/// Names a value that was forwarded unread. [`Values`] has its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ref(pub(crate) u32);

impl Ref {
    /// The whole document.
    pub const ROOT: Self = Self(0);
}

/// The forwarded values of one frame.
#[derive(Debug)]
pub struct Values<'a> {
    pub(crate) frame: &'a [u8],
    /// The frame again, if it is a parsed document.
    pub(crate) text: &'a str,
    pub(crate) places: &'a [Place],
    pub(crate) anchors: &'a Anchors,
    /// Whether any hole had an escape.
    pub(crate) escaped: bool,
}

/// The start of the frame, and then the end of each hole.
pub(crate) type Anchors = [u32; MAX_HOLES + 1];

impl<'a> Values<'a> {
    pub(crate) fn of_document(text: &'a str, places: &'a [Place]) -> Self {
        Self { frame: text.as_bytes(), text, places, anchors: &[0; _], escaped: false }
    }

    /// The value, which must have been forwarded from this frame or the one it repeats.
    #[inline(always)]
    pub fn get(&self, value: Ref) -> Raw<'a> {
        let place = &self.places[value.0 as usize];
        let at = |anchor: u8, offset| self.anchors[usize::from(anchor) % (MAX_HOLES + 1)] + offset;
        let (start, end) = (at(place.start_anchor, place.start), at(place.end_anchor, place.end));
        let escaped = place.escaped | (self.escaped & (place.start_anchor != place.end_anchor));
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
