//! Transcodes an HTTP body.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::{Buf, Bytes};
use futures_core::Stream;
use http::Response;
use http::header::HeaderValue;
use http_body::{Body, Frame};

use super::reply::Reply;
use super::transcoded::Transcoded;
use super::transcoder::Transcoder;
use crate::body::BodyEnd;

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
    reply: Option<Box<Reply>>,
    /// What follows the rest of the output, as a write of its own.
    last_write: Vec<u8>,
    ticker: Option<Ticker>,
    on_end: Option<Box<dyn FnOnce(Transcoded) + Send>>,
}

impl Transcoder {
    /// Transcodes the body of a response, and sets the headers to match.
    ///
    /// A status of 400 or above is kept, and the body becomes the target dialect's JSON error.
    pub fn response<B: Body>(self, response: Response<B>) -> Response<Transcoding<B>> {
        let (mut head, body) = response.into_parts();
        let status = head.status.as_u16();
        let reply = Reply::new(self.with_head(status, &head.headers), status);
        Reply::STALE_HEADERS.iter().for_each(|&name| _ = head.headers.remove(name));
        for (name, value) in reply.headers() {
            head.headers.insert(name, HeaderValue::from_static(value));
        }
        Response::from_parts(head, Transcoding::new(body, reply))
    }

    /// Transcodes a body.
    pub fn body<B: Body>(self, body: B) -> Transcoding<B> {
        Transcoding::new(body, Reply::new(self, 200))
    }

    /// Transcodes a stream of chunks.
    pub fn stream<S: Stream<Item = Result<D, E>>, D: AsRef<[u8]>, E>(
        self,
        stream: S,
    ) -> Transcoding<S> {
        Transcoding::new(stream, Reply::new(self, 200))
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

    fn new(inner: T, reply: Reply) -> Self {
        Self {
            inner,
            state: State {
                reply: Some(Box::new(reply)),
                last_write: Vec::new(),
                ticker: None,
                on_end: None,
            },
        }
    }
}

impl State {
    /// `poll_inner` feeds what has come, and tells if the body has ended.
    fn poll(
        &mut self,
        cx: &mut Context<'_>,
        mut poll_inner: impl FnMut(&mut Context<'_>, &mut dyn FnMut(&[u8])) -> Poll<Option<BodyEnd>>,
    ) -> Poll<Option<Bytes>> {
        let mut out = Vec::new();
        while let Some(reply) = self.reply.as_mut().filter(|_| out.is_empty()) {
            let step = poll_inner(cx, &mut |chunk| reply.push(chunk, &mut out));
            // A source may send only comments or what has to wait, so a tick counts even then.
            while self.ticker.as_mut().is_some_and(|tick| out.is_empty() && tick(cx).is_ready()) {
                if reply.tick(&mut out) {
                    cx.waker().wake_by_ref();
                    break;
                }
            }
            match step {
                Poll::Ready(None) if !reply.has_stopped() => {}
                Poll::Ready(end) => self.finish(end.unwrap_or(BodyEnd::Ended), &mut out),
                Poll::Pending if out.is_empty() => return Poll::Pending,
                Poll::Pending => {}
            }
        }
        if out.is_empty() {
            out = std::mem::take(&mut self.last_write);
        }
        Poll::Ready((!out.is_empty()).then(|| out.into()))
    }

    fn finish(&mut self, end: BodyEnd, out: &mut Vec<u8>) {
        let Some(done) = self.reply.take().map(|reply| reply.finish(end, out)) else { return };
        self.last_write = out.split_off(out.len() - done.last_write);
        if let Some(on_end) = self.on_end.take() {
            on_end(done);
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
                        None
                    }
                    Some(Ok(Err(_))) | None => Some(BodyEnd::Ended),
                    Some(Err(_)) => Some(BodyEnd::Failed),
                }
            })
        });
        next.map(|bytes| bytes.map(Frame::data).map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        self.state.reply.is_none() && self.state.last_write.is_empty()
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
                    None
                }
                Some(Err(_)) => Some(BodyEnd::Failed),
                None => Some(BodyEnd::Ended),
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
