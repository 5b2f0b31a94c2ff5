use std::pin::Pin;
use std::task::Poll;

use bytes::Bytes;
use http::Response;
use wirefold::{Transcoded, Transcoder, Transcoding};

use crate::feed::{self, Feed, Slot};

/// A [`Transcoder`] on one response, fed by the caller. Each step gives the bytes to send on.
#[derive(Debug)]
pub struct Rewrite {
    response: Response<Pin<Box<Transcoding<Feed>>>>,
    feed: Feed,
    tick: Slot<()>,
    done: Slot<Transcoded>,
}

impl Rewrite {
    /// Starts on the response with this head.
    pub fn new<'a>(
        transcoder: Transcoder,
        status: u16,
        headers: impl IntoIterator<Item = (&'a [u8], &'a [u8])>,
    ) -> Self {
        let (feed, tick, done) = (Feed::new(), Slot::new(), Slot::new());
        let (timer, report) = (tick.share(), done.share());
        let response = transcoder.response(feed.response(status, headers)).map(|body| {
            let body =
                body.with_keep_alive(move |_| timer.take().map_or(Poll::Pending, Poll::Ready));
            Box::pin(body.on_end(move |done| report.put(done)))
        });
        Self { response, feed, tick, done }
    }

    /// The headers of the output.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.response.headers().iter().map(|(name, value)| (name.as_str(), value.as_bytes()))
    }

    /// Takes the next chunk.
    pub fn push(&mut self, chunk: &[u8]) -> Bytes {
        self.feed.push(chunk);
        self.poll()
    }

    /// Gives a keep-alive, unless there was output since the last tick.
    pub fn tick(&mut self) -> Bytes {
        self.tick.put(());
        self.poll()
    }

    /// Whether the output is over, as it is early if a limit is passed.
    pub fn is_over(&self) -> bool {
        http_body::Body::is_end_stream(self.response.body())
    }

    /// Ends the source in the way that [`end_name`](crate::end_name) names.
    pub fn end(&mut self, end: &str) -> Bytes {
        self.feed.end(end);
        self.poll()
    }

    /// Gives what was read.
    pub fn finish(self) -> Transcoded {
        drop(self.response);
        self.done.take().expect("a body has called back by the time that it is dropped")
    }

    fn poll(&mut self) -> Bytes {
        feed::poll(self.response.body_mut().as_mut())
    }
}
