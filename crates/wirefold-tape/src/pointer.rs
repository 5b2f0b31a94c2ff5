use std::fmt;
use std::str::FromStr;

use crate::json::{Node, Rules};
use crate::{Error, ErrorKind};

/// Names fields of a request, to keep them out of a tape or to ignore them when requests are
/// compared. Make one with [`str::parse`].
///
/// It is a JSON Pointer (RFC 6901) into the body, in which a segment may be `*`:
/// `/messages/*/name`. A form's fields are the members of its body. `?name` is a query parameter,
/// and the empty pointer is the whole body.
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
        if text.is_empty() {
            return Ok(Self(Place::Body(Vec::new())));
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
    /// Whether it is the empty pointer.
    pub fn is_whole_body(&self) -> bool {
        self.0 == Place::Body(Vec::new())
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

/// Takes out what some pointers name.
pub struct Removal<'a> {
    /// The pointers that lead to this value or below, each with the segments that it has left.
    pending: Vec<(&'a Pointer, &'a [String])>,
    on_removed: OnRemoved<'a>,
}

type OnRemoved<'a> = &'a dyn Fn(&Pointer, Node<'_>);

impl<'a> Removal<'a> {
    /// The rules for a query, and those for a body.
    pub fn of(pointers: &'a [Pointer], on_removed: OnRemoved<'a>) -> (Self, Self) {
        let (mut query, mut body) = (Vec::new(), Vec::new());
        for pointer in pointers {
            match &pointer.0 {
                Place::Query(name) => query.push((pointer, std::slice::from_ref(name))),
                Place::Body(path) => body.push((pointer, &path[..])),
            }
        }
        (Self { pending: query, on_removed }, Self { pending: body, on_removed })
    }

    fn step(&self, value: Node<'_>, is_named: impl Fn(&str) -> bool) -> Option<Self> {
        let mut pending = Vec::new();
        for &(pointer, path) in &self.pending {
            match path {
                [segment, ..] if segment != "*" && !is_named(segment) => {}
                [] | [_] => {
                    (self.on_removed)(pointer, value);
                    return None;
                }
                [_, rest @ ..] => pending.push((pointer, rest)),
            }
        }
        Some(Self { pending, on_removed: self.on_removed })
    }
}

impl Rules for Removal<'_> {
    fn member(&self, name: &str, value: Node<'_>) -> Option<Self> {
        self.step(value, |segment| segment == name)
    }

    fn item(&self, index: usize, value: Node<'_>) -> Option<Self> {
        self.step(value, |segment| segment.parse() == Ok(index))
    }
}
