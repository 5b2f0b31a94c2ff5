use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use regex::Regex;

use crate::{Error, ErrorKind};

/// Takes the place of what is masked. It is one byte, so that masking never makes a string longer.
pub const HOLE: &str = "\x7f";

/// A regular expression for the parts of a request's strings that change between runs, such as a
/// date. What it matches does not count when requests are compared. Make one with [`str::parse`].
#[derive(Clone, Debug)]
pub struct Mask(Regex);

impl FromStr for Mask {
    type Err = Error;

    fn from_str(pattern: &str) -> Result<Self, Error> {
        let invalid = |why: regex::Error| Error::new(ErrorKind::InvalidMask, 0, why.to_string());
        Regex::new(pattern).map(Self).map_err(invalid)
    }
}

impl fmt::Display for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Mask {
    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

pub fn apply<'t>(masks: &[Mask], text: Cow<'t, str>) -> Cow<'t, str> {
    if !masks.iter().any(|mask| mask.is_in(&text)) {
        return text;
    }
    let mut masked = String::new();
    for_each_piece(masks, &text, |piece| masked += piece);
    masked.into()
}

/// Gives the masked text in pieces. Every mask looks at the original, so their order does not matter.
pub fn for_each_piece(masks: &[Mask], text: &str, mut take: impl FnMut(&str)) {
    let parts_of = |mask| Regex::find_iter(mask, text).filter(|part| !part.is_empty()).peekable();
    let mut searches: Vec<_> = masks.iter().map(|mask| parts_of(&mask.0)).collect();
    let mut done = 0;
    loop {
        let waiting = searches.iter_mut().filter_map(|parts| Some((parts.peek()?.start(), parts)));
        let first = waiting.min_by_key(|(start, _)| *start).and_then(|(_, parts)| parts.next());
        let Some(part) = first else { return take(&text[done..]) };
        if part.start() >= done {
            take(&text[done..part.start()]);
            take(HOLE);
        }
        done = done.max(part.end());
    }
}

impl Ord for Mask {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.as_str().cmp(other.0.as_str())
    }
}

impl PartialOrd for Mask {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Mask {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Mask {}
