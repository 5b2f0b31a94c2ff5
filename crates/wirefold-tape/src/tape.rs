use std::io;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use serde_json::value::RawValue;

use crate::{Error, Request, format};

/// One recorded request and its response.
///
/// Times are measured from when the request was sent, in steps of a millisecond, and never go
/// backwards.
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

/// One piece of a recorded body: a server-sent event, a line of NDJSON, an element of a JSON array
/// or an AWS EventStream message. Bytes at the end that are none of these make one last frame.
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
    /// The server's connection broke before the body was complete.
    Cut,
    /// The client hung up before the body was complete.
    Left,
}

impl Tape {
    /// Whether a file that starts with these bytes is a tape. Its first 256 bytes are enough to
    /// tell.
    pub fn is_start(start: &[u8]) -> bool {
        format::is_start(start)
    }

    /// Reads a tape. Unknown keys are ignored, and a later version is refused.
    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        format::read(json)
    }

    /// The contents of the tape's file: JSON, with one frame on each line.
    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        self.write_json(&mut json).expect("every map in a tape has string keys");
        String::from_utf8(json).expect("serde_json writes UTF-8")
    }

    /// Writes the same as [`to_json`](Self::to_json) without building it in memory. It makes many
    /// small writes, so `out` should be buffered.
    pub fn write_json(&self, out: impl io::Write) -> io::Result<()> {
        format::write(self, out)
    }

    /// Whether it was converted from another tool's recording.
    pub fn is_imported(&self) -> bool {
        self.imported
    }

    /// The name of the server that answered, if
    /// [`Recorder::with_upstream`](crate::Recorder::with_upstream) gave it one.
    pub fn upstream_name(&self) -> Option<&str> {
        self.upstream_name.as_deref()
    }

    /// The request.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// How many equal requests came before this one while it was recorded. When a program sends the
    /// same request several times, this puts the answers in order.
    pub fn rank(&self) -> u64 {
        self.rank
    }

    /// The response's status.
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// The response's headers that clients act on, such as `Content-Type` and `Retry-After`.
    /// Others, such as cookies, are not recorded.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// When the status and headers arrived.
    pub fn headers_at(&self) -> Duration {
        self.headers_at
    }

    /// The response's body, one frame at a time.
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
