//! Lets the library's HTTP wrappers run on chunks that another language's client hands over.

use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use http::{HeaderName, HeaderValue, Response, StatusCode};
use http_body::{Body, Frame};

/// Passes one value at a time into or out of a wrapper, which owns its body and its callback.
#[derive(Debug)]
pub struct Slot<T>(Arc<Mutex<Option<T>>>);

impl<T> Slot<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn share(&self) -> Self {
        Self(Arc::clone(&self.0))
    }

    pub fn put(&self, value: T) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(value);
    }

    pub fn take(&self) -> Option<T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

/// A body that gives what is put in it, and is pending otherwise.
pub type Feed = Slot<Option<Result<Frame<Bytes>, ()>>>;

impl Feed {
    /// A response with this body. A status or header that is not legal HTTP is ignored.
    pub fn response<'a>(
        &self,
        status: u16,
        headers: impl IntoIterator<Item = (&'a [u8], &'a [u8])>,
    ) -> Response<Self> {
        let mut response = Response::new(self.share());
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or_default();
        for (name, value) in headers {
            if let (Ok(name), Ok(value)) =
                (HeaderName::from_bytes(name), HeaderValue::from_bytes(value))
                && response.headers_mut().try_append(name, value).is_err()
            {
                break;
            }
        }
        response
    }

    pub fn push(&self, chunk: &[u8]) {
        self.put(Some(Ok(Frame::data(Bytes::copy_from_slice(chunk)))));
    }

    /// Ends the body as `ended` or `failed`. Any other word leaves it to be dropped.
    pub fn end(&self, end: &str) {
        match end {
            "ended" => self.put(None),
            "failed" => self.put(Some(Err(()))),
            _ => {}
        }
    }
}

impl Body for Feed {
    type Data = Bytes;
    type Error = ();

    fn poll_frame(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, ()>>> {
        self.take().map_or(Poll::Pending, Poll::Ready)
    }
}

/// The bytes that `body` has ready. Nothing needs waking, since the caller polls after each change.
pub fn poll<B: Body<Data = Bytes> + ?Sized>(body: Pin<&mut B>) -> Bytes {
    match body.poll_frame(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(Some(Ok(frame))) => frame.into_data().unwrap_or_default(),
        _ => Bytes::new(),
    }
}
