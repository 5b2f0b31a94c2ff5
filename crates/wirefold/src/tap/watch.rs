//! Follows one body, with no I/O.

use std::fmt;
use std::time::Duration;

use stream_collapse::Delta;
use web_time::Instant;

use crate::body::{BodyEnd, BodyReader, ResponseHead};
use crate::sink::Sink;
use crate::{Collapsed, Collapser};

/// What a [`Tap`](crate::Tap) saw of one body.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Observation {
    /// The collapsed body. If the body is compressed and cannot be decompressed, the result is
    /// truncated and says why.
    pub result: Collapsed,
    /// How the HTTP body ended. A body can end normally and still hold a failed or truncated
    /// response, so check `result` too.
    pub end: BodyEnd,
    /// From the tap's start to the chunk with the first text, reasoning, audio or tool call.
    pub time_to_first_token: Option<Duration>,
    /// From the tap's start to the body's end.
    pub total_time: Duration,
    /// The content encoding, such as `gzip`, if the body was compressed. Such a body is read only
    /// with the feature `decompress`.
    pub compression: Option<String>,
    /// The HTTP status, if the tap was given one.
    pub status: Option<u16>,
    /// How many bytes of body passed through, counted before any decompression.
    pub len: u64,
}

/// A [`Tap`](crate::Tap) on a body whose chunks you hand over yourself.
#[must_use]
pub struct Watch {
    reader: BodyReader,
    listener: Listener,
    head: ResponseHead,
    start: Instant,
    len: u64,
}

pub(super) type OnDelta = Box<dyn FnMut(Delta<'_>) + Send + Sync>;

struct Listener {
    on_delta: Option<OnDelta>,
    first_token: Option<Instant>,
    /// When the latest chunk came, for as long as there has been no token.
    arrival: Instant,
}

impl Watch {
    /// Takes the next chunk, as it was received.
    pub fn push(&mut self, chunk: &[u8]) {
        self.len += chunk.len() as u64;
        let listener = &mut self.listener;
        if listener.first_token.is_none() {
            listener.arrival = Instant::now();
        }
        let is_listening = listener.first_token.is_none() || listener.on_delta.is_some();
        let hear: &mut dyn Sink = &mut |delta: Delta<'_>| listener.hear(delta);
        self.reader.push(chunk, is_listening.then_some(hear));
    }

    /// Ends the body, and gives what was seen. One that is dropped after the length that its headers
    /// promised counts as ended, since a server reads no further.
    pub fn finish(self, end: BodyEnd) -> Observation {
        let Self { reader, mut listener, head, start, len } = self;
        let end =
            if end == BodyEnd::Dropped && head.len == Some(len) { BodyEnd::Ended } else { end };
        let (total_time, compression) = (start.elapsed(), reader.coding().map(str::to_owned));
        let result = reader.finish(end, &mut |delta: Delta<'_>| listener.hear(delta));
        let time_to_first_token =
            listener.first_token.map(|at| at.saturating_duration_since(start));
        let status = head.status;
        Observation { result, end, time_to_first_token, total_time, compression, status, len }
    }

    pub(super) fn new(collapser: Collapser, head: ResponseHead, start: Instant) -> Self {
        let listener = Listener { on_delta: None, first_token: None, arrival: start };
        Self { reader: BodyReader::new(collapser, &head), listener, head, start, len: 0 }
    }

    pub(super) fn listen(&mut self, on_delta: OnDelta) {
        self.listener.on_delta = Some(on_delta);
    }
}

impl Listener {
    fn hear(&mut self, delta: Delta<'_>) {
        if delta.is_token() {
            self.first_token.get_or_insert(self.arrival);
        }
        self.on_delta.iter_mut().for_each(|on_delta| on_delta(delta));
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watch").finish_non_exhaustive()
    }
}
