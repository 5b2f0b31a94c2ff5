//! The server's request, and the head of the client's response.

use bytes::Bytes;
use http::{HeaderName, HeaderValue, Request, Response, StatusCode};

use crate::exchange::Exchange;
use crate::head::{Head, Refusal};

impl Exchange {
    /// The request for the server at `base_url`, which lacks only your key. This takes the body out.
    ///
    /// # Errors
    ///
    /// The URL is not valid.
    pub fn http_request(&mut self, base_url: &str) -> http::Result<Request<Bytes>> {
        let post = Request::post([base_url.trim_end_matches('/'), &self.request().path].concat());
        let headers = self.request().headers.iter();
        let post = headers.fold(post, |post, &(name, value)| post.header(name, value));
        post.body(self.take_body().into())
    }
}

impl Refusal {
    /// The response to send.
    pub fn into_response<B: From<Vec<u8>>>(self) -> Response<B> {
        self.head.with_body(self.body.into())
    }
}

impl Head {
    pub(super) fn with_body<B>(self, body: B) -> Response<B> {
        let mut response = Response::new(body);
        *response.status_mut() =
            StatusCode::from_u16(self.status).unwrap_or(StatusCode::BAD_GATEWAY);
        for (name, value) in self.headers {
            let header = HeaderValue::try_from(value).map(|it| (HeaderName::from_static(name), it));
            response.headers_mut().extend(header);
        }
        response
    }
}
