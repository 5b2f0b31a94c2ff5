//! The options that say what of a request is kept, and what is compared.

use hyper::http::request::Parts;
use wirefold_tape::{Key, Library, Mask, Pointer, Request};

#[derive(Clone, Default, clap::Args)]
pub struct Matching {
    /// A request field to ignore when matching requests to tapes, as a JSON Pointer such as
    /// /metadata/run, or ?name for the query (repeatable)
    #[arg(long, value_name = "POINTER")]
    ignore: Vec<Pointer>,

    /// Text to ignore in any string when matching requests to tapes, such as '\d{4}-\d\d-\d\d' for
    /// a date (repeatable)
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    mask: Vec<Mask>,

    /// A request field to keep out of tapes, such as '/messages/*/name'; the usual credentials
    /// always are (repeatable)
    #[arg(long, value_name = "POINTER")]
    redact: Vec<Pointer>,
}

impl Matching {
    pub fn request(&self, head: &Parts, body: &[u8]) -> Request {
        Request::new(head, body, &self.redact)
    }

    /// The request as a tape and the journal hold it.
    pub fn shortened(&self, request: &Request) -> Request {
        request.with_digests(&self.mask)
    }

    pub fn key(&self, request: &Request) -> Key {
        request.masked_key(&self.left_out(), &self.mask)
    }

    pub fn library(&self) -> Library {
        Library::with_masks(&self.left_out(), &self.mask)
    }

    /// A tape made before a field was redacted is still a tape of the same request.
    fn left_out(&self) -> Vec<Pointer> {
        [&self.ignore[..], &self.redact].concat()
    }
}
