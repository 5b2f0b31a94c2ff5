//! How far a request is from a tape's, and where they first part.

use std::cmp::Reverse;

use crate::json::{Node, Shape};
use crate::key::spell;
use crate::secrets::placeholder;
use crate::{Request, mask, pointer};

/// How much of a string is shown before and after the place where it differs.
const CONTEXT: (usize, usize) = (20, 40);
/// Counting further would only make a miss slow: a tape this far off is near to nothing.
const MAX_FIELDS: usize = 1000;

#[derive(Default)]
pub struct Difference {
    /// The first field that differs, and how.
    pub first: Option<(String, String)>,
    other_path: bool,
    fields: usize,
    /// How many bytes the differing strings share at their starts.
    shared: usize,
}

impl Difference {
    pub fn between(tape: &Request, request: &Request) -> Self {
        let mut difference =
            Self { other_path: !placeholder::fits(&tape.path, &request.path), ..Self::default() };
        difference.texts(&|| "the method".into(), tape.method.as_str(), request.method.as_str());
        difference.texts(&|| "the path".into(), &tape.path, &request.path);
        difference.members(&|name| format!("?{name}"), tape.query.root(), request.query.root());
        let (tape, request) = (&tape.body, &request.body);
        difference.texts(&|| "the kind of body".into(), tape.kind.name(), request.kind.name());
        difference.values(&String::new, Some(tape.value.root()), Some(request.value.root()));
        difference
    }

    pub fn add_hosts(&mut self, tape: Option<&str>, request: Option<&str>) {
        self.texts(&|| "the host".into(), tape.unwrap_or_default(), request.unwrap_or_default());
    }

    /// Smaller is nearer.
    pub fn distance(&self) -> impl Ord + use<> {
        (self.other_path, self.fields, Reverse(self.shared))
    }

    fn values(&mut self, place: Place<'_>, tape: Option<Node<'_>>, request: Option<Node<'_>>) {
        let alike = tape.zip(request).filter(|(tape, request)| tape.shape() == request.shape());
        match alike.map(|(tape, request)| (tape.shape(), tape, request)) {
            _ if tape == request => {}
            Some((Shape::Object, tape, request)) => {
                self.members(&|key| format!("{}/{}", place(), pointer::escape(key)), tape, request);
            }
            Some((Shape::Array, tape, request)) => self.items(place, tape, request),
            Some((Shape::String, tape, request)) => {
                let [tape, request] = [tape, request].map(|node| node.as_str().unwrap_or_default());
                self.texts(place, &tape, &request);
            }
            Some((Shape::Number, a, b)) if a.as_number().map(spell) == b.as_number().map(spell) => {
            }
            _ => self.note(place, || (outline(tape), outline(request))),
        }
    }

    fn items(&mut self, place: Place<'_>, tape: Node<'_>, request: Node<'_>) {
        let (mut tape, mut request) = (tape.children(), request.children());
        for at in 0.. {
            let (tape, request) = (tape.next(), request.next());
            if tape.or(request).is_none() || self.fields >= MAX_FIELDS {
                break;
            }
            self.values(&|| format!("{}/{at}", place()), tape, request);
        }
    }

    /// Both are sorted, so they are read side by side.
    fn members(&mut self, place: &dyn Fn(&str) -> String, tape: Node<'_>, request: Node<'_>) {
        let (mut tape, mut request) = (tape.members().peekable(), request.members().peekable());
        while self.fields < MAX_FIELDS {
            let names = tape.peek().into_iter().chain(request.peek()).map(|(name, _)| name);
            let Some(name) = names.min().cloned() else { break };
            let [tape, request] = [&mut tape, &mut request]
                .map(|members| members.next_if(|(next, _)| *next == name).map(|(_, value)| value));
            self.values(&|| place(&name), tape, request);
        }
    }

    fn texts(&mut self, place: Place<'_>, tape: &str, request: &str) {
        if !placeholder::fits(tape, request) {
            let shared = tape.bytes().zip(request.bytes()).take_while(|(a, b)| a == b).count();
            self.shared += shared;
            self.note(place, || (excerpt(tape, shared), excerpt(request, shared)));
        }
    }

    fn note(&mut self, place: Place<'_>, show: impl FnOnce() -> (String, String)) {
        self.fields += 1;
        self.first.get_or_insert_with(|| {
            let (tape, request) = show();
            let field = Some(place()).filter(|field| !field.is_empty());
            let how = format!("the tape has {tape} and the request has {request}");
            (field.unwrap_or_else(|| "the body".into()), how)
        });
    }
}

/// Spells a field's name, which only the first difference needs.
type Place<'a> = &'a dyn Fn() -> String;

/// Never quotes a string: one that has no counterpart on the tape may be a secret.
fn outline(value: Option<Node<'_>>) -> String {
    let Some(value) = value else { return "nothing".into() };
    match value.shape() {
        Shape::String => "a string".into(),
        Shape::Array => "an array".into(),
        Shape::Object => "an object".into(),
        _ => value.text().into(),
    }
}

fn excerpt(text: &str, around: usize) -> String {
    let start = text.floor_char_boundary(around.saturating_sub(CONTEXT.0));
    let end = text.ceil_char_boundary(around + CONTEXT.1);
    let dots = |more: bool| if more { "..." } else { "" };
    let shown = text[start..end].replace(mask::HOLE, "<masked>");
    format!("{}{shown:?}{}", dots(start > 0), dots(end < text.len()))
}
