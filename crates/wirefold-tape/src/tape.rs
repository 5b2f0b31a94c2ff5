use std::borrow::Cow;
use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use serde_json::value::RawValue;
use wirefold::{Collapsed, Collapser};

use crate::frames::FrameIndex;
use crate::{Error, Request, Summary, format};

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
    pub(crate) unanswered: bool,
    pub(crate) body: Bytes,
    pub(crate) index: FrameIndex,
    /// Listed only if someone asks.
    pub(crate) frames: OnceLock<Vec<Frame>>,
    pub(crate) ending: Ending,
    pub(crate) ended_at: Duration,
    pub(crate) masked: bool,
    /// Kept from the recording, so that the frames are read only once.
    pub(crate) summary: Option<Summary>,
    /// The result in the file that it came from, which is for people only.
    pub(crate) stored_result: Option<Box<RawValue>>,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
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

    /// The base URL of the server that answered, without credentials.
    pub fn upstream_url(&self) -> Option<&str> {
        self.upstream_url.as_deref()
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
        self.frames.get_or_init(|| self.each_frame().collect())
    }

    /// The same as [`frames`](Self::frames), without the memory for a list.
    pub fn each_frame(&self) -> impl Iterator<Item = Frame> + Send {
        self.index.iter().map(|(range, at)| Frame { at, bytes: self.body.slice(range) })
    }

    /// The frames, joined.
    pub fn body(&self) -> &Bytes {
        &self.body
    }

    /// Collapses the recorded response into its message. The result has no dialect if the body is
    /// not an LLM's answer.
    pub fn collapse(&self) -> Collapsed {
        let mut collapser = Collapser::detect().with_head(self.status.as_u16(), &self.headers);
        self.index.ranges().for_each(|frame| collapser.push(&self.body[frame]));
        collapser.finish()
    }

    /// The result and its timing, within the memory that a server can spare.
    pub fn summary(&self) -> Cow<'_, Summary> {
        let read = || Cow::Owned(Summary::of(self.status, &self.headers, &self.body, &self.index));
        self.summary.as_ref().map_or_else(read, Cow::Borrowed)
    }

    /// The time to first token. See [`Summary::first_token_at`].
    pub fn first_token_at(&self) -> Option<Duration> {
        self.summary().first_token_at
    }

    /// Whether the client left before any status came. The tape then has the status 499, which no
    /// server sent.
    pub fn is_unanswered(&self) -> bool {
        self.unanswered
    }

    /// How the body ended.
    pub fn ending(&self) -> Ending {
        self.ending
    }

    /// When the body ended.
    pub fn ended_at(&self) -> Duration {
        self.ended_at
    }

    /// Whether the response held a credential, now overwritten with `*`.
    pub fn masked(&self) -> bool {
        self.masked
    }
}
