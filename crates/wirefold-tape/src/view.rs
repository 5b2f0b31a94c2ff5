//! A request as it is stored or compared: without what may differ, and with no large string.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::body::{Body, Kind};
use crate::json::{Json, Node, Rules, Shape};
use crate::pointer::Removal;
use crate::{Mask, Pointer, Request, large, mask};

/// What to leave out of a comparison.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub ignore: &'a [Pointer],
    pub masks: &'a [Mask],
    /// The masks for large strings, which must be those under which the other side's digests were
    /// made.
    pub digest_masks: &'a [Mask],
}

/// Changes every string but those that spell bytes or a hash, where a mask could only do harm.
#[derive(Clone, Copy)]
struct Strings<'a> {
    change: &'a dyn for<'t> Fn(Cow<'t, str>) -> Cow<'t, str>,
    kind: Kind,
}

impl View<'_> {
    pub fn of(self, request: &Request) -> Request {
        if self.ignore.is_empty() && self.masks.is_empty() && self.digest_masks.is_empty() {
            return shorten(request, &[]);
        }
        let change = for_strings(|text| match large::is_large(&text) {
            true => large::digest(&text, self.digest_masks).into(),
            false if large::is_digest(&text) => text,
            false => mask::apply(self.masks, text),
        });
        let strings = |kind| Strings { change: &change, kind };
        let (in_query, in_body) = Removal::of(self.ignore, &|_, _| {});
        let Body { kind, value } = &request.body;
        let body = match self.ignore.iter().any(Pointer::is_whole_body) {
            true => Body { kind: Kind::Json, value: Json::null() },
            false => Body { kind: *kind, value: value.with((in_body, strings(*kind))) },
        };
        Request {
            path: mask::apply(self.masks, (&request.path).into()).into_owned(),
            query: request.query.with((in_query, strings(Kind::Form))),
            body,
            ..request.clone()
        }
    }
}

/// The request with digests in place of its large strings, which are masked first.
pub fn shorten(request: &Request, masks: &[Mask]) -> Request {
    let Body { kind, value } = &request.body;
    if !has_large_string(value.root()) {
        return request.clone();
    }
    let used = RefCell::new(BTreeSet::new());
    let change = for_strings(|text| {
        if !large::is_large(&text) {
            return text;
        }
        used.borrow_mut().extend(masks.iter().filter(|mask| mask.is_in(&text)));
        large::digest(&text, masks).into()
    });
    let value = value.with(Strings { change: &change, kind: *kind });
    let digest_masks = Some(used.take().into_iter().cloned().collect());
    Request { body: Body { kind: *kind, value }, digest_masks, ..request.clone() }
}

fn has_large_string(node: Node<'_>) -> bool {
    large::is_large(node.text())
        && match node.shape() {
            Shape::String => node.with_str(large::is_large) == Some(true),
            _ => node.children().any(has_large_string),
        }
}

/// Tells the compiler that a closure's result borrows from its argument.
fn for_strings<F: for<'t> Fn(Cow<'t, str>) -> Cow<'t, str>>(change: F) -> F {
    change
}

impl Rules for Strings<'_> {
    fn member(&self, name: &str, _: Node<'_>) -> Option<Self> {
        let is_bytes = self.kind == Kind::Multipart && matches!(name, "base64" | "sha256");
        Some(Self { kind: if is_bytes { Kind::Base64 } else { self.kind }, ..*self })
    }

    fn item(&self, _: usize, _: Node<'_>) -> Option<Self> {
        Some(*self)
    }

    fn changes_strings(&self) -> bool {
        true
    }

    fn string<'t>(&self, text: Cow<'t, str>) -> Cow<'t, str> {
        match self.kind {
            Kind::Base64 | Kind::Sha256 => large::shorten(text),
            _ => (self.change)(text),
        }
    }
}
