use std::borrow::Cow;
use std::iter;
use std::ops::Range;

use super::document::Node;
use super::{Document, Text};
use crate::{Error, ErrorKind};

/// One value in a [`Document`]. Two are equal if they are the same place in it.
#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    pub(super) document: &'a Document<'a>,
    pub(super) index: u32,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Kind {
    Null,
    Object,
    Array,
    String,
    Other,
}

impl<'a> Value<'a> {
    pub(crate) fn kind(self) -> Kind {
        match self.raw().as_bytes()[0] {
            b'n' => Kind::Null,
            b'{' => Kind::Object,
            b'[' => Kind::Array,
            b'"' => Kind::String,
            _ => Kind::Other,
        }
    }

    pub(crate) fn is_true(self) -> bool {
        self.raw() == "true"
    }

    pub(crate) fn span(self) -> Range<usize> {
        self.node().start as usize..self.node().end as usize
    }

    /// The value as it is written.
    pub(crate) fn raw(self) -> &'a str {
        &self.document.text[self.span()]
    }

    pub(crate) fn text(self) -> Option<Text<'a>> {
        let inside = self.raw().strip_prefix('"')?.strip_suffix('"')?;
        Some(Text { raw: inside, plain: self.node().plain })
    }

    /// An array's items. Anything else has none.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        self.children_if(Kind::Array)
    }

    /// An object's keys and values. Anything else has none.
    pub(crate) fn members(self) -> impl Iterator<Item = (Text<'a>, Self)> {
        let mut children = self.children_if(Kind::Object);
        iter::from_fn(move || Some((children.next()?.text()?, children.next()?)))
    }

    /// The last member called `key`, which is the one that most parsers keep.
    pub(crate) fn member(self, key: &str) -> Option<Self> {
        self.members().filter(|(name, _)| name.decode() == key).last().map(|(_, value)| value)
    }

    /// As [`Self::member`], but null counts as absent: SDKs write it for fields that are not set.
    pub(crate) fn get(self, key: &str) -> Option<Self> {
        self.member(key).filter(|value| value.kind() != Kind::Null)
    }

    pub(crate) fn get_text(self, key: &str) -> Option<Text<'a>> {
        self.get(key)?.text()
    }

    pub(crate) fn get_str(self, key: &str) -> Option<Cow<'a, str>> {
        self.get_text(key).map(Text::decode)
    }

    /// The JSON Pointer that leads here.
    pub(crate) fn path(self) -> String {
        if self.index == 0 {
            return String::new();
        }
        let parent = self.at(self.node().parent);
        let step = match self.at(self.index - 1).text() {
            Some(key) if parent.kind() == Kind::Object => {
                key.decode().replace('~', "~0").replace('/', "~1")
            }
            _ => self.node().ordinal.to_string(),
        };
        parent.path() + "/" + &step
    }

    /// The error for a value that cannot be walked. `problem` follows the value's path.
    pub(crate) fn unknown_shape(self, problem: &str) -> Error {
        let subject = if self.index == 0 { "the request".into() } else { self.path() };
        Error::new(ErrorKind::UnknownShape, format!("unknown request shape: {subject} {problem}"))
            .at(self.document.text.as_bytes(), self.span().start)
    }

    /// Gives `write` the value as it is written, less the whitespace between tokens.
    pub(crate) fn compact(self, write: &mut impl FnMut(&str)) {
        let (open, close) = match self.kind() {
            Kind::Object => ("{", "}"),
            Kind::Array => ("[", "]"),
            _ => return write(self.raw()),
        };
        write(open);
        for (position, child) in self.children_if(self.kind()).enumerate() {
            match position {
                0 => {}
                _ if open == "{" && position % 2 == 1 => write(":"),
                _ => write(","),
            }
            child.compact(write);
        }
        write(close);
    }

    fn children_if(self, kind: Kind) -> impl Iterator<Item = Self> {
        let end = if self.kind() == kind { self.node().next } else { 0 };
        let inside = move |index| (index < end).then(|| self.at(index));
        iter::successors(inside(self.index + 1), move |child| inside(child.node().next))
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    fn node(self) -> &'a Node {
        &self.document.nodes[self.index as usize]
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}
