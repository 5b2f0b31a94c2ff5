use std::fmt;

use json_shape::Value;

use crate::lookup::Lookup;
use crate::request::Request;

/// One thing that a repair or a translation dropped, replaced or made up. It prints as
/// `path: reason`.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The JSON Pointer of the value in the input.
    pub path: String,
    /// What happened to it, and why.
    pub reason: String,
}

impl Report {
    pub(crate) fn new(path: String, reason: &str) -> Self {
        Self { path, reason: reason.into() }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.reason)
    }
}

/// Many other keys have something like them in OpenAI Chat, as `metadata` and `thinking` do.
const NO_COUNTERPART: [&str; 3] = ["cache_control", "citations", "top_k"];

/// The reports so far, each with its offset in the input.
pub(super) struct Reports<'a> {
    request: &'a Request<'a>,
    placed: Vec<(usize, Report)>,
}

impl<'r> Reports<'r> {
    pub(super) fn new(request: &'r Request<'r>) -> Self {
        Self { request, placed: Vec::new() }
    }

    pub(super) fn add(&mut self, value: Value<'_>, reason: &str) {
        self.placed.push((value.span().start, Report::new(self.request.path(value), reason)));
    }

    /// Reports each member of `object` other than those that `used` leads to.
    pub(super) fn other_keys(&mut self, object: Value<'_>, used: &[&str]) {
        let kept: Vec<_> =
            used.iter().filter_map(|key| object.member(key)).map(Value::index).collect();
        for value in object.members().filter(|value| !kept.contains(&value.index())) {
            let reason = match &*value.name() {
                key if used.contains(&key) => "dropped: the key is given again later",
                key if NO_COUNTERPART.contains(&key) => "dropped: OpenAI Chat has no counterpart",
                _ => "dropped: it is not translated",
            };
            self.add(value, reason);
        }
    }

    /// The items of what should be a list. If it is something else, that is reported.
    pub(super) fn list<'a>(
        &mut self,
        list: Option<Value<'a>>,
    ) -> impl Iterator<Item = Value<'a>> + use<'a> {
        if let Some(other) = list.filter(|list| !list.is_array()) {
            self.add(other, "dropped: it is not a list");
        }
        list.into_iter().flat_map(Value::items)
    }

    pub(super) fn in_input_order(mut self) -> Vec<Report> {
        self.placed.sort_by_key(|(offset, _)| *offset);
        self.placed.into_iter().map(|(_, report)| report).collect()
    }
}
