use std::borrow::Cow;
use std::{fmt, mem};

use smallvec::SmallVec;

use crate::lookup::Value;

/// One thing that a repair or a translation dropped, replaced or made up. It prints as
/// `path: reason`.
#[derive(Clone, Debug, Eq, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The JSON Pointer of the value in the input, or empty for the request as a whole.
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
        let path = if self.path.is_empty() { "(request)" } else { &self.path };
        write!(f, "{path}: {}", self.reason)
    }
}

type Entry<'a> = (Value<'a>, Cow<'static, str>);

/// The reports so far, which get their paths at the end.
#[derive(Default)]
pub(crate) struct Reports<'a>(SmallVec<[Entry<'a>; 4]>);

impl<'a> Reports<'a> {
    pub(crate) fn add(&mut self, at: Value<'a>, reason: impl Into<Cow<'static, str>>) {
        self.0.push((at, reason.into()));
    }

    pub(crate) fn in_input_order(&mut self, root: Value<'a>) -> Vec<Report> {
        if self.0.is_empty() {
            return Vec::new();
        }
        self.0.sort_by_key(|(at, _)| at.index());
        self.0.dedup_by(|a, b| a.0.index() == b.0.index() && a.1 == b.1);
        let mut reports = Vec::with_capacity(self.0.len());
        descend(root, &mut String::with_capacity(64), &mut self.0, &mut reports);
        reports
    }
}

/// Makes a report of each entry in turn, in one walk that enters only the values that hold one.
fn descend(value: Value<'_>, path: &mut String, entries: &mut [Entry<'_>], done: &mut Vec<Report>) {
    while let [(at, reason), later @ ..] = &mut entries[done.len()..]
        && at.index() <= value.index()
    {
        let path = if later.is_empty() { mem::take(path) } else { path.clone() };
        done.push(Report { path, reason: mem::take(reason).into_owned() });
    }
    let len = path.len();
    let mut children = value.children().enumerate();
    while let Some(start) = entries.get(done.len()).map(|(at, _)| at.span().start)
        && start < value.span().end
        && let Some((place, child)) = children.find(|(_, child)| start < child.span().end)
    {
        path.push('/');
        match value.is_object().then(|| child.name()) {
            Some(name) if name.bytes().any(|byte| matches!(byte, b'~' | b'/')) => {
                *path += &name.replace('~', "~0").replace('/', "~1");
            }
            Some(name) => *path += &name,
            None => push_number(path, place),
        }
        descend(child, path, entries, done);
        path.truncate(len);
    }
}

fn push_number(path: &mut String, number: usize) {
    if number >= 10 {
        push_number(path, number / 10);
    }
    path.push(char::from(b'0' + (number % 10) as u8));
}
