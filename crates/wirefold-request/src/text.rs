//! A JSON string that is decoded a part at a time, so that a file's data is never copied all at
//! once.

use std::borrow::Cow;
use std::iter;

use json_shape::Unescaper;

use crate::lookup::Value;

/// What lies between the quotes of a valid JSON string, with its escapes intact.
#[derive(Clone, Copy, Default)]
pub(crate) struct Text<'a> {
    raw: &'a str,
    pub(crate) may_have_escapes: bool,
}

const PART_LEN: usize = 2048;

impl<'a> Text<'a> {
    #[inline]
    pub(crate) fn of(value: Value<'a>) -> Option<Self> {
        Some(Self { raw: value.escaped_text()?, may_have_escapes: value.has_escape() })
    }

    pub(crate) fn raw(self) -> &'a str {
        self.raw
    }

    pub(crate) fn is_empty(self) -> bool {
        self.raw.is_empty()
    }

    /// The text that is meant, with U+FFFD for half a surrogate pair.
    #[inline]
    pub(crate) fn decode(self) -> Cow<'a, str> {
        if self.may_have_escapes {
            Unescaper::whole(self.raw.as_bytes()).into()
        } else {
            self.raw.into()
        }
    }

    /// At least the first `len` bytes of [`Self::decode`], and all of it if that needs no copy.
    #[inline]
    pub(crate) fn head(mut self, len: usize) -> Cow<'a, str> {
        if !self.may_have_escapes {
            return self.decode();
        }
        let mut head = String::new();
        while head.len() < len && !self.is_empty() {
            let part;
            (part, self) = self.split(len - head.len());
            head += &part.decode();
        }
        head.into()
    }

    /// The text in parts that are cheap to decode: one, if it has no escapes.
    pub(crate) fn parts(mut self) -> impl Iterator<Item = Self> {
        let len = if self.may_have_escapes { PART_LEN } else { usize::MAX };
        iter::from_fn(move || {
            let part;
            (part, self) = self.split(len);
            (!part.is_empty()).then_some(part)
        })
    }

    /// Splits after the first comma, escaped or not.
    pub(crate) fn split_after_comma(self) -> Option<(Self, Self)> {
        let mut rest = self;
        for len in [PART_LEN, 1] {
            while let (part, after) = rest.split(len)
                && !part.decode().contains(',')
            {
                rest = Some(after).filter(|after| !after.is_empty())?;
            }
        }
        Some(self.split(self.raw.len() - rest.raw.len() + 1))
    }

    /// Splits after `len` bytes as they are written, or a few more so that no escape is cut.
    fn split(self, len: usize) -> (Self, Self) {
        let (before, after) = self.raw.split_at(Unescaper::boundary(self.raw, len));
        (Self { raw: before, ..self }, Self { raw: after, ..self })
    }
}
