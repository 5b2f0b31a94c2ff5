//! Transcodes one HTTP response, with no I/O.

use super::transcoded::Transcoded;
use super::transcoder::Transcoder;
use crate::Encoder;
use crate::body::BodyEnd;

/// A [`Transcoder`] on a response whose status is kept. Under a status of 400 or above, the output is
/// the target's error as one JSON body.
#[derive(Debug)]
pub struct Reply {
    transcoder: Transcoder,
    is_refusal: bool,
    has_sent_since_tick: bool,
}

impl Reply {
    /// The source's headers that do not hold for the output, beside those that are set anew.
    pub const STALE_HEADERS: [&str; 4] =
        ["content-length", "content-encoding", "transfer-encoding", "etag"];

    /// Starts on a body whose head, if it has one, the transcoder has been given.
    pub fn new(transcoder: Transcoder, status: u16) -> Self {
        Self { transcoder, is_refusal: status >= 400, has_sent_since_tick: true }
    }

    /// The headers that the output needs.
    pub fn headers(&self) -> [(&'static str, &'static str); 3] {
        let kind =
            if self.is_refusal { "application/json" } else { self.transcoder.content_type() };
        // Without the last, nginx holds the events back.
        [("content-type", kind), ("cache-control", "no-cache"), ("x-accel-buffering", "no")]
    }

    /// Whether no more of the source can be read.
    pub fn has_stopped(&self) -> bool {
        self.transcoder.has_stopped()
    }

    /// Takes the next chunk, as it was received.
    pub fn push(&mut self, chunk: &[u8], out: &mut Vec<u8>) {
        let len = out.len();
        self.transcoder.push(chunk, out);
        out.truncate(if self.is_refusal { len } else { usize::MAX });
        self.has_sent_since_tick |= out.len() > len;
    }

    /// Writes a keep-alive, unless there was output since the last tick. Tells whether one was due.
    pub fn tick(&mut self, out: &mut Vec<u8>) -> bool {
        let is_due = !std::mem::take(&mut self.has_sent_since_tick);
        if is_due && !self.is_refusal {
            self.transcoder.keep_alive(out);
        }
        is_due
    }

    /// Ends the source, and appends the rest of the output.
    pub fn finish(self, end: BodyEnd, out: &mut Vec<u8>) -> Transcoded {
        if !self.is_refusal {
            return self.transcoder.finish_as(end, out);
        }
        let encoder = Encoder::new(self.transcoder.target());
        let done = self.transcoder.finish_as(end, &mut Vec::new());
        let body = encoder.encode_native(&done.result);
        out.extend_from_slice(body.bytes());
        Transcoded { reports: body.reports().to_vec(), last_write: 0, ..done }
    }
}
