//! How far a request is from a tape's, and where they first part.

use std::cmp::Reverse;

use serde_json::{Map, Value};

use crate::key::spell;
use crate::{Request, pointer};

/// How much of a string is shown before and after the place where it differs.
const CONTEXT: (usize, usize) = (20, 40);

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
        let mut difference = Self { other_path: tape.path != request.path, ..Self::default() };
        difference.texts(&|| "the method".into(), tape.method.as_str(), request.method.as_str());
        difference.texts(&|| "the path".into(), &tape.path, &request.path);
        difference.members(&|name| format!("?{name}"), &tape.query, &request.query);
        let (kind, other_kind) = (tape.body.kind.name(), request.body.kind.name());
        difference.texts(&|| "the kind of body".into(), kind, other_kind);
        difference.values(&String::new, Some(&tape.body.value), Some(&request.body.value));
        difference
    }

    /// Smaller is nearer.
    pub fn distance(&self) -> impl Ord + use<> {
        (self.other_path, self.fields, Reverse(self.shared))
    }

    fn values(&mut self, place: Place<'_>, tape: Option<&Value>, request: Option<&Value>) {
        match (tape, request) {
            (Some(Value::Object(tape)), Some(Value::Object(request))) => {
                self.members(&|key| format!("{}/{}", place(), pointer::escape(key)), tape, request);
            }
            (Some(Value::Array(tape)), Some(Value::Array(request))) => {
                for at in 0..tape.len().max(request.len()) {
                    self.values(&|| format!("{}/{at}", place()), tape.get(at), request.get(at));
                }
            }
            (Some(Value::String(tape)), Some(Value::String(request))) => {
                self.texts(place, tape, request);
            }
            (Some(Value::Number(a)), Some(Value::Number(b))) if spell(a) == spell(b) => {}
            _ if tape == request => {}
            _ => self.note(place, || (outline(tape), outline(request))),
        }
    }

    fn members(
        &mut self,
        place: &dyn Fn(&str) -> String,
        tape: &Map<String, Value>,
        request: &Map<String, Value>,
    ) {
        let added = request.keys().filter(|key| !tape.contains_key(*key));
        for key in tape.keys().chain(added) {
            self.values(&|| place(key), tape.get(key), request.get(key));
        }
    }

    fn texts(&mut self, place: Place<'_>, tape: &str, request: &str) {
        if tape != request {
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
fn outline(value: Option<&Value>) -> String {
    match value {
        None => "nothing".into(),
        Some(Value::String(_)) => "a string".into(),
        Some(Value::Array(_)) => "an array".into(),
        Some(Value::Object(_)) => "an object".into(),
        Some(scalar) => scalar.to_string(),
    }
}

fn excerpt(text: &str, around: usize) -> String {
    let start = text.floor_char_boundary(around.saturating_sub(CONTEXT.0));
    let end = text.ceil_char_boundary(around + CONTEXT.1);
    let dots = |more: bool| if more { "..." } else { "" };
    format!("{}{:?}{}", dots(start > 0), &text[start..end], dots(end < text.len()))
}
