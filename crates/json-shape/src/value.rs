//! Navigation that leaves a trace. Every method records what its answer depends on.

use std::borrow::Cow;
use std::ops::Range;
use std::{iter, ptr};

use crate::document::{ABSENT, Document, Node, ODD_KEY, Use, key_bit};
use crate::grammar::Kind;
use crate::raw::Raw;
use crate::scan;
use crate::values::{Place, Ref};
use crate::writer::Writer;

/// A value in a [`Document`], or the lack of one: null and absent are the same.
///
/// Methods that do not apply to the value's kind give nothing, so look-ups chain freely.
/// Only a `TRACED` value notes how it was read, which a shape needs and which slows every look-up.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a, const TRACED: bool = true> {
    document: &'a Document<'a>,
    node: &'a Node,
}

impl<'a, const TRACED: bool> Value<'a, TRACED> {
    #[inline]
    pub(crate) fn new(document: &'a Document<'a>, node: &'a Node) -> Self {
        if TRACED {
            node.usage.set(node.usage.get().max(Use::Glanced));
        }
        Self { document, node }
    }

    /// An object's member.
    #[inline(always)]
    pub fn get(self, name: &str) -> Self {
        if self.may_have(name) {
            Self::new(self.document, self.find(name))
        } else {
            self.at(ABSENT)
        }
    }

    /// False if an object certainly lacks a member. For a constant name, this tests one bit.
    #[inline(always)]
    fn may_have(self, name: &str) -> bool {
        let (name, or_quote) = (name.as_bytes(), |byte: Option<&u8>| *byte.unwrap_or(&b'"'));
        let bit = key_bit(or_quote(name.get(name.len() / 2)), or_quote(name.last()), name.len());
        if self.is_object() {
            self.read();
        }
        self.node.keys & bit != 0
    }

    /// This value if it is present, or else `other`.
    #[inline]
    pub fn or(self, other: Self) -> Self {
        if self.is_present() { self } else { other }
    }

