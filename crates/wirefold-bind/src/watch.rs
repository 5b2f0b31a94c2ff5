use std::fmt;
use std::pin::Pin;

use bytes::Bytes;
use http_body::Body;
use wirefold::{BodyEnd, Observation, Tap};

use crate::feed::{self, Feed, Slot};

/// A [`Tap`] on one response, fed by the caller.
pub struct Watch {
    body: Pin<Box<dyn Body<Data = Bytes, Error = ()> + Send>>,
    feed: Feed,
    seen: Slot<Observation>,
}

impl Watch {
    /// Starts on the response with this head.
    pub fn new<'a>(
        tap: Tap,
        status: u16,
        headers: impl IntoIterator<Item = (&'a [u8], &'a [u8])>,
    ) -> Self {
        let (feed, seen) = (Feed::new(), Slot::new());
        let report = seen.share();
        let response = tap.response(feed.response(status, headers), move |seen| report.put(seen));
        Self { body: Box::pin(response.into_body()), feed, seen }
    }

    /// Shows the tap the next chunk.
    pub fn push(&mut self, chunk: &[u8]) {
        self.feed.push(chunk);
        feed::poll(self.body.as_mut());
    }

    /// Ends the body in the way that [`end_name`] names.
    pub fn finish(mut self, end: &str) -> Observation {
        self.feed.end(end);
        feed::poll(self.body.as_mut());
        drop(self.body);
        self.seen.take().expect("a tap has called back by the time that it is dropped")
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watch").finish_non_exhaustive()
    }
}

/// What both packages call the end of a body.
pub fn end_name(end: BodyEnd) -> &'static str {
    match end {
        BodyEnd::Ended => "ended",
        BodyEnd::Failed => "failed",
        _ => "dropped",
    }
}
