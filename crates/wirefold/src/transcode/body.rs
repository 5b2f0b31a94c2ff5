//! Transcodes an HTTP body.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::{Buf, Bytes};
use futures_core::Stream;
use http::Response;
use http::header::{self, HeaderValue};
use http_body::{Body, Frame};

use super::{Transcoded, Transcoder};
use crate::tap::{BodyEnd, Inflater, named};
use crate::{Encoder, Truncation, TruncationKind};

type Ticker = Box<dyn FnMut(&mut Context<'_>) -> Poll<()> + Send>;

pin_project_lite::pin_project! {
    /// A body or a stream that passes through a [`Transcoder`].
    ///
    /// It never fails: if the inner one does, the output ends with an error event in the target dialect.
    #[must_use]
    pub struct Transcoding<T> {
        #[pin]
        inner: T,
        state: State,
    }
}

struct State {
    /// Until the body is over.
    transcoder: Option<Box<Transcoder>>,
    inflater: Inflater,
    /// The source is a failure's, so the output is an error body and not a stream.
    is_refusal: bool,
    ticker: Option<Ticker>,
    has_sent_since_tick: bool,
    on_end: Option<Box<dyn FnOnce(Transcoded) + Send>>,
}

impl Transcoder {
    /// Transcodes the body of a response, and sets the headers to match.
    ///
    /// A status of 400 or above is kept, and the body becomes the target dialect's JSON error.
    pub fn response<B: Body>(self, response: Response<B>) -> Response<Transcoding<B>> {
        let (mut head, body) = response.into_parts();
        let is_refusal = head.status.as_u16() >= 400;
        let content_type = if is_refusal { "application/json" } else { self.content_type() };
        let mut body = self.with_status(head.status.as_u16()).body(body);
        (body.state.inflater, body.state.is_refusal) =
            (Inflater::new(named(&head.headers)), is_refusal);
        for stale in [
            header::CONTENT_LENGTH,
            header::CONTENT_ENCODING,
            header::TRANSFER_ENCODING,
            header::ETAG,
        ] {
            head.headers.remove(stale);
        }
        head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
        head.headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        // Otherwise nginx holds the events back.
        head.headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
        Response::from_parts(head, body)
    }

    /// Transcodes a body.
    pub fn body<B: Body>(self, body: B) -> Transcoding<B> {
        Transcoding::new(body, self)
    }

    /// Transcodes a stream of chunks.
    pub fn stream<S: Stream<Item = Result<D, E>>, D: AsRef<[u8]>, E>(
        self,
        stream: S,
    ) -> Transcoding<S> {
        Transcoding::new(stream, self)
    }
}

impl<T> Transcoding<T> {
    /// Writes a keep-alive at each tick of a timer, unless there was output since the last one.
    ///
    /// With tokio, `poll_tick` is `move |cx| interval.poll_tick(cx).map(drop)`.
    pub fn with_keep_alive(
        mut self,
        poll_tick: impl FnMut(&mut Context<'_>) -> Poll<()> + Send + 'static,
    ) -> Self {
        self.state.ticker = Some(Box::new(poll_tick));
        self
    }

    /// Calls back exactly once: when the inner body ends or fails, or this one is dropped.
    pub fn on_end(mut self, on_end: impl FnOnce(Transcoded) + Send + 'static) -> Self {
        self.state.on_end = Some(Box::new(on_end));
        self
    }

    fn new(inner: T, transcoder: Transcoder) -> Self {
        let state = State {
            transcoder: Some(Box::new(transcoder)),
            inflater: Inflater::default(),
            is_refusal: false,
            ticker: None,
            has_sent_since_tick: true,
            on_end: None,
        };
        Self { inner, state }
    }
}

/// What one poll of the inner body brought.
enum Step {
    Fed,
    Ended,
    Failed,
}

impl State {
    fn poll(
        &mut self,
        cx: &mut Context<'_>,
        mut poll_inner: impl FnMut(&mut Context<'_>, &mut dyn FnMut(&[u8])) -> Poll<Step>,
    ) -> Poll<Option<Bytes>> {
        let mut out = Vec::new();
        while let Some(transcoder) = self.transcoder.as_mut().filter(|_| out.is_empty()) {
            let step = poll_inner(cx, &mut |chunk| {
                self.inflater.push(chunk, &mut |plain| {
                    transcoder.push(plain, &mut out);
                    !transcoder.has_stopped()
                });
            });
            let has_stopped = transcoder.has_stopped() || self.inflater.has_failed();
            // A source may send only comments or what has to wait, so a tick counts even then.
            while self.ticker.as_mut().is_some_and(|tick| out.is_empty() && tick(cx).is_ready()) {
                if !std::mem::take(&mut self.has_sent_since_tick) {
                    transcoder.keep_alive(&mut out);
                    cx.waker().wake_by_ref();
                    break;
                }
            }
            if self.is_refusal {
                out.clear();
            }
            match step {
                Poll::Ready(Step::Fed) if !has_stopped => {
                    self.has_sent_since_tick |= !out.is_empty()
                }
                Poll::Ready(step) => self.finish(
                    if matches!(step, Step::Failed) { BodyEnd::Failed } else { BodyEnd::Ended },
                    &mut out,
                ),
                Poll::Pending if out.is_empty() => return Poll::Pending,
                Poll::Pending => {}
            }
        }
        Poll::Ready((!out.is_empty()).then(|| out.into()))
    }

    fn finish(&mut self, end: BodyEnd, out: &mut Vec<u8>) {
        let Some(mut transcoder) = self.transcoder.take() else { return };
        let damage = self.inflater.finish(&mut |plain| {
            transcoder.push(plain, out);
            !transcoder.has_stopped()
        });
        // If the reading stopped early, the events tell what is missing. The coding's trailer holds none.
        let damage = damage.filter(|it| end == BodyEnd::Ended || it.kind != TruncationKind::Cut);
        let Transcoder { collapser, mut relay } = *transcoder;
        let target = relay.encoder.target();
        let mut result = relay.writing_to(out, |relay| collapser.finish_to(Some(relay)));
        // After the source's last event, a connection that breaks has lost nothing.
        let is_cut = end == BodyEnd::Failed && result.integrity.end_marker_missing;
        let cut = is_cut.then(|| Truncation::new(TruncationKind::Cut, "the connection failed", 0));
        result.integrity.truncation = damage.or(result.integrity.truncation.take()).or(cut);
        let mut reports = relay.finish(&result, out);
        if self.is_refusal {
            let body = Encoder::new(target).encode_native(&result);
            (reports, *out) = (body.reports().to_vec(), body.into_bytes());
        }
        if let Some(on_end) = self.on_end.take() {
            on_end(Transcoded { result, reports });
        }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        if self.on_end.is_some() {
            self.finish(BodyEnd::Dropped, &mut Vec::new());
        }
    }
}

impl<B: Body> Body for Transcoding<B> {
    type Data = Bytes;
    type Error = std::convert::Infallible;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let mut this = self.project();
        let next = this.state.poll(cx, |cx, feed| {
            this.inner.as_mut().poll_frame(cx).map(|next| {
                match next.map(|it| it.map(Frame::into_data)) {
                    Some(Ok(Ok(mut data))) => {
                        while data.has_remaining() {
                            feed(data.chunk());
                            data.advance(data.chunk().len());
                        }
                        Step::Fed
                    }
                    Some(Ok(Err(_))) | None => Step::Ended,
                    Some(Err(_)) => Step::Failed,
                }
            })
        });
        next.map(|bytes| bytes.map(Frame::data).map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        self.state.transcoder.is_none()
    }
}

impl<S: Stream<Item = Result<D, E>>, D: AsRef<[u8]>, E> Stream for Transcoding<S> {
    type Item = Result<Bytes, std::convert::Infallible>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let mut this = self.project();
        let next = this.state.poll(cx, |cx, feed| {
            this.inner.as_mut().poll_next(cx).map(|next| match next {
                Some(Ok(chunk)) => {
                    feed(chunk.as_ref());
                    Step::Fed
                }
                Some(Err(_)) => Step::Failed,
                None => Step::Ended,
            })
        });
        next.map(|bytes| bytes.map(Ok))
    }
}

impl<T> fmt::Debug for Transcoding<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transcoding").finish_non_exhaustive()
    }
}
