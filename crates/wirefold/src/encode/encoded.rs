use std::iter;

use super::Report;

/// A response body that an [`Encoder`](crate::Encoder) wrote, and the ways in which it differs from
/// the result that it was made from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Encoded {
    pub(super) bytes: Vec<u8>,
    /// Where each frame ends.
    pub(super) ends: Vec<usize>,
    pub(super) content_type: &'static str,
    pub(super) status: u16,
    pub(super) headers: Vec<(&'static str, String)>,
    pub(super) reports: Vec<Report>,
}

impl Encoded {
    /// All of the body.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Takes out all of the body.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The body one event, line or message at a time, for a server that wants to pause between
    /// them. A body that is not a stream is one frame.
    pub fn frames(&self) -> impl Iterator<Item = &[u8]> {
        let starts = iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.bytes[start..end])
    }

    /// The value for the `Content-Type` header.
    pub fn content_type(&self) -> &'static str {
        self.content_type
    }

    /// The HTTP status to send. It is 200, except for an error that is not written as a stream:
    /// that has the status which this dialect's provider uses for its
    /// [`ErrorClass`](crate::ErrorClass).
    pub fn status(&self) -> u16 {
        self.status
    }

    /// The headers to send beside the content type. An error has those by which a client's SDK decides
    /// whether and when to retry.
    pub fn headers(&self) -> &[(&'static str, String)] {
        &self.headers
    }

    /// What was left out, changed or made up.
    pub fn reports(&self) -> &[Report] {
        &self.reports
    }

    pub(crate) fn body(json: String, status: u16, headers: Vec<(&'static str, String)>) -> Self {
        let (ends, reports) = (vec![json.len()], Vec::new());
        Self {
            bytes: json.into_bytes(),
            ends,
            content_type: "application/json",
            status,
            headers,
            reports,
        }
    }

    pub(crate) fn with_reports(self, reports: super::report::Reports) -> Self {
        Self { reports: reports.list, ..self }
    }
}
