use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, HeaderName};
use http::{HeaderMap, StatusCode};

use crate::frames::FrameIndex;
use crate::framing::Framing;
use crate::masking::{self, FramedBody};
use crate::request::Masking;
use crate::secrets::{Finder, placeholder};
use crate::{Ending, Error, ErrorKind, Request, Summary, Tape, credentials, format, headers};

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
    kept_headers: Vec<HeaderName>,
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
            request: request.with_digests(&[]).masked(),
            rank: 0,
            status,
            headers: headers.clone(),
            headers_at: whole_millis(at),
            unanswered: false,
            body: Bytes::new(),
            index: FrameIndex::default(),
            frames: Default::default(),
            ending: Ending::Normal,
            ended_at: whole_millis(at),
            masked: false,
            summary: None,
            stored_result: None,
        };
        let (body, arrivals, kept_headers) = Default::default();
        Self { tape, body, arrivals, limit: DEFAULT_LIMIT, over_limit: false, kept_headers }
    }

    /// Starts the tape of a request whose client left at the time `at`, before any status came.
    pub fn unanswered(request: Request, at: Duration) -> Self {
        let status = StatusCode::from_u16(499).expect("it has three digits");
        let mut recorder = Self::new(request, status, &HeaderMap::new(), at);
        recorder.tape.unanswered = true;
        recorder
    }

    /// Keeps these response headers, beside those that clients are known to need.
    pub fn with_headers_kept(mut self, names: &[HeaderName]) -> Self {
        self.kept_headers = names.to_vec();
        self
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

    /// Ends the body at the time `at`, splits it into frames and makes the tape. It fails if
    /// the [limit](Self::with_limit) was exceeded, or if a credential cannot be masked.
    ///
    /// [`Ending::Left`] becomes [`Ending::Normal`] if the stream's last event, such as `[DONE]`,
    /// had come, since some clients hang up when they see it.
    pub fn finish(self, ending: Ending, at: Duration) -> Result<Tape, Error> {
        let Self { mut tape, mut body, arrivals, limit, over_limit, kept_headers } = self;
        let most_frames = limit.saturating_sub(body.len()) / OVERHEAD;
        let time_of = |end| format::millis(arrivals[arrivals.partition_point(|at| at.0 < end)].1);
        let framing = Framing::of(&tape.headers, &body);
        for end in framing.ends(&body).take(most_frames.saturating_add(1)) {
            tape.index.push(end, time_of(end));
        }
        let whole_frames = tape.index.count();
        if tape.index.end() < body.len() {
            tape.index.push(body.len(), time_of(body.len()));
        }
        if over_limit || tape.index.count() > most_frames {
            let message = format!("the response is over the limit of {limit} bytes");
            return Err(Error::new(ErrorKind::TooLarge, limit, message));
        }

        let summary = mask(&mut tape, &mut body, (framing, whole_frames), &kept_headers)?;
        let last = &body[tape.index.ranges().last().unwrap_or_default()];
        let is_over = ending == Ending::Left && summary.has_end_marker(last);
        tape.ending = if is_over { Ending::Normal } else { ending };
        tape.ended_at = tape.ended_at.max(whole_millis(at));
        (tape.body, tape.summary) = (body.into(), Some(summary));
        Ok(tape)
    }
}

/// Takes the credentials out of the response, and gives the summary of what is left.
fn mask(
    tape: &mut Tape,
    body: &mut [u8],
    (framing, whole_frames): (Framing, usize),
    kept_headers: &[HeaderName],
) -> Result<Summary, Error> {
    let mut secrets = std::mem::take(&mut tape.request.secrets);
    let mut summary = Summary::of(tape.status, &tape.headers, body, &tape.index);
    let mut framed = FramedBody { bytes: body, framing, frames: &tape.index };
    let has_issued = summary.result.dialect.is_none() && framed.mask_issued(&mut secrets);
    let finder = Finder::new(&secrets);
    let is_error = tape.status.as_u16() >= 400 || summary.result.error.is_some();
    let in_error = is_error.then(|| Finder::with_words(&secrets));
    let has_changed = framed.mask_known(in_error.as_ref().unwrap_or(&finder)) | has_issued;

    let is_compressed = tape.headers.get(CONTENT_ENCODING).is_some_and(|name| name != "identity");
    (tape.headers, tape.masked) =
        headers::keep(&tape.headers, kept_headers, in_error.as_ref().unwrap_or(&finder));
    if let Some(url) = &mut tape.upstream_url {
        *url = placeholder::put_in(url, &finder).unwrap_or_else(|| url.clone());
    }
    if has_changed {
        tape.masked = true;
        tape.index.ranges().take(whole_frames).for_each(|frame| framing.reseal(&mut body[frame]));
    }
    if tape.masked {
        drop(summary);
        summary = Summary::of(tape.status, &tape.headers, body, &tape.index);
    }

    let why = if tape.request.masking == Masking::Failed {
        "a credential stands in the request where it cannot be masked"
    } else if is_compressed && !body.is_empty() && !finder.is_idle() {
        "the response's compression is unknown, so no credential in it could be masked"
    } else if masking::reveals(&summary.result, &finder) {
        "the response spells out a credential in a way that cannot be masked"
    } else {
        return Ok(summary);
    };
    Err(Error::new(ErrorKind::Unmaskable, 0, why))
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
