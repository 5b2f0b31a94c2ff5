use std::collections::BTreeSet;
use std::fmt::{self, Display};

/// One thing that had to be left out, changed or made up to write a result in some dialect. It
/// prints as `path: reason`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Report {
    /// What happened, as a value to match on.
    pub kind: ReportKind,
    /// What it happened to, as a path in the result's JSON such as
    /// `choices[0].blocks[2].signature`.
    pub path: String,
    /// What happened, in words.
    pub reason: String,
}

/// What happened to the value that a [`Report`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum ReportKind {
    /// It was left out.
    Lost,
    /// It was written in another form or place.
    Changed,
    /// The dialect needs it and the result lacks it, so it was made up.
    Invented,
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.reason)
    }
}

#[derive(Debug)]
pub(crate) struct Reports {
    pub dialect: &'static str,
    pub list: Vec<Report>,
    /// A live stream may give the same cause any number of times.
    seen: BTreeSet<(String, String)>,
}

impl Reports {
    pub fn new(dialect: &'static str) -> Self {
        Self { dialect, list: Vec::new(), seen: BTreeSet::new() }
    }

    pub fn no_place(&mut self, path: impl Display, what: impl Display) {
        let dialect = self.dialect;
        self.lost(path, format_args!("{dialect} has no place for {what}"));
    }

    pub fn lost(&mut self, path: impl Display, why: impl Display) {
        self.add(ReportKind::Lost, path, format!("left out: {why}"));
    }

    pub fn changed(&mut self, path: impl Display, how: impl Display) {
        self.add(ReportKind::Changed, path, how.to_string());
    }

    pub fn invented(&mut self, path: impl Display, value: impl fmt::Debug) {
        let reason = format!("made up as {value:?}, since {} needs one", self.dialect);
        self.add(ReportKind::Invented, path, reason);
    }

    fn add(&mut self, kind: ReportKind, path: impl Display, reason: String) {
        let path = path.to_string();
        if self.seen.insert((path.clone(), reason.clone())) {
            self.list.push(Report { kind, path, reason });
        }
    }
}
