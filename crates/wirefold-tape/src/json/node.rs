//! One value of a document. serde_json finds where each value ends, and decodes the scalars.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Visitor};
use serde_json::Number;
use serde_json::value::RawValue;

/// The text of one valid JSON value.
#[derive(Clone, Copy, PartialEq)]
pub struct Node<'a>(&'a str);

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

impl<'a> Node<'a> {
    /// For text that is known to be one value, with no space around it.
    pub fn trusted(text: &'a str) -> Self {
        Self(text)
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    pub fn raw(self) -> &'a RawValue {
        serde_json::from_str(self.0).expect("a node is valid JSON")
    }

    pub fn shape(self) -> Shape {
        match self.0.as_bytes()[0] {
            b'n' => Shape::Null,
            b't' | b'f' => Shape::Bool,
            b'"' => Shape::String,
            b'[' => Shape::Array,
            b'{' => Shape::Object,
            _ => Shape::Number,
        }
    }

    pub fn as_number(self) -> Option<Number> {
        (self.shape() == Shape::Number).then(|| self.0.parse().ok())?
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        match self.0.strip_prefix('"')?.strip_suffix('"')? {
            inside if !inside.contains('\\') => Some(inside.into()),
            _ => self.with_str(|text| text.to_owned().into()),
        }
    }

    /// Lends a string from where serde_json decoded it, which saves a copy of a large one.
    pub fn with_str<T>(self, read: impl FnOnce(&str) -> T) -> Option<T> {
        let mut read = Some(read);
        let mut decode = |json: &str| {
            serde_json::Deserializer::from_str(json).deserialize_str(Lend(&mut read)).ok()
        };
        decode(self.0).or_else(|| {
            decode(str::from_utf8(&spell_out_lone_surrogates(self.0.as_bytes())).ok()?)
        })?
    }

    /// An array's items, or an object's names and values in turn.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let is_container = matches!(self.shape(), Shape::Array | Shape::Object);
        let mut rest = if is_container { &self.0[1..self.0.len() - 1] } else { "" };
        std::iter::from_fn(move || {
            rest = rest.trim_start_matches([',', ':', ' ', '\n', '\r', '\t']);
            if rest.is_empty() {
                return None;
            }
            let mut reader = serde_json::Deserializer::from_str(rest);
            let child = <&RawValue>::deserialize(&mut reader).ok()?.get();
            rest = &rest[child.len()..];
            Some(Self(child))
        })
    }

    /// An object's members as they stand, each name still in its quotes.
    fn pairs(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = (self.shape() == Shape::Object).then(|| self.children());
        std::iter::from_fn(move || {
            let children = children.as_mut()?;
            Some((children.next()?, children.next()?))
        })
    }

    /// An object's members as they stand.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        self.pairs().map(|(name, value)| (name.as_str().unwrap_or_default(), value))
    }

    /// An object's members by name. Of two with one name, the last counts. None past 4 GiB.
    pub fn sorted_members(self) -> Option<impl Iterator<Item = (Cow<'a, str>, Self)>> {
        u32::try_from(self.0.len()).ok()?;
        // Offsets, because a pair of slices would outweigh a short member several times.
        let offset = |part: &str| (part.as_ptr().addr() - self.0.as_ptr().addr()) as u32;
        let end = |part: &str| offset(part) + part.len() as u32;
        let spans = self.pairs().map(|(name, value)| [offset(name.0), end(name.0), end(value.0)]);
        let mut spans: Vec<_> = spans.collect();
        let text = move |start: u32, end: u32| &self.0[start as usize..end as usize];
        let name = move |span: &[u32; 3]| Self(text(span[0], span[1])).as_str().unwrap_or_default();
        spans.sort_unstable_by(|a, b| name(a).cmp(&name(b)).then(b.cmp(a)));
        spans.dedup_by(|a, b| name(a) == name(b));
        Some(spans.into_iter().map(move |span| {
            let value = text(span[1], span[2]).trim_start_matches([':', ' ', '\n', '\r', '\t']);
            (name(&span), Self(value))
        }))
    }
}

struct Lend<'a, F>(&'a mut Option<F>);

impl<T, F: FnOnce(&str) -> T> Visitor<'_> for Lend<'_, F> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E>(self, text: &str) -> Result<Option<T>, E> {
        Ok(self.0.take().map(|read| read(text)))
    }
}

/// Text cut in the middle of an emoji has half a surrogate pair, which serde_json refuses.
/// Doubling its backslash keeps the half as visible text.
fn spell_out_lone_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut spelled, mut copied, mut next) = (Vec::new(), 0, 0);
    for at in memchr::memchr_iter(b'\\', json) {
        if at < next {
            continue;
        }
        next = at + 2;
        match (unit(at), unit(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => next = at + 12,
            (Some(0xD800..0xE000), _) => {
                spelled.extend_from_slice(&json[copied..=at]);
                copied = at;
            }
            _ => {}
        }
    }
    if spelled.is_empty() { json.into() } else { [&spelled, &json[copied..]].concat().into() }
}
