//! Folds deltas into a provider's object that we do not otherwise understand.
//!
//! Values stay JSON text throughout. Two strings or two arrays are joined by splicing their
//! insides, which also rejoins a surrogate pair.

use std::collections::BTreeMap;

use json_shape::{Document, Raw, Value, Writer};
use stream_collapse::message::join_base64;

#[derive(Debug)]
pub(crate) struct Held {
    raw: String,
    /// Changes to `raw`, in order: a name and a value.
    changes: Vec<(String, String)>,
    /// Streamed arguments, as the inside of a JSON string.
    arguments: String,
    pub query: Option<String>,
    /// What has been counted against the size limit for it.
    pub charged: usize,
}

impl Held {
    pub fn new(raw: &str) -> Self {
        let (changes, arguments) = Default::default();
        Self { raw: raw.to_owned(), changes, arguments, query: None, charged: raw.len() }
    }

    pub fn add_arguments(&mut self, piece: Raw<'_>) {
        match piece.json() {
            string if piece.is_string() => self.arguments.push_str(inside(string)),
            value => self.merge_field("input", value),
        }
    }

    pub fn merge_field(&mut self, name: &str, value: &str) {
        self.changes.push((name.to_owned(), value.to_owned()));
    }

    pub fn merge_members(&mut self, delta: Value<'_>) {
        let wanted =
            delta.members().filter(|member| member.is_present() && member.name() != "type");
        self.changes.extend(wanted.map(entry));
    }

    pub fn into_json(self, max_depth: usize) -> String {
        if self.changes.is_empty() && self.arguments.is_empty() {
            return self.raw;
        }
        let mut object = Members::of(&self.raw);
        for (name, value) in self.changes {
            let names_something = name.ends_with("id") || name == "name" || name == "signature";
            let old = object.slot(&name);
            if names_something {
                *old = value;
            } else if name == "bytes" && old.ends_with("=\"") && value.starts_with('"') {
                old.pop();
                let mut joined = std::mem::take(old).into_bytes();
                join_base64(&mut joined, inside(&value).replace("\\/", "/").as_bytes());
                *old = String::from_utf8(joined).unwrap_or_default();
                old.push('"');
            } else {
                join(old, &value);
            }
        }
        if !self.arguments.is_empty() {
            let name = if object.places.contains_key("arguments") { "arguments" } else { "input" };
            *object.slot(name) = parsed(&self.arguments, max_depth);
        }
        object.to_json()
    }
}

/// An object whose members can be changed.
#[derive(Debug, Default)]
pub(super) struct Members {
    members: Vec<(String, String)>,
    places: BTreeMap<String, usize>,
}

impl Members {
    pub fn of(json: &str) -> Self {
        let (mut all, object) =
            (Self::default(), Document::parse_lean(json.as_bytes(), usize::MAX, usize::MAX));
        for member in object.iter().flat_map(|object| object.root().members()) {
            json[member.span()].clone_into(all.slot(&member.name()));
        }
        all
    }

    /// A member's value, which is empty if it is new.
    pub fn slot(&mut self, name: &str) -> &mut String {
        let place = *self.places.entry(name.to_owned()).or_insert_with(|| {
            self.members.push((name.to_owned(), String::new()));
            self.members.len() - 1
        });
        &mut self.members[place].1
    }

    pub fn to_json(&self) -> String {
        let mut json = String::new();
        Writer::new(&mut json)
            .object(|out| self.members.iter().for_each(|(name, it)| _ = out.key(name).raw(it)));
        json
    }
}

fn entry(member: Value<'_>) -> (String, String) {
    (member.name().into_owned(), member.raw().json().to_owned())
}

/// Extends a string with a string, or an array with an array. Anything else is replaced.
pub(super) fn join(old: &mut String, new: &str) {
    let is_filled = |array: &str| !inside(array).trim_start().is_empty();
    match (old.bytes().next(), new.bytes().next()) {
        (Some(b'['), Some(b'[')) if !is_filled(new) => {}
        (Some(b'['), Some(b'[')) if is_filled(old) => {
            old.pop();
            old.extend([",", &new[1..]]);
        }
        (Some(b'"'), Some(b'"')) => {
            old.pop();
            old.push_str(&new[1..]);
        }
        _ => new.clone_into(old),
    }
}

pub(super) fn inside(enclosed: &str) -> &str {
    &enclosed[1..enclosed.len() - 1]
}

/// The JSON that streamed arguments spell, or else the arguments as a string.
fn parsed(escaped: &str, max_depth: usize) -> String {
    let string = format!("\"{escaped}\"");
    let text = Document::parse(string.as_bytes(), 0).map(|string| string.root().tag().into_owned());
    text.ok().filter(|text| json_shape::is_json(text.as_bytes(), max_depth)).unwrap_or(string)
}
