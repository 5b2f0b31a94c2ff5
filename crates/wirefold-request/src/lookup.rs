//! The look-ups in a [`Value`] that a request needs.

use std::borrow::Cow;

use crate::request::Misshapen;
use crate::text::Text;

/// No shape is learned from a request, so its values leave no trace.
pub(crate) type Value<'a> = json_shape::Value<'a, false>;

pub(crate) trait Lookup<'a>: Sized {
    /// The last member called `key`, even if it is null.
    fn member(self, key: &str) -> Option<Value<'a>>;

    fn string(self) -> Option<Text<'a>>;

    fn misshapen(self, problem: &str) -> Misshapen<'a>;

    /// The items of a list, or else the value itself: Gemini lets a list of one go without brackets.
    fn one_or_many(self) -> impl Iterator<Item = Value<'a>>;

    /// As [`Self::member`], but null counts as absent: SDKs write it for fields that are not set.
    fn given(self, key: &str) -> Option<Value<'a>>;

    #[inline(always)]
    fn get_text(self, key: &str) -> Option<Text<'a>> {
        self.given(key)?.string()
    }

    #[inline(always)]
    fn get_str(self, key: &str) -> Option<Cow<'a, str>> {
        self.get_text(key).map(Text::decode)
    }
}

impl<'a> Lookup<'a> for Value<'a> {
    #[inline(always)]
    fn member(self, key: &str) -> Option<Self> {
        Some(self.get(key)).filter(|value| value.index() != 0)
    }

    #[inline(always)]
    fn given(self, key: &str) -> Option<Self> {
        Some(self.get(key)).filter(|value| value.is_present())
    }

    #[inline(always)]
    fn string(self) -> Option<Text<'a>> {
        Text::of(self)
    }

    fn one_or_many(self) -> impl Iterator<Item = Self> {
        self.items().chain((self.is_present() && !self.is_array()).then_some(self))
    }

    fn misshapen(self, problem: &str) -> Misshapen<'a> {
        Misshapen(self, problem.into())
    }
}
