use std::cell::RefCell;
use std::collections::BTreeSet;

use http::Method;
use http::request::Parts;

use crate::body::{self, Body, Kind};
use crate::credentials::{self, Cleaning};
use crate::json::{Json, Node};
use crate::pointer::Removal;
use crate::secrets::Secrets;
use crate::view::{self, View};
use crate::{Key, Mask, Pointer, large};

/// A request as a tape holds it: method, path, query and body, without credentials.
///
/// It takes about as much memory as its body did, and clones share that.
#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) method: Method,
    pub(crate) path: String,
    pub(crate) query: Json,
    pub(crate) body: Body,
    /// The `redact` pointers that removed something, so that replay removes the same without being
    /// told.
    pub(crate) redacted: Vec<Pointer>,
    /// If large strings were replaced by digests, the masks that were applied to them first.
    pub(crate) digest_masks: Option<Vec<Mask>>,
    /// What was removed, to be looked for in the response. Never written.
    pub(crate) secrets: Secrets,
}

impl Request {
    /// Takes a request's head and body. It removes credentials that it knows by name, such as
    /// `api_key`, and the fields that `redact` names. No header is kept.
    ///
    /// Decompress the body and remove its `Content-Encoding` first. Of a body that may hold a
    /// credential but cannot be parsed, such as a compressed one, only the SHA-256 is kept.
    pub fn new(head: &Parts, body: &[u8], redact: &[Pointer]) -> Self {
        let mut secrets = Secrets::default();
        credentials::note_headers(&head.headers, &mut secrets);
        let request = Self {
            method: head.method.clone(),
            path: head.uri.path().to_owned(),
            query: body::form(head.uri.query().unwrap_or_default().as_bytes()),
            body: Body::parse(&head.headers, body, redact),
            redacted: Vec::new(),
            digest_masks: None,
            secrets,
        };
        request.cleaned(redact)
    }

    /// The method.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// The path as the client sent it, without the query.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Deserializes the body as a `T`. It is `None` if the body is not JSON, or does not fit `T`.
    pub fn json<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        (self.body.kind == Kind::Json).then(|| serde_json::from_str(self.body_json()).ok())?
    }

    /// The query's parameters, as a compact JSON object.
    pub fn query_json(&self) -> &str {
        self.query.root().text()
    }

    /// The body as a tape stores it, in compact JSON: a form is an object, plain text is a string,
    /// and no body is `null`.
    pub fn body_json(&self) -> &str {
        self.body.value.root().text()
    }

    /// A hash that is the same for requests that are equal apart from the fields in `ignore`.
    pub fn key(&self, ignore: &[Pointer]) -> Key {
        self.masked_key(ignore, &[])
    }

    /// Like [`key`](Self::key), also leaving out what `masks` match.
    pub fn masked_key(&self, ignore: &[Pointer], masks: &[Mask]) -> Key {
        Key::of(&View { ignore, masks, digest_masks: masks }.of(self))
    }

    /// A copy in which each string of more than 64 KiB is replaced by a digest: its length and
    /// SHA-256.
    ///
    /// A [`Recorder`](crate::Recorder) does this by itself, but with no masks. If you compare with
    /// [`Mask`]s, call this first, since a mask cannot be applied to a digest afterwards.
    pub fn with_digests(&self, masks: &[Mask]) -> Self {
        view::shorten(self, masks)
    }

    /// Whether `text`, a string from a recorded request, is the [digest](Self::with_digests) that
    /// stands in for a larger one.
    pub fn is_digest(text: &str) -> bool {
        large::is_digest(text)
    }

    /// Without the usual credentials, and without what `redact` names.
    pub(crate) fn cleaned(mut self, redact: &[Pointer]) -> Self {
        let secrets = RefCell::new(std::mem::take(&mut self.secrets));
        let redacted = RefCell::new(BTreeSet::from_iter(std::mem::take(&mut self.redacted)));
        let on_removed = |pointer: &Pointer, value: Node<'_>| {
            value.as_str().iter().for_each(|text| secrets.borrow_mut().note(text));
            redacted.borrow_mut().insert(pointer.clone());
        };
        let (in_query, in_body) = Removal::of(redact, &on_removed);
        self.query = self.query.with((Cleaning::of_query(&secrets), in_query));
        let cleaning = Cleaning::of_body(self.body.kind, self.body.value.root(), &secrets);
        self.body.value = self.body.value.with((cleaning, in_body));
        Self { secrets: secrets.take(), redacted: Vec::from_iter(redacted.take()), ..self }
    }
}
