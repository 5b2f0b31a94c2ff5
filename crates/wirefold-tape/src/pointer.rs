use std::fmt;
use std::str::FromStr;

use serde_json::{Map, Value};

use crate::{Error, ErrorKind};

/// Names fields of a request, to redact or to ignore.
///
/// It is a JSON Pointer (RFC 6901) into the body, in which a segment may be `*`:
/// `/messages/*/name`. A form's fields are the members of its body. `?name` is a query parameter.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pointer(Place);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Place {
    Body(Vec<String>),
    Query(String),
}

impl FromStr for Pointer {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if let Some(name) = text.strip_prefix('?') {
            return Ok(Self(Place::Query(name.to_owned())));
        }
        let Some(path) = text.strip_prefix('/') else {
            let message =
                "a pointer starts with `/`, as in /metadata/user_id, or `?` for the query";
            return Err(Error::new(ErrorKind::InvalidPointer, 0, message));
        };
        let unescape = |segment: &str| segment.replace("~1", "/").replace("~0", "~");
        Ok(Self(Place::Body(path.split('/').map(unescape).collect())))
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Body(path) => path.iter().try_for_each(|key| write!(f, "/{}", escape(key))),
            Place::Query(name) => write!(f, "?{name}"),
        }
    }
}

impl Pointer {
    /// Takes out what this names. An array's element becomes null, so the others keep their place.
    pub(crate) fn remove(&self, query: &mut Map<String, Value>, body: &mut Value) -> Vec<Value> {
        let mut removed = Vec::new();
        match &self.0 {
            Place::Body(path) => remove_below(body, path, &mut removed),
            Place::Query(name) => remove_members(query, name, &mut removed),
        }
        removed
    }

    /// The innermost segment that is neither `*` nor an index; none for the query.
    pub(crate) fn last_key(&self) -> Option<&str> {
        let Place::Body(path) = &self.0 else { return None };
        let is_key = |key: &&String| *key != "*" && key.parse::<usize>().is_err();
        // Every text contains the empty key, as every body has what `/*` names.
        Some(path.iter().rfind(is_key).map_or("", String::as_str))
    }
}

pub fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

fn remove_below(value: &mut Value, path: &[String], removed: &mut Vec<Value>) {
    let Some((segment, rest)) = path.split_first() else { return removed.push(value.take()) };
    match value {
        Value::Object(members) if rest.is_empty() => remove_members(members, segment, removed),
        Value::Object(members) => {
            let named = members.iter_mut().filter(|(key, _)| names(segment, key));
            named.for_each(|(_, member)| remove_below(member, rest, removed));
        }
        Value::Array(items) if segment == "*" => {
            items.iter_mut().for_each(|item| remove_below(item, rest, removed));
        }
        Value::Array(items) => {
            if let Some(item) = segment.parse().ok().and_then(|index: usize| items.get_mut(index)) {
                remove_below(item, rest, removed);
            }
        }
        _ => {}
    }
}

fn remove_members(members: &mut Map<String, Value>, segment: &str, removed: &mut Vec<Value>) {
    members.retain(|key, member| {
        let named = names(segment, key);
        removed.extend(named.then(|| member.take()));
        !named
    });
}

fn names(segment: &str, key: &str) -> bool {
    segment == "*" || segment == key
}
