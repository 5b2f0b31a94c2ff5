use std::io;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use serde_json::value::RawValue;

use crate::{Error, Request, format};

/// One recorded exchange.
///
/// Times are whole milliseconds since the request was sent, and never go backwards.
#[derive(Clone, Debug)]
pub struct Tape {
    pub(crate) upstream_name: Option<String>,
    pub(crate) upstream_url: Option<String>,
    pub(crate) imported: bool,
    pub(crate) request: Request,
    pub(crate) rank: u64,
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) headers_at: Duration,
    pub(crate) frames: Vec<Frame>,
    pub(crate) ending: Ending,
    pub(crate) ended_at: Duration,
    pub(crate) masked: bool,
    /// For people only: nothing is ever read from it.
    pub(crate) result: Option<Box<RawValue>>,
}

/// An SSE block, NDJSON line, array element or EventStream message, or the rest of a body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// When its last byte arrived.
    pub at: Duration,
    /// Its bytes, with any blank lines or separators that came before it.
    pub bytes: Bytes,
}

/// How a response's body ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// All of it arrived.
    Normal,
    /// The upstream broke off.
    Cut,
    /// The client left first.
    Left,
}

impl Tape {
    /// Whether a file that starts with these bytes is a tape. The first 256 are enough.
    pub fn is_start(start: &[u8]) -> bool {
        format::is_start(start)
    }

    /// Reads a tape. Unknown keys are ignored, and a later version is refused.
    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        format::read(json)
    }

    /// The tape as a file, with one frame on each line.
    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        self.write_json(&mut json).expect("every map in a tape has string keys");
        String::from_utf8(json).expect("serde_json writes UTF-8")
    }

    /// Writes what [`to_json`](Self::to_json) gives, in many small pieces and with no copy of it.
    pub fn write_json(&self, out: impl io::Write) -> io::Result<()> {
        format::write(self, out)
    }

    /// Whether it was converted from another tool's recording.
    pub fn is_imported(&self) -> bool {
        self.imported
    }

    /// The name of the upstream that answered, if it had one.
    pub fn upstream_name(&self) -> Option<&str> {
        self.upstream_name.as_deref()
    }

    /// What was asked.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// How many equal requests came before this one in its run.
    pub fn rank(&self) -> u64 {
        self.rank
    }

    /// The response's status.
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// The response's headers, as far as they are kept.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// When the status and headers arrived.
    pub fn headers_at(&self) -> Duration {
        self.headers_at
    }

    /// The response's body.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// How the body ended.
    pub fn ending(&self) -> Ending {
        self.ending
    }

    /// When the body ended.
    pub fn ended_at(&self) -> Duration {
        self.ended_at
    }

    /// Whether the response repeated a credential of the request, now overwritten with `*`.
    pub fn masked(&self) -> bool {
        self.masked
    }
}
