//! The look-ups in a [`Value`] that a request needs.

use std::borrow::Cow;

use json_shape::Value;

use crate::request::Misshapen;
use crate::text::Text;

pub(crate) trait Lookup<'a>: Sized {
    /// The last member called `key`, even if it is null.
    fn member(self, key: &str) -> Option<Value<'a>>;

    fn string(self) -> Option<Text<'a>>;

    fn misshapen(self, problem: &str) -> Misshapen<'a>;

    /// As [`Self::member`], but null counts as absent: SDKs write it for fields that are not set.
    fn given(self, key: &str) -> Option<Value<'a>> {
        self.member(key).filter(|value| value.is_present())
    }

    fn get_text(self, key: &str) -> Option<Text<'a>> {
        self.given(key)?.string()
    }

    fn get_str(self, key: &str) -> Option<Cow<'a, str>> {
        self.get_text(key).map(Text::decode)
    }
}

impl<'a> Lookup<'a> for Value<'a> {
    fn member(self, key: &str) -> Option<Self> {
        Some(self.get(key)).filter(|value| value.index() != 0)
    }

    fn string(self) -> Option<Text<'a>> {
        self.is_string().then(|| Text::of(self))
    }

    fn misshapen(self, problem: &str) -> Misshapen<'a> {
        Misshapen(self, problem.into())
    }
}
