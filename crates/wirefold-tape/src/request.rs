use http::Method;
use http::request::Parts;
use serde_json::{Map, Value};

use crate::body::{self, Body, Kind};
use crate::secrets::Secrets;
use crate::{Key, Pointer, credentials};

/// A request as a tape holds it: method, path, query and body, without credentials.
#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) method: Method,
    pub(crate) path: String,
    pub(crate) query: Map<String, Value>,
    pub(crate) body: Body,
    /// The caller's pointers that removed something, so that replay can do the same unasked.
    pub(crate) redacted: Vec<Pointer>,
    /// What was removed, to be looked for in the response. Never written.
    pub(crate) secrets: Secrets,
}

impl Request {
    /// Takes a request's head and body, and removes the usual credentials and all that `redact`
    /// names.
    ///
    /// Decompress the body and remove its `Content-Encoding` first. A body that may hold a
    /// credential but cannot be taken apart, such as a compressed one, is kept only as a digest.
    pub fn new(head: &Parts, body: &[u8], redact: &[Pointer]) -> Self {
        let mut secrets = Secrets::default();
        credentials::note_headers(&head.headers, &mut secrets);
        let mut query = body::form(head.uri.query().unwrap_or_default().as_bytes());
        credentials::remove_parameters(&mut query, &mut secrets);
        let mut body = Body::parse(&head.headers, body, redact);
        credentials::remove_from_body(&mut body, &mut secrets);

        let mut redacted = Vec::new();
        for pointer in redact {
            let removed = pointer.remove(&mut query, &mut body.value);
            removed.iter().filter_map(Value::as_str).for_each(|text| secrets.note(text));
            redacted.extend((!removed.is_empty()).then(|| pointer.clone()));
        }
        let (method, path) = (head.method.clone(), head.uri.path().to_owned());
        Self { method, path, query, body, redacted, secrets }.sorted()
    }

    /// The method.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// The path as the client sent it, without the query.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The body as a `T`, if it is JSON of that shape.
    pub fn json<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        (self.body.kind == Kind::Json).then(|| T::deserialize(&self.body.value).ok())?
    }

    /// What this has in common with every equal request, leaving out the fields in `ignore`.
    pub fn key(&self, ignore: &[Pointer]) -> Key {
        if ignore.is_empty() { Key::of(self) } else { Key::of(&self.without(ignore)) }
    }

    pub(crate) fn without<'a>(&self, pointers: impl IntoIterator<Item = &'a Pointer>) -> Self {
        let mut request = self.clone();
        for pointer in pointers {
            pointer.remove(&mut request.query, &mut request.body.value);
        }
        request
    }

    /// Maps keep their insertion order if any crate in the program asks serde_json for that.
    pub(crate) fn sorted(mut self) -> Self {
        self.query.sort_keys();
        self.query.values_mut().for_each(Value::sort_all_objects);
        self.body.value.sort_all_objects();
        self.redacted.sort();
        self
    }
}
