use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};

use crate::framing::Framing;
use crate::{
    Ending, Error, ErrorKind, Frame, Request, Tape, collapse, credentials, format, headers,
};

/// Far above any answer, and small enough to hold while the tape is made.
const DEFAULT_LIMIT: usize = 512 << 20;

/// What a frame or an arrival time counts towards the limit, beside its bytes.
const OVERHEAD: usize = 64;

/// Makes a [`Tape`] from a response as it arrives.
///
/// Every time is measured from the moment the request was sent.
pub struct Recorder {
    /// Everything but the body.
    tape: Tape,
    body: Vec<u8>,
    /// How long the body had grown by each millisecond in which it grew.
    arrivals: Vec<(usize, Duration)>,
    limit: usize,
    over_limit: bool,
}

impl Recorder {
    /// Starts recording the response to `request`, whose status and headers arrived at the time
    /// `at`.
    ///
    /// If you decompress the body, remove `Content-Encoding` and `Content-Length` first.
    pub fn new(request: Request, status: StatusCode, headers: &HeaderMap, at: Duration) -> Self {
        let tape = Tape {
            upstream_name: None,
            upstream_url: None,
            imported: false,
            request: request.with_digests(&[]),
            rank: 0,
            status,
            headers: headers.clone(),
            headers_at: whole_millis(at),
            frames: Vec::new(),
            ending: Ending::Normal,
            ended_at: whole_millis(at),
            masked: false,
            result: None,
        };
        Self { tape, body: vec![], arrivals: vec![], limit: DEFAULT_LIMIT, over_limit: false }
    }

    /// Records which server answered: a name for it, such as `openai`, and its base URL.
    /// Credentials are removed from the URL.
    pub fn with_upstream(mut self, name: Option<&str>, url: &str) -> Self {
        self.tape.upstream_name = name.map(str::to_owned);
        self.tape.upstream_url = Some(credentials::clean_url(url, &mut self.tape.request.secrets));
        self
    }

    /// Sets the tape's [rank](Tape::rank). The default is 0.
    pub fn with_rank(mut self, rank: u64) -> Self {
        self.tape.rank = rank;
        self
    }

    /// Sets whether the exchange was converted from another tool's recording, such as a HAR file.
    pub fn with_imported(mut self, is_imported: bool) -> Self {
        self.tape.imported = is_imported;
        self
    }

    /// Sets the largest response to record, in bytes. Each frame counts as its length plus 64. The
    /// default is 512 MiB.
    pub fn with_limit(mut self, limit: usize) -> Self {
        self.limit = limit;
        self
    }

    /// Adds a chunk of the body that arrived at the time `at`. It is only copied, so recording
    /// hardly slows the traffic.
    pub fn push(&mut self, chunk: &[u8], at: Duration) {
        if chunk.is_empty() || self.over_limit {
            return;
        }
        if self.body.len() + chunk.len() > self.limit || self.arrivals.len() > self.limit / 16 {
            (self.body, self.arrivals, self.over_limit) = (Vec::new(), Vec::new(), true);
            return;
        }
        self.body.extend_from_slice(chunk);
        self.tape.ended_at = self.tape.ended_at.max(whole_millis(at));
        self.arrivals.pop_if(|(_, at)| *at == self.tape.ended_at);
        self.arrivals.push((self.body.len(), self.tape.ended_at));
    }

    /// Ends the body at the time `at`, splits it into frames and makes the tape. It fails only if
    /// the [limit](Self::with_limit) was exceeded.
    ///
    /// [`Ending::Left`] becomes [`Ending::Normal`] if the stream's last event, such as `[DONE]`,
    /// had come, since some clients hang up when they see it.
    pub fn finish(self, ending: Ending, at: Duration) -> Result<Tape, Error> {
        let Self { mut tape, mut body, arrivals, limit, over_limit } = self;
        let most_frames = limit.saturating_sub(body.len()) / OVERHEAD;
        let framing = Framing::of(&tape.headers, &body);
        let mut ends = framing.ends(&body, most_frames.saturating_add(1));
        let whole_frames = ends.len();
        ends.extend((ends.last().unwrap_or(&0) < &body.len()).then_some(body.len()));
        if over_limit || ends.len() > most_frames {
            let message = format!("the response is over the limit of {limit} bytes");
            return Err(Error::new(ErrorKind::TooLarge, limit, message));
        }

        let secrets = std::mem::take(&mut tape.request.secrets);
        (tape.headers, tape.masked) = headers::keep(&tape.headers, &secrets);
        if secrets.mask(&mut body) {
            tape.masked = true;
            framing.reseal(&mut body, &ends[..whole_frames]);
        }

        let mut rest = Bytes::from(body);
        let mut start = 0;
        for end in ends {
            let (_, at) = arrivals[arrivals.partition_point(|&(length, _)| length < end)];
            tape.frames.push(Frame { at, bytes: rest.split_to(end - start) });
            start = end;
        }
        let result = tape.collapse();
        let is_over = ending == Ending::Left && tape.has_end_marker(&result);
        tape.ending = if is_over { Ending::Normal } else { ending };
        tape.result = collapse::for_people(&result, &secrets);
        tape.ended_at = tape.ended_at.max(whole_millis(at));
        Ok(tape)
    }
}

/// Leaves out the response, from which no credential has been removed yet.
impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder")
            .field("request", &self.tape.request)
            .field("bytes", &self.body.len())
            .finish_non_exhaustive()
    }
}

fn whole_millis(time: Duration) -> Duration {
    Duration::from_millis(format::millis(time))
}
