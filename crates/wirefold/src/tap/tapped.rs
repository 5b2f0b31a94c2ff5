use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_core::Stream;
use http_body::{Body, Frame, SizeHint};
use stream_collapse::Delta;

use super::watch::{Observation, Watch};
use crate::body::BodyEnd;

pin_project_lite::pin_project! {
    /// A body or a stream with a [`Tap`](crate::Tap) on it. It gives exactly what the inner one
    /// gives.
    #[must_use]
    pub struct Tapped<T, F>
    where
        F: FnOnce(Observation),
    {
        #[pin]
        inner: T,
        watch: Once<F>,
    }
}

/// Calls back exactly once.
struct Once<F: FnOnce(Observation)>(Option<(Box<Watch>, F)>);

impl<F: FnOnce(Observation)> Once<F> {
    fn see(&mut self, chunk: &[u8]) {
        self.0.iter_mut().for_each(|(watch, _)| watch.push(chunk));
    }

    fn end(&mut self, end: BodyEnd) {
        self.0.take().into_iter().for_each(|(watch, on_end)| on_end(watch.finish(end)));
    }
}

impl<F: FnOnce(Observation)> Drop for Once<F> {
    fn drop(&mut self) {
        self.end(BodyEnd::Dropped);
    }
}

impl<T, F: FnOnce(Observation)> Tapped<T, F> {
    pub(super) fn new(inner: T, watch: Watch, on_end: F) -> Self {
        Self { inner, watch: Once(Some((Box::new(watch), on_end))) }
    }

    /// Also calls `on_delta` with each delta as it arrives. It runs while the body is being polled,
    /// so it should not block.
    pub fn on_delta(mut self, on_delta: impl FnMut(Delta<'_>) + Send + Sync + 'static) -> Self {
        if let Some((watch, _)) = &mut self.watch.0 {
            watch.listen(Box::new(on_delta));
        }
        self
    }
}

impl<B: Body<Data: AsRef<[u8]>>, F: FnOnce(Observation)> Body for Tapped<B, F> {
    type Data = B::Data;
    type Error = B::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<B::Data>, B::Error>>> {
        let mut this = self.project();
        let next = ready!(this.inner.as_mut().poll_frame(cx));
        match &next {
            Some(Ok(frame)) => {
                if let Some(data) = frame.data_ref() {
                    this.watch.see(data.as_ref());
                }
                // A server does not poll again after either of these.
                if frame.is_trailers() || this.inner.is_end_stream() {
                    this.watch.end(BodyEnd::Ended);
                }
            }
            Some(Err(_)) => this.watch.end(BodyEnd::Failed),
            None => this.watch.end(BodyEnd::Ended),
        }
        Poll::Ready(next)
    }

    fn is_end_stream(&self) -> bool {
        self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.size_hint()
    }
}

impl<S, D, E, F> Stream for Tapped<S, F>
where
    S: Stream<Item = Result<D, E>>,
    D: AsRef<[u8]>,
    F: FnOnce(Observation),
{
    type Item = S::Item;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<S::Item>> {
        let this = self.project();
        let next = ready!(this.inner.poll_next(cx));
        match &next {
            Some(Ok(chunk)) => this.watch.see(chunk.as_ref()),
            Some(Err(_)) => this.watch.end(BodyEnd::Failed),
            None => this.watch.end(BodyEnd::Ended),
        }
        Poll::Ready(next)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.size_hint()
    }
}

impl<T, F: FnOnce(Observation)> fmt::Debug for Tapped<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tapped").finish_non_exhaustive()
    }
}
