//! The one way in which a document is changed: it is serialized again, under rules.

use std::borrow::Cow;

use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::{Node, Shape};

/// What to change in one value. It gives the rules for the values inside.
pub trait Rules: Sized {
    /// None leaves the member out.
    fn member(&self, name: &str, value: Node<'_>) -> Option<Self>;

    /// None makes the item null, so that the others keep their place.
    fn item(&self, index: usize, value: Node<'_>) -> Option<Self>;

    /// Whether [`string`](Self::string) may change anything. If not, nothing needs decoding.
    fn changes_strings(&self) -> bool {
        false
    }

    fn string<'t>(&self, text: Cow<'t, str>) -> Cow<'t, str> {
        text
    }
}

/// Serializes `node` with its objects sorted and `rules` applied.
pub struct Rewrite<'a, R> {
    node: Node<'a>,
    rules: R,
    max_depth: usize,
    is_checked: bool,
}

impl<'a, R> Rewrite<'a, R> {
    /// For any JSON. It fails past `max_depth`, and at a number that is out of range.
    pub fn checking(node: Node<'a>, rules: R, max_depth: usize) -> Self {
        Self { node, rules, max_depth, is_checked: false }
    }

    /// For what has been through a rewrite before.
    pub fn again(node: Node<'a>, rules: R) -> Self {
        Self { node, rules, max_depth: usize::MAX, is_checked: true }
    }
}

impl<R: Rules> Serialize for Rewrite<'_, R> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let inner = |node, rules| Self { node, rules, max_depth: self.max_depth - 1, ..*self };
        match self.node.shape() {
            Shape::Array | Shape::Object if self.max_depth == 0 => {
                Err(Error::custom("it is nested too deeply"))
            }
            Shape::Object => {
                let mut members = out.serialize_map(None)?;
                let write = |(name, value): (Cow<'_, str>, _)| match self.rules.member(&name, value)
                {
                    Some(rules) => members.serialize_entry(&name, &inner(value, rules)),
                    None => Ok(()),
                };
                if self.is_checked {
                    self.node.members().try_for_each(write)?;
                } else {
                    let sorted = self.node.sorted_members();
                    sorted.ok_or_else(|| Error::custom("it is over 4 GiB"))?.try_for_each(write)?;
                }
                members.end()
            }
            Shape::Array => {
                let mut items = out.serialize_seq(None)?;
                for (index, item) in self.node.children().enumerate() {
                    let rules = self.rules.item(index, item);
                    items.serialize_element(&rules.map(|rules| inner(item, rules)))?;
                }
                items.end()
            }
            Shape::String if !self.is_checked || self.rules.changes_strings() => {
                let written =
                    self.node.with_str(|text| out.serialize_str(&self.rules.string(text.into())));
                written.unwrap_or_else(|| Err(Error::custom("a string is invalid")))
            }
            Shape::Number if !self.is_checked && self.node.as_number().is_none() => {
                Err(Error::custom("a number is out of range"))
            }
            _ => self.node.raw().serialize(out),
        }
    }
}

/// No change.
impl Rules for () {
    fn member(&self, _: &str, _: Node<'_>) -> Option<Self> {
        Some(())
    }

    fn item(&self, _: usize, _: Node<'_>) -> Option<Self> {
        Some(())
    }
}

/// Both in one pass, so that there is no copy in between.
impl<A: Rules, B: Rules> Rules for (A, B) {
    fn member(&self, name: &str, value: Node<'_>) -> Option<Self> {
        Some((self.0.member(name, value)?, self.1.member(name, value)?))
    }

    fn item(&self, index: usize, value: Node<'_>) -> Option<Self> {
        Some((self.0.item(index, value)?, self.1.item(index, value)?))
    }

    fn changes_strings(&self) -> bool {
        self.0.changes_strings() || self.1.changes_strings()
    }

    fn string<'t>(&self, text: Cow<'t, str>) -> Cow<'t, str> {
        self.1.string(self.0.string(text))
    }
}
