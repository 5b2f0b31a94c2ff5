//! The options that say what of an exchange is kept, and what is compared.

use hyper::header::HeaderName;
use hyper::http::request::Parts;
use wirefold_tape::{Key, KnownCredentials, Library, Mask, Pointer, Request};

#[derive(Clone, Default, clap::Args)]
pub struct Matching {
    /// A request field to ignore when matching requests to tapes, as a JSON Pointer such as
    /// /metadata/run, ?name for the query, or '' for the whole body (repeatable)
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

    /// A response header to keep in tapes, beside those that clients are known to need (repeatable)
    #[arg(long = "keep-header", value_name = "NAME")]
    pub kept_headers: Vec<HeaderName>,

    #[arg(skip)]
    pub known: KnownCredentials,
}

impl Matching {
    pub fn request(&self, head: &Parts, body: &[u8]) -> Request {
        Request::new(head, body, &self.redact).with_known(&self.known)
    }

    /// The request as a tape and the journal hold it.
    pub fn shortened(&self, request: &Request) -> Request {
        request.with_digests(&self.mask).masked()
    }

    /// These options, and more of them for one scope.
    pub fn with(&self, ignore: &[Pointer], mask: &[Mask]) -> Self {
        let (ignore, mask) = ([&self.ignore, ignore].concat(), [&self.mask, mask].concat());
        Self { ignore, mask, ..self.clone() }
    }

    pub fn ignores_body(&self) -> bool {
        self.ignore.iter().any(Pointer::is_whole_body)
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