    /// An array's elements.
    #[inline]
    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.seen_children(Kind::Array)
    }

    /// An object's members.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = Self> {
        self.seen_children(Kind::Object)
    }

    /// An array's elements, or an object's members.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.seen_children(self.node.kind)
    }

    /// Whether this is anything but null.
    #[inline]
    pub fn is_present(self) -> bool {
        self.node.kind != Kind::Null
    }

    /// Whether this is `true`.
    #[inline]
    pub fn is_true(self) -> bool {
        self.node.kind == Kind::True
    }

    /// Whether this is `true` or `false`.
    #[inline]
    pub fn is_bool(self) -> bool {
        matches!(self.node.kind, Kind::True | Kind::False)
    }

    /// Whether this is a number.
    #[inline]
    pub fn is_number(self) -> bool {
        self.node.kind == Kind::Number
    }

    /// Whether this is a string.
    #[inline]
    pub fn is_string(self) -> bool {
        self.node.kind == Kind::String
    }

    /// Whether this is a string with something in it.
    #[inline]
    pub fn has_text(self) -> bool {
        self.is_string() && self.node.end - self.node.start > 2
    }

    /// Whether this is an array.
    #[inline]
    pub fn is_array(self) -> bool {
        self.node.kind == Kind::Array
    }

    /// Whether this is an object.
    #[inline]
    pub fn is_object(self) -> bool {
        self.node.kind == Kind::Object
    }

    /// Whether this is an array or object with something in it.
    #[inline]
    pub fn has_children(self) -> bool {
        self.node.last_child != ABSENT
    }

    /// Whether this is anything but null, `""`, `[]` or `{}`.
    #[inline]
    pub fn is_filled(self) -> bool {
        match self.node.kind {
            Kind::String => self.has_text(),
            Kind::Array | Kind::Object => self.has_children(),
            kind => kind != Kind::Null,
        }
    }

    /// A string to branch on. Anything else gives the empty string.
    #[inline(always)]
    pub fn tag(self) -> Cow<'a, str> {
        if !self.is_string() {
            return Cow::Borrowed("");
        }
        match self.read() {
            node if node.escaped => self.raw().to_str(),
            node => {
                Cow::Borrowed(&self.document.text[node.start as usize + 1..node.end as usize - 1])
            }
        }
    }

    /// Whether this is the string `text`.
    #[inline(always)]
    pub fn is(self, text: &str) -> bool {
        self.is_string()
            && match *self.read() {
                Node { escaped: true, .. } => self.tag() == text,
                Node { start, end, .. } => {
                    let written = start as usize + 1..end as usize - 1;
                    self.document.text.as_bytes().get(written) == Some(text.as_bytes())
                }
            }
    }

    /// The whole value, to branch on. It may not vary in any way.
    #[inline]
    pub fn raw(self) -> Raw<'a> {
        if TRACED && self.read().last_child != ABSENT {
            let nodes = &self.document.nodes[self.index() as usize..self.node.after as usize];
            nodes.iter().for_each(|node| node.usage.set(Use::Read));
        }
        self.node.place().in_document(self.document.text)
    }

    /// Where the value lies in the document, and so [`raw`](Self::raw) without the cost of a trace.
    /// It is for callers that use no cache.
    #[inline]
    pub fn span(self) -> Range<usize> {
        self.node.start as usize..self.node.end as usize
    }

    /// The value as it is written. Like [`span`](Self::span), it leaves no trace.
    #[inline]
    pub fn source(self) -> &'a str {
        &self.document.text[self.span()]
    }

    /// A string's content, still escaped. Like [`span`](Self::span), it leaves no trace.
    #[inline]
    pub fn escaped_text(self) -> Option<&'a str> {
        let Node { start, end, .. } = *self.node;
        self.is_string().then(|| &self.document.text[start as usize + 1..end as usize - 1])
    }

    /// The value as it is written, less the whitespace between tokens.
    pub fn compact(self) -> Cow<'a, str> {
        let json = self.source();
        if self.compact_len() == json.len() {
            return json.into();
        }
        let mut compact = String::with_capacity(json.len());
        self.write_compact(&mut Writer::new(&mut compact));
        compact.into()
    }

    fn compact_len(self) -> usize {
        if !self.is_array() && !self.is_object() {
            return self.span().len();
        }
        let name_len =
            |child: Self| if self.is_object() { child.raw_name().bytes().len() + 1 } else { 0 };
        let children = self.unseen_children(self.node.kind);
        1 + children.map(|child| name_len(child) + child.compact_len() + 1).sum::<usize>().max(1)
    }

    fn write_compact(self, out: &mut Writer<'_, String>) {
        let children = self.unseen_children(self.node.kind);
        match self.node.kind {
            Kind::Array => out.array(|out| children.for_each(|item| item.write_compact(out))),
            Kind::Object => out.object(|out| {
                for member in children {
                    let name = member.raw_name().json();
                    member.write_compact(out.plain_key(&name[1..name.len() - 1]));
                }
            }),
            _ => out.raw(self.source()),
        };
    }

    /// Whether this is a string with an escape in it.
    #[inline]
    pub fn has_escape(self) -> bool {
        self.read().escaped
    }

    /// The name of an object's member.
    #[inline]
    pub fn name(self) -> Cow<'a, str> {
        match self.node {
            Node { key_len: ODD_KEY, .. } => self.raw_name().to_str(),
            Node { key, key_len, .. } => {
                Cow::Borrowed(&self.document.text[*key as usize..][..usize::from(*key_len)])
            }
        }
    }

    /// The name of an object's member, as it is written.
    pub fn raw_name(self) -> Raw<'a> {
        self.name_place().in_document(self.document.text)
    }

    /// Notes that the reader has accounted for this value, as forwarding it does.
    #[inline]
    pub fn take(self) -> Self {
        self.node.is_taken.set(true);
        self
    }

    /// Whether the value was taken or forwarded.
    #[inline]
    pub fn is_taken(self) -> bool {
        self.node.is_taken.get()
    }

    /// An object's members that hold something and were not taken, apart from the `noise`. That is
    /// not even glanced at, so it may be anything in a frame of the same shape.
    #[inline]
    pub fn untaken(self, noise: impl Fn(&str) -> bool) -> impl Iterator<Item = Self> {
        let wanted = move |member: &Self| !member.is_taken() && !noise(&member.name());
        let members = self.unseen_children(Kind::Object).filter(wanted);
        members.map(|member| Self::new(member.document, member.node)).filter(|it| it.is_filled())
    }

    /// Forwards the name of an object's member.
    #[inline]
    pub fn forward_name(self) -> Ref {
        self.add(self.name_place())
    }

    /// Forwards any value that is present, unread.
    #[inline]
    pub fn json(self) -> Option<Ref> {
        self.is_present().then(|| self.take().add(self.node.place()))
    }

    /// Forwards a string that is not empty, unread.
    #[inline]
    pub fn text(self) -> Option<Ref> {
        self.has_text().then(|| self.take().add(self.node.place()))
    }

    #[inline(always)]
    fn at(self, index: u32) -> Self {
        Self { node: &self.document.nodes[index as usize], ..self }
    }

    /// Numbers the document's values in the order they are written, from 1. An absent member is 0.
    #[inline]
    pub fn index(self) -> u32 {
        ((ptr::from_ref(self.node).addr() - self.document.nodes.as_ptr().addr())
            / size_of::<Node>()) as u32
    }

    #[inline]
    fn read(self) -> &'a Node {
        if TRACED {
            self.node.usage.set(Use::Read);
        }
        self.node
    }

    #[inline]
    fn add(self, place: Place) -> Ref {
        let mut places = self.document.places.borrow_mut();
        places.push(place);
        Ref::at(places.len() - 1)
    }

    #[inline]
    fn seen_children(self, of: Kind) -> impl Iterator<Item = Self> + Clone {
        self.unseen_children(of).map(|child| Self::new(child.document, child.node))
    }

    #[inline]
    fn unseen_children(self, of: Kind) -> impl Iterator<Item = Self> + Clone {
        let (mut next, end) =
            if self.node.kind == of { (self.index() + 1, self.read().after) } else { (0, 0) };
        iter::from_fn(move || {
            let child = (next < end).then(|| self.at(next))?;
            next = child.node.after;
            Some(child)
        })
    }

    /// Searches backwards, so that the last of two equal names counts.
    #[inline(always)]
    fn find(self, name: &str) -> &'a Node {
        if self.node.keys == u64::MAX {
            return self.find_decoded(name);
        }
        let (nodes, bytes) = (&self.document.nodes[..], self.document.text.as_bytes());
        let mut index = self.node.last_child;
        while index != ABSENT {
            let node = &nodes[index as usize];
            let written = || bytes.get(node.key as usize..node.key as usize + name.len());
            if usize::from(node.key_len) == name.len() && written() == Some(name.as_bytes()) {
                return node;
            }
            index = node.previous_sibling;
        }
        &nodes[ABSENT as usize]
    }

    /// For an object with an odd name among its members, which sets all its bits.
    #[cold]
    fn find_decoded(self, name: &str) -> &'a Node {
        let mut member = self.at(self.node.last_child);
        while member.index() != ABSENT && member.name() != name {
            member = self.at(member.node.previous_sibling);
        }
        member.node
    }

    #[inline]
    fn name_place(self) -> Place {
        let Node { key, key_len, .. } = *self.node;
        let end = match key_len {
            ODD_KEY => scan::string(self.document.text.as_bytes(), key as usize)
                .map_or(key + 1, |(end, _)| end as u32),
            len => key + u32::from(len) + 1,
        };
        Place::fixed(key.saturating_sub(1), end, key_len == ODD_KEY)
    }
}
