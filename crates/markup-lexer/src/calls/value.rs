//! Turns arguments that were not written as JSON into JSON, with the types that a schema gives.

use std::borrow::Cow;
use std::collections::HashSet;

use json_shape::{Writer, is_json, tidy};
use wirefold_kit::excerpt;

use super::depth::{MAX_DEPTH, descend, too_deep};
use crate::cursor::WHITESPACE;
use crate::schema::{Schema, Type};
use crate::{Error, ErrorKind};

#[derive(Debug)]
pub(super) struct Member<'t> {
    pub key: Cow<'t, str>,
    /// Where the value starts.
    pub offset: u64,
    pub value: Value<'t>,
}

/// A value as it was written.
#[derive(Debug)]
pub(super) enum Value<'t> {
    String(Cow<'t, str>),
    /// Text that has to be JSON.
    Json(Cow<'t, str>),
    /// Text that does not say what its type is.
    Untyped(&'t str),
    /// The same, where `True`, `False` and `None` count as JSON.
    Python(&'t str),
    /// The same, where no text may also be an array or object with no elements.
    Leaf(&'t str),
    /// An array or an object, by its keys and its schema.
    Elements(Vec<Member<'t>>),
    Object(Vec<Member<'t>>),
    Array(Vec<Value<'t>>),
}

type Out<'a> = Writer<'a, String>;

pub(super) fn to_json(members: &[Member<'_>], schema: &Schema) -> Result<String, Error> {
    let mut json = String::new();
    write_object(&mut Writer::new(&mut json), members, schema, MAX_DEPTH - 1)?;
    Ok(json)
}

/// `depth` is how deep the members may nest.
fn write_object(
    out: &mut Out<'_>,
    members: &[Member<'_>],
    schema: &Schema,
    depth: usize,
) -> Result<(), Error> {
    let mut keys = HashSet::new();
    let mut result = Ok(());
    out.object(|out| {
        result = members.iter().try_for_each(|member| {
            let place = Place { member, schema: schema.property(&member.key), depth };
            if !keys.insert(&member.key) {
                return Err(place.error(ErrorKind::RepeatedKey, "is the second with that key"));
            }
            place.write(out.key(&member.key), &member.value)
        });
    });
    result
}

/// What is known about a value from where it stands.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// The member that it is or is in, for an error to name.
    member: &'a Member<'a>,
    schema: &'a Schema,
    /// How deep it may nest.
    depth: usize,
}

impl Place<'_> {
    fn write(self, out: &mut Out<'_>, value: &Value<'_>) -> Result<(), Error> {
        let inner_depth = || descend(self.depth, self.member.offset);
        match value {
            Value::String(text) => _ = out.string(text),
            Value::Json(text) if is_json(text.as_bytes(), usize::MAX) => {
                self.write_json(out, text)?
            }
            Value::Json(_) => return Err(self.error(ErrorKind::InvalidArguments, "is not JSON")),
            Value::Untyped(text) => self.write_text(out, text, guess)?,
            Value::Python(text) => self.write_text(out, text, guess_python)?,
            Value::Leaf(text) => match self.empty_container() {
                Some(json) if text.trim_matches(WHITESPACE).is_empty() => {
                    self.write_json(out, json)?
                }
                _ => self.write_text(out, text, guess)?,
            },
            Value::Elements(members) if self.is_array(members) => {
                self.write_array(out, members.iter().map(|member| &member.value))?;
            }
            Value::Elements(members) | Value::Object(members) => {
                write_object(out, members, self.schema, inner_depth()?)?;
            }
            Value::Array(items) => self.write_array(out, items.iter())?,
        }
        Ok(())
    }

    fn write_array<'v>(
        self,
        out: &mut Out<'_>,
        mut items: impl Iterator<Item = &'v Value<'v>>,
    ) -> Result<(), Error> {
        let depth = descend(self.depth, self.member.offset)?;
        let place = Self { schema: self.schema.items(), depth, ..self };
        let mut result = Ok(());
        out.array(|out| result = items.try_for_each(|item| place.write(out, item)));
        result
    }

    fn write_text(
        self,
        out: &mut Out<'_>,
        text: &str,
        guess: fn(&str) -> Option<&str>,
    ) -> Result<(), Error> {
        let schema = self.schema;
        let json = if schema.has(Type::String) {
            guess(text).filter(|&json| json == "null" && schema.has(Type::Null))
        } else if schema.has_known_type() {
            let json = guess(text.trim_matches(WHITESPACE));
            if json.is_none() && !schema.has(Type::Unknown) {
                return Err(self.error(ErrorKind::InvalidArguments, "may not be a string"));
            }
            json
        } else {
            guess(text)
        };
        match json {
            Some(json) => self.write_json(out, json)?,
            None => _ = out.string(text),
        }
        Ok(())
    }

    fn write_json(self, out: &mut Out<'_>, json: &str) -> Result<(), Error> {
        if !is_json(json.as_bytes(), self.depth) {
            return Err(too_deep(self.member.offset));
        }
        out.raw(tidy(json).as_deref().unwrap_or(json));
        Ok(())
    }

    fn is_array(self, elements: &[Member<'_>]) -> bool {
        !self.schema.has(Type::Object) && elements.iter().all(|element| element.key == "item")
    }

    fn empty_container(self) -> Option<&'static str> {
        let containers = [(Type::Array, "[]"), (Type::Object, "{}")];
        let (_, json) = containers.into_iter().find(|&(kind, _)| self.schema.has(kind))?;
        (!self.schema.has(Type::String)).then_some(json)
    }

    fn error(self, kind: ErrorKind, problem: &str) -> Error {
        let description = format!("the value of {} {problem}", excerpt(&self.member.key));
        Error::new(kind, self.member.offset, description)
    }
}

/// `text`, if it is exactly a JSON value other than a string.
fn guess(text: &str) -> Option<&str> {
    let is_bare = !text.starts_with('"') && text.trim_matches(WHITESPACE).len() == text.len();
    (is_bare && is_json(text.as_bytes(), usize::MAX)).then_some(text)
}

fn guess_python(text: &str) -> Option<&str> {
    match text {
        "True" => Some("true"),
        "False" => Some("false"),
        "None" => Some("null"),
        _ => guess(text),
    }
}
