//! Collapses an HTTP body as it passes through.

mod tapped;
mod watch;

use futures_core::Stream;
use http::{HeaderMap, Response};
use http_body::Body;
use web_time::Instant;

pub use self::tapped::Tapped;
pub use self::watch::{Observation, Watch};
use crate::Builder;
use crate::body::ResponseHead;

/// Watches an HTTP response as it passes through a proxy or a client, without changing it. It
/// collapses the body on the way, and calls back with an [`Observation`] exactly once: when the
/// body ends, fails or is dropped.
///
/// Data, trailers, errors and size hints are passed on unchanged and without delay. No async
/// runtime is needed. The callback runs while the body is being polled or dropped, so it should not
/// block.
///
/// ```
/// use wirefold::{BodyEnd, Tap};
///
/// let tap = Tap::new(); // before the request is sent, since this starts the clock
/// let upstream = http::Response::new(String::from("data: {\"choices\":[]}\n\n"));
/// let (log, logged) = std::sync::mpsc::channel();
/// let response = tap.response(upstream, move |seen| log.send(seen).unwrap());
///
/// drop(response); // the client leaves
/// assert_eq!(logged.recv().unwrap().end, BodyEnd::Dropped);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Tap {
    builder: Builder,
    start: Instant,
    head: ResponseHead,
}

impl Default for Tap {
    fn default() -> Self {
        Self::new()
    }
}

impl Tap {
    /// A tap that detects the dialect and keeps all content. Its times are measured from now.
    pub fn new() -> Self {
        Self { builder: Builder::default(), start: Instant::now(), head: ResponseHead::default() }
    }

    /// Takes the dialect, the limits and the other options from `builder`.
    pub fn with_builder(self, builder: Builder) -> Self {
        Self { builder, ..self }
    }

    /// Measures times from `start`, such as when the request was sent. This is the standard
    /// `Instant`, except in a browser's WebAssembly, where it is that of the `web-time` crate.
    pub fn with_start(self, start: Instant) -> Self {
        Self { start, ..self }
    }

    /// Takes `Content-Encoding`, `Content-Length` and `Retry-After` from the response's headers.
    ///
    /// Without the headers, gzip, zlib and zstd are still recognised by their first bytes, but
    /// Brotli is not.
    pub fn with_headers(mut self, headers: &HeaderMap) -> Self {
        self.head.set_headers(headers);
        self
    }

    /// Sets the response's HTTP status. With 400 or above, the result is an error whatever the body
    /// holds.
    pub fn with_status(mut self, status: u16) -> Self {
        self.head.set_status(status);
        self
    }

    /// Starts on a response with this head, whose chunks you hand over yourself.
    pub fn watch<N: AsRef<[u8]>, V: AsRef<[u8]>>(
        mut self,
        status: u16,
        headers: impl IntoIterator<Item = (N, V)>,
    ) -> Watch {
        self.head.set_headers(headers);
        self.with_status(status).start()
    }

    /// Wraps the body of `response`, and takes the status and headers from it. `on_end` gets the
    /// observation.
    pub fn response<B, F>(self, response: Response<B>, on_end: F) -> Response<Tapped<B, F>>
    where
        B: Body<Data: AsRef<[u8]>>,
        F: FnOnce(Observation),
    {
        let tap = self.with_status(response.status().as_u16()).with_headers(response.headers());
        response.map(|body| tap.body(body, on_end))
    }

    /// Wraps a body alone. Give its status and headers first, with
    /// [`with_status`](Self::with_status) and [`with_headers`](Self::with_headers).
    pub fn body<B, F>(mut self, body: B, on_end: F) -> Tapped<B, F>
    where
        B: Body<Data: AsRef<[u8]>>,
        F: FnOnce(Observation),
    {
        let len = if body.is_end_stream() { Some(0) } else { body.size_hint().exact() };
        self.head.len = len.or(self.head.len);
        Tapped::new(body, self.start(), on_end)
    }

    /// Like [`body`](Self::body), for a `Stream` of chunks such as reqwest's `bytes_stream()`.
    pub fn stream<S, D, E, F>(self, stream: S, on_end: F) -> Tapped<S, F>
    where
        S: Stream<Item = Result<D, E>>,
        D: AsRef<[u8]>,
        F: FnOnce(Observation),
    {
        Tapped::new(stream, self.start(), on_end)
    }

    fn start(self) -> Watch {
        Watch::new(self.builder.build(), self.head, self.start)
    }
}
