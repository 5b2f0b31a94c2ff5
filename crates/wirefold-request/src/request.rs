//! A request that `json_shape` has indexed, and the paths of its values.

use std::cell::OnceCell;

use json_shape::Document;
use serde::de::IgnoredAny;

use crate::lookup::Value;
use crate::{Error, ErrorKind, Limits};

const MAX_DEPTH: usize = 128;

pub(crate) struct Request<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) root: Value<'a>,
    /// Each value's parent and its place there, by index. A sound request needs no path.
    parents: OnceCell<Vec<(Value<'a>, usize)>>,
}

/// A value that cannot be walked, and the words that follow its path in the error.
pub(crate) struct Misshapen<'a>(pub(crate) Value<'a>, pub(crate) String);

pub(crate) fn parse<'a>(bytes: &'a [u8], limits: &Limits) -> Result<Document<'a>, Error> {
    Document::parse_within(bytes, MAX_DEPTH, limits.max_values).map_err(|error| {
        match error.kind() {
            json_shape::ErrorKind::TooLarge => {
                Error::new(ErrorKind::TooLarge, "the request is 4 GiB or more")
            }
            json_shape::ErrorKind::TooManyValues => {
                let message = format!("the JSON passes the limit of {} values", limits.max_values);
                Error::new(ErrorKind::TooLarge, message).at(bytes, error.offset() as usize)
            }
            json_shape::ErrorKind::TooDeep => {
                let message = format!("the JSON nests more than {MAX_DEPTH} deep");
                Error::new(ErrorKind::TooDeep, message).at(bytes, error.offset() as usize)
            }
            _ => utf8(bytes).map_or_else(|error| error, explain),
        }
    })
}

pub(crate) fn utf8(bytes: &[u8]) -> Result<&str, Error> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| {
        Error::new(ErrorKind::Malformed, "malformed JSON: invalid UTF-8")
            .at(bytes, error.valid_up_to())
    })
}

impl<'a> Request<'a> {
    pub(crate) fn new(bytes: &'a [u8], document: &'a Document<'a>) -> Self {
        Self { bytes, root: document.untraced_root(), parents: OnceCell::new() }
    }

    /// The JSON Pointer that leads to `value`.
    pub(crate) fn path(&self, value: Value<'_>) -> String {
        let Some(below_root) = value.index().checked_sub(self.root.index() + 1) else {
            return String::new();
        };
        let parents = self.parents.get_or_init(|| with_descendants(Vec::new(), self.root));
        let (parent, place) = parents[below_root as usize];
        let step = if parent.is_object() {
            value.name().replace('~', "~0").replace('/', "~1")
        } else {
            place.to_string()
        };
        self.path(parent) + "/" + &step
    }

    pub(crate) fn error(&self, Misshapen(value, problem): Misshapen<'_>) -> Error {
        let path = self.path(value);
        let subject = if path.is_empty() { "the request" } else { &path };
        Error::new(ErrorKind::UnknownShape, format!("unknown request shape: {subject} {problem}"))
            .at(self.bytes, value.span().start)
    }
}

fn with_descendants<'a>(
    mut parents: Vec<(Value<'a>, usize)>,
    parent: Value<'a>,
) -> Vec<(Value<'a>, usize)> {
    for (place, child) in parent.children().enumerate() {
        parents.push((parent, place));
        parents = with_descendants(parents, child);
    }
    parents
}

/// Lets serde_json say what is wrong with `text`, and where.
fn explain(text: &str) -> Error {
    let Err(error) = serde_json::from_str::<IgnoredAny>(text) else {
        return Error::new(ErrorKind::Malformed, "malformed JSON");
    };
    let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let wording = error.to_string();
    let cause =
        if error.is_syntax() && before.trim_end().ends_with(',') && after.starts_with([']', '}']) {
            // While it is only skipping values, serde_json has no name for this one.
            "trailing comma"
        } else {
            wording.split(" at line ").next().unwrap_or_default()
        };
    Error::new(ErrorKind::Malformed, format!("malformed JSON: {cause}"))
        .at(text.as_bytes(), before.len())
}
