use std::iter;

use super::Report;

/// What an [`Encoder`](crate::Encoder) wrote, and how that differs from the result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Encoded {
    pub(super) bytes: Vec<u8>,
    /// Where each frame ends.
    pub(super) ends: Vec<usize>,
    pub(super) content_type: &'static str,
    pub(super) status: u16,
    pub(super) reports: Vec<Report>,
}

impl Encoded {
    /// The whole body.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The whole body.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The body one event, line or message at a time, for a server to pace. A native body is one
    /// frame.
    pub fn frames(&self) -> impl Iterator<Item = &[u8]> {
        let starts = iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.bytes[start..end])
    }

    /// The value for the `Content-Type` header.
    pub fn content_type(&self) -> &'static str {
        self.content_type
    }

    /// The HTTP status: 200, or for a body that is an error, the dialect's status for its class.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// What was left out, changed or made up.
    pub fn reports(&self) -> &[Report] {
        &self.reports
    }

    pub(crate) fn body(json: String, status: u16) -> Self {
        let (ends, reports) = (vec![json.len()], Vec::new());
        Self { bytes: json.into_bytes(), ends, content_type: "application/json", status, reports }
    }

    pub(crate) fn with_reports(self, reports: super::report::Reports) -> Self {
        Self { reports: reports.list, ..self }
    }
}
