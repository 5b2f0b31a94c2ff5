//! Arguments that are written as JSON, and are kept exactly.

use json_shape::{Document, Validator, Value};
use wirefold_kit::excerpt;

use super::depth::{MAX_DEPTH, too_deep};
use crate::cursor::{Cursor, WHITESPACE};
use crate::pattern::is_name;
use crate::{Call, Error, ErrorKind};

/// Reads one object, after any whitespace.
pub(super) fn object<'t>(cursor: &mut Cursor<'t>, depth: usize) -> Result<&'t str, Error> {
    cursor.skip_whitespace();
    let rest = cursor.rest();
    let mut validator = Validator::object(depth);
    let len = validator.accept(rest.as_bytes());
    // Once the validator has seen the text after the object, it no longer reports the object as
    // valid.
    let json = rest[..len].trim_end_matches(WHITESPACE);
    let offset = cursor.offset() + len as u64;
    if validator.is_too_deep() {
        Err(too_deep(offset))
    } else if json_shape::is_json(json.as_bytes(), depth) {
        Ok(cursor.take(json.len()))
    } else if len == rest.len() {
        Err(cursor.unfinished())
    } else {
        let description = format!("{} does not fit the call's JSON object", excerpt(&rest[len..]));
        Err(Error::new(ErrorKind::InvalidArguments, offset, description))
    }
}

/// Reads `{"name": …, "arguments": …, "id": …}`.
pub(super) fn envelope(cursor: &mut Cursor<'_>) -> Result<Call, Error> {
    let json = object(cursor, MAX_DEPTH + 1)?;
    let start = cursor.offset() - json.len() as u64;
    let document = Document::parse(json.as_bytes(), MAX_DEPTH + 1)
        .map_err(|error| Error::new(ErrorKind::InvalidArguments, start, error.to_string()))?;

    let (mut name, mut id, mut arguments) = (None, None, None);
    for member in document.root().members() {
        let key = member.name();
        let fail = |kind, problem| {
            let offset = start + member.span().start as u64;
            Error::new(kind, offset, format!("the call's key {} {problem}", excerpt(&key)))
        };
        let string = || member.is_string().then(|| member.tag().into_owned());
        let (slot, value, problem) = match &*key {
            "name" => (&mut name, string().filter(|name| is_name(name)), "holds no name"),
            "id" => (&mut id, string(), "holds no string"),
            "arguments" => (&mut arguments, arguments_in(member, json), "holds no JSON object"),
            _ => return Err(fail(ErrorKind::MalformedCall, "is not name, arguments or id")),
        };
        let value = value.ok_or_else(|| fail(ErrorKind::MalformedCall, problem))?;
        if slot.replace(value).is_some() {
            return Err(fail(ErrorKind::RepeatedKey, "is repeated"));
        }
    }
    let nameless = || Error::new(ErrorKind::MalformedCall, start, "the call has no name");
    Ok(Call {
        id: id.filter(|id| !id.is_empty()),
        name: name.ok_or_else(nameless)?,
        arguments: arguments.unwrap_or_else(|| "{}".to_owned()),
    })
}

/// An object, or a string that holds one.
fn arguments_in(value: Value<'_>, json: &str) -> Option<String> {
    if value.is_object() {
        return Some(json[value.span()].to_owned());
    }
    let inner = value.tag();
    let is_object = inner.trim_start_matches(WHITESPACE).starts_with('{');
    (is_object && json_shape::is_json(inner.as_bytes(), MAX_DEPTH)).then(|| inner.into_owned())
}
