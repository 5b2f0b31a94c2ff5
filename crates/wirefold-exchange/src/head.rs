//! The head of the client's response, and the responses that are only an error.

use std::fmt;

use wirefold::{Dialect, Encoder, ErrorClass, ProviderError};

/// The status and headers to send to the client.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Head {
    /// The HTTP status.
    pub status: u16,
    /// Names in lower case, and their values.
    pub headers: Vec<(&'static str, String)>,
}

/// A response that is only an error, in the client's dialect. It displays as the error's message.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// Its status, and the headers that tell the client whether to retry.
    pub head: Head,
    /// Its JSON.
    pub body: Vec<u8>,
    /// What it says.
    pub error: Box<ProviderError>,
}

impl Head {
    pub(crate) fn of_stream() -> Self {
        // Without the last, nginx holds the events back.
        let headers = [
            ("content-type", "text/event-stream"),
            ("cache-control", "no-cache"),
            ("x-accel-buffering", "no"),
        ];
        Self { status: 200, headers: headers.map(|(name, value)| (name, value.to_owned())).into() }
    }

    pub(crate) fn of_body() -> Self {
        Self { status: 200, headers: vec![("content-type", "application/json".to_owned())] }
    }
}

impl Refusal {
    /// An error of a gateway's own, such as a key that is wrong or a server that cannot be reached.
    pub fn new(client: Dialect, class: ErrorClass, message: impl fmt::Display) -> Self {
        Self::of(client, None, own_error(class, message))
    }

    /// An error that came in the dialect `source` keeps its code and members for a client of the same.
    pub(crate) fn of(client: Dialect, source: Option<Dialect>, error: ProviderError) -> Self {
        let mut failed = wirefold::collapse(b"");
        let is_sent = error.raw.as_str().starts_with('{');
        (failed.dialect, failed.error) = (source.filter(|_| is_sent), Some(error.clone()));
        let encoded = Encoder::new(client).encode_native(&failed);
        let mut head = Head { status: encoded.status(), ..Head::of_body() };
        head.headers.extend_from_slice(encoded.headers());
        Self { head, body: encoded.into_bytes(), error: Box::new(error) }
    }
}

pub(crate) fn own_error(class: ErrorClass, message: impl fmt::Display) -> ProviderError {
    let mut error = ProviderError::default();
    (error.message, error.class) = (message.to_string(), Some(class));
    error
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.error.message)
    }
}

impl std::error::Error for Refusal {}
