//! A validated document, indexed by a flat list of its values.

use std::cell::{Cell, RefCell};
use std::mem;

use crate::error::{Error, ErrorKind};
use crate::grammar::{self, Kind, Visitor};
use crate::value::Value;
use crate::values::{Place, Values};

/// No frame that a shape matches has more values than this.
pub const FEW_VALUES: usize = crate::MAX_FRAME / 2 + 1;

/// One JSON value, read in place.
#[derive(Debug)]
pub struct Document<'a> {
    pub(crate) text: &'a str,
    /// The stand-in for absent values, the root, and then all other values in order.
    pub(crate) nodes: Vec<Node>,
    /// The root, and then whatever has been forwarded.
    pub(crate) places: RefCell<Vec<Place>>,
}

impl<'a> Document<'a> {
    /// Validates `bytes`, with containers nested at most `max_depth` deep.
    pub fn parse(bytes: &'a [u8], max_depth: usize) -> Result<Self, Error> {
        Self::parse_within(bytes, max_depth, usize::MAX)
    }

    /// The same, for at most `max_values` values. Each takes 40 bytes of memory.
    pub fn parse_within(
        bytes: &'a [u8],
        max_depth: usize,
        max_values: usize,
    ) -> Result<Self, Error> {
        Self::index(bytes, max_depth, max_values, usize::MAX)
    }

    /// The same, but past the first [`FEW_VALUES`] the numbers in arrays take no memory and do not
    /// count. Such an array can be forwarded, but not [listed](Self::was_listed_in_part).
    pub fn parse_lean(bytes: &'a [u8], max_depth: usize, max_values: usize) -> Result<Self, Error> {
        Self::index(bytes, max_depth, max_values, FEW_VALUES)
    }

    #[inline]
    fn index(
        bytes: &'a [u8],
        max_depth: usize,
        max_values: usize,
        lean_from: usize,
    ) -> Result<Self, Error> {
        if bytes.len() >= u32::MAX as usize {
            return Err(Error::new(ErrorKind::TooLarge, 0));
        }
        let text = simdutf8::basic::from_utf8(bytes).or_else(|_| str::from_utf8(bytes));
        let text = text.map_err(|error| Error::new(ErrorKind::Utf8, error.valid_up_to()))?;
        let (nodes, places) = SPARE.try_with(Cell::take).unwrap_or_default();
        let mut document = Self { text, nodes, places: RefCell::new(places) };
        document.nodes.push(Node::default());

        let mut indexer = Indexer {
            lean_from,
            ..Indexer::new(bytes, &mut document.nodes, max_depth, max_values)
        };
        let mut end = grammar::walk(bytes, 0, &mut indexer)?;
        grammar::peek::<Indexer>(bytes, &mut end);
        if end < bytes.len() {
            return Err(Error::new(ErrorKind::Syntax, end));
        }
        let root = document.nodes[ROOT as usize].place();
        document.places.get_mut().push(root);
        Ok(document)
    }

    /// Gives back the index's spare room, for a large document that is kept while more is built.
    pub fn shrink(&mut self) {
        if self.nodes.capacity() > MAX_SPARE {
            self.nodes.shrink_to_fit();
        }
    }

    /// All of the text, which each value's [span](Value::span) lies in.
    #[inline]
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The outermost value.
    #[inline]
    pub fn root(&self) -> Value<'_> {
        Value::new(self, &self.nodes[ROOT as usize])
    }

    /// The same, for a reader that teaches no [`Shapes`](crate::Shapes).
    #[inline]
    pub fn untraced_root(&self) -> Value<'_, false> {
        Value::new(self, &self.nodes[ROOT as usize])
    }

    /// Whether the items of an array were asked for, and some had been left out to save memory.
    pub fn was_listed_in_part(&self) -> bool {
        let lean = self.nodes.len() > FEW_VALUES;
        lean && self.nodes.iter().any(|node| node.is_abridged && node.usage.get() == Use::Read)
    }

    /// Lends what has been forwarded. Nothing more can be until `visit` returns.
    pub fn with_values<R>(&self, visit: impl FnOnce(&Values<'_>) -> R) -> R {
        visit(&Values::of_document(self.text, &self.places.borrow()))
    }
}

thread_local! {
    /// One set of buffers serves every stream on a thread, so that an idle stream holds none and a
    /// new one allocates none.
    static SPARE: Cell<(Vec<Node>, Vec<Place>)> = const { Cell::new((Vec::new(), Vec::new())) };
}

/// The most entries that a spare buffer keeps room for: 160 KiB of nodes.
const MAX_SPARE: usize = 4096;

impl Drop for Document<'_> {
    fn drop(&mut self) {
        let (mut nodes, mut places) = (mem::take(&mut self.nodes), self.places.take());
        if nodes.capacity().max(places.capacity()) <= MAX_SPARE {
            nodes.clear();
            places.clear();
            // This fails only while the thread exits.
            let _ = SPARE.try_with(|spare| spare.set((nodes, places)));
        }
    }
}

pub(crate) const ABSENT: u32 = 0;
pub(crate) const ROOT: u32 = 1;
/// The `key_len` of a name that is long or has escapes, and so cannot be compared as it stands.
pub(crate) const ODD_KEY: u8 = u8::MAX;

