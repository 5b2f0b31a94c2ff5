//! Answers of our own, in place of an upstream's.

use std::fmt::Display;

use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Response, StatusCode};

use super::feed::Body;
use crate::terminal;

pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn internal(error: impl Display) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }

    /// Logs it as the answer to `asked`, and gives the response.
    pub fn logged(self, asked: &str) -> Response<Body> {
        let Self(status, message) = self;
        terminal::warn(format_args!("{} {asked}: {message}", status.as_u16()));
        // Between them, SDKs look for the message in both places.
        let error = serde_json::json!({"message": message, "type": "wirefold_error"});
        json_response(status, serde_json::json!({"error": error, "message": message}).to_string())
    }
}

pub fn json_response(status: StatusCode, json: String) -> Response<Body> {
    let mut response = Response::new(Body::whole(json + "\n"));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
