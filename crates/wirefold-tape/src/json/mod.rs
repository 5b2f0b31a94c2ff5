//! JSON kept as text and walked in place, since a tree of small values takes 90 times its text.

mod node;
mod rewrite;

use std::sync::Arc;

use serde::{Serialize, Serializer};

pub use self::node::{Node, Shape};
pub use self::rewrite::{Rewrite, Rules};

/// As deep as serde_json reads, less the levels of the tape around a body.
pub const MAX_DEPTH: usize = 125;

/// A compact document whose objects are sorted by name. Clones share the text.
#[derive(Clone, Debug)]
pub struct Json(Arc<String>);

impl Json {
    pub fn null() -> Self {
        Self(Arc::new("null".into()))
    }

    /// For strings, and for lists and sorted maps of documents.
    pub fn of(value: &impl Serialize) -> Self {
        Self::write(value, 0).expect("every map has string keys")
    }

    /// Fails if `node` is nested over `max_depth` deep, or has a number that is out of range.
    pub fn new(node: Node<'_>, max_depth: usize) -> serde_json::Result<Self> {
        Self::write(&Rewrite::checking(node, (), max_depth), node.text().len())
    }

    /// Sorts compact text again after an edit. None if that left it invalid, or two members with one name.
    pub fn edited(text: &str) -> Option<Self> {
        serde_json::from_str::<serde::de::IgnoredAny>(text).ok()?;
        Self::new(Node::trusted(text), MAX_DEPTH).ok().filter(|sorted| sorted.0.len() == text.len())
    }

    /// A copy changed by `rules`.
    pub fn with(&self, rules: impl Rules) -> Self {
        let copy = Self::write(&Rewrite::again(self.root(), rules), self.0.len());
        copy.expect("the document was checked when it was made")
    }

    pub fn root(&self) -> Node<'_> {
        Node::trusted(&self.0)
    }

    fn write(value: &impl Serialize, capacity: usize) -> serde_json::Result<Self> {
        let mut text = Vec::with_capacity(capacity);
        serde_json::to_writer(&mut text, value)?;
        text.shrink_to_fit();
        Ok(Self(Arc::new(String::from_utf8(text).expect("serde_json writes UTF-8"))))
    }
}

/// The text as it is, on one line.
impl Serialize for Json {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.root().raw().serialize(out)
    }
}