#[derive(Debug)]
pub(crate) struct Node {
    pub start: u32,
    pub end: u32,
    /// Where the member's name starts, after its quote.
    pub key: u32,
    pub previous_sibling: u32,
    pub last_child: u32,
    /// The first node past this one's children. While a container is open, its parent.
    pub after: u32,
    /// The [`key_bit`]s of an object's members: most look-ups are for a name that is not there.
    pub keys: u64,
    pub key_len: u8,
    pub kind: Kind,
    pub escaped: bool,
    pub usage: Cell<Use>,
    /// Whether the reader has accounted for it.
    pub is_taken: Cell<bool>,
    /// An array with numbers that have no nodes.
    pub is_abridged: bool,
}

/// How much the reader knows of a value, which is how much must recur for a frame to match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Use {
    Skipped,
    /// Its kind, and whether it is empty.
    Glanced,
    /// A scalar's content, or a container's names and length.
    Read,
}

impl Node {
    #[inline]
    pub fn place(&self) -> Place {
        Place::fixed(self.start, self.end, self.escaped)
    }
}

impl Default for Node {
    #[inline]
    fn default() -> Self {
        Self {
            start: 0,
            end: 0,
            key: 0,
            previous_sibling: ABSENT,
            last_child: ABSENT,
            after: ROOT,
            keys: 0,
            key_len: 0,
            kind: Kind::Null,
            escaped: false,
            usage: Cell::new(Use::Skipped),
            is_taken: Cell::new(false),
            is_abridged: false,
        }
    }
}

/// Names such as `system` and `stream` differ only inside, so it takes the middle byte.
#[inline(always)]
pub(crate) fn key_bit(middle: u8, last: u8, len: usize) -> u64 {
    1 << (((usize::from(middle) + len) * 9 + usize::from(last)) % 64)
}

struct Indexer<'a> {
    bytes: &'a [u8],
    nodes: &'a mut Vec<Node>,
    depth_left: usize,
    max_values: usize,
    lean_from: usize,
    parent: u32,
    last_child: u32,
    keys: u64,
    key: u32,
    key_len: u8,
}

impl<'a> Indexer<'a> {
    fn new(
        bytes: &'a [u8],
        nodes: &'a mut Vec<Node>,
        depth_left: usize,
        max_values: usize,
    ) -> Self {
        let (parent, last_child) = (ABSENT, ABSENT);
        Self {
            bytes,
            nodes,
            depth_left,
            max_values,
            lean_from: usize::MAX,
            parent,
            last_child,
            keys: 0,
            key: 0,
            key_len: 0,
        }
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, start: usize, rest: Node) -> u32 {
        let index = self.nodes.len() as u32;
        let Self { key, key_len, last_child: previous_sibling, .. } = *self;
        self.nodes.push(Node { kind, start: start as u32, key, key_len, previous_sibling, ..rest });
        index
    }
}

impl Visitor for Indexer<'_> {
    const MULTILINE: bool = true;

    #[inline(always)]
    fn key(&mut self, start: usize, end: usize, escaped: bool) {
        let len = end - start;
        self.key = start as u32;
        if escaped || len >= usize::from(ODD_KEY) {
            (self.key_len, self.keys) = (ODD_KEY, u64::MAX);
        } else {
            self.key_len = len as u8;
            self.keys |= key_bit(self.bytes[start + len / 2], self.bytes[end - 1], len);
        }
    }

    #[inline(always)]
    fn leaf(&mut self, kind: Kind, start: usize, end: usize, escaped: bool) -> bool {
        if self.nodes.len() > self.lean_from && kind == Kind::Number && self.last_child != ABSENT {
            let parent = &mut self.nodes[self.parent as usize];
            if parent.kind == Kind::Array {
                parent.is_abridged = true;
                return true;
            }
        }
        let after = self.nodes.len() as u32 + 1;
        let rest = Node { end: end as u32, after, escaped, ..Node::default() };
        self.last_child = self.push(kind, start, rest);
        self.last_child as usize <= self.max_values
    }

    #[inline(always)]
    fn open(&mut self, kind: Kind, start: usize) -> Result<(), ErrorKind> {
        // Until it closes, a container's node keeps its parent's state.
        let rest = Node { after: self.parent, keys: self.keys, ..Node::default() };
        self.parent = self.push(kind, start, rest);
        (self.last_child, self.keys) = (ABSENT, 0);
        self.depth_left = self.depth_left.checked_sub(1).ok_or(ErrorKind::TooDeep)?;
        if self.parent as usize > self.max_values { Err(ErrorKind::TooManyValues) } else { Ok(()) }
    }

    #[inline(always)]
    fn close(&mut self, end: usize) -> Kind {
        let after = self.nodes.len() as u32;
        let node = &mut self.nodes[self.parent as usize];
        node.end = end as u32;
        node.last_child = mem::replace(&mut self.last_child, self.parent);
        self.parent = mem::replace(&mut node.after, after);
        mem::swap(&mut self.keys, &mut node.keys);
        self.depth_left += 1;
        self.nodes[self.parent as usize].kind
    }
}
