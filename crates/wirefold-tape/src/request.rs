use std::cell::RefCell;
use std::collections::BTreeSet;

use http::Method;
use http::request::Parts;

use crate::body::{self, Body, Kind};
use crate::credentials::{self, Cleaning};
use crate::json::{Json, Node};
use crate::pointer::Removal;
use crate::secrets::{Finder, Secrets, placeholder};
use crate::view::{self, View};
use crate::{Key, KnownCredentials, Mask, Pointer, large};

/// A request as a tape holds it: method, path, query and body, without credentials.
///
/// It takes about as much memory as its body did, and clones share that.
#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) method: Method,
    pub(crate) host: Option<String>,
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
    pub(crate) masking: Masking,
}

/// Whether the secrets have been replaced where they stand outside their own fields.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Masking {
    #[default]
    Pending,
    Done,
    Failed,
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
            host: None,
            path: head.uri.path().to_owned(),
            query: body::form(head.uri.query().unwrap_or_default().as_bytes()),
            body: Body::parse(&head.headers, body, redact),
            redacted: Vec::new(),
            digest_masks: None,
            secrets,
            masking: Masking::Pending,
        };
        request.cleaned(redact)
    }

    /// The same request at another address. A host counts in matching, unless the tape was imported
    /// and either side has none.
    pub fn with_address(self, host: Option<&str>, path: &str) -> Self {
        Self { host: host.map(str::to_owned), path: path.to_owned(), ..self }
    }

    /// Has `known` masked in this exchange too, and adds to it the tokens that the response issues.
    pub fn with_known(mut self, known: &KnownCredentials) -> Self {
        self.secrets.known = known.clone();
        self
    }

    /// The request with a placeholder wherever else one of its credentials stands, such as in a
    /// prompt or the path. That is how a [`Recorder`](crate::Recorder) stores it, and the form to
    /// show in a log. The placeholder matches any word.
    pub fn masked(mut self) -> Self {
        if self.masking != Masking::Pending {
            return self;
        }
        self.masking = Masking::Done;
        let finder = Finder::new(&self.secrets);
        for text in self.host.iter_mut().chain([&mut self.path]) {
            *text = placeholder::put_in(text, &finder).unwrap_or_else(|| text.clone());
        }
        for json in [&mut self.query, &mut self.body.value] {
            let Some(masked) = placeholder::put_in(json.root().text(), &finder) else { continue };
            // It fails if the credential stood as a number, or if two were names in one object.
            *json = Json::edited(&masked).unwrap_or_else(|| {
                self.masking = Masking::Failed;
                body::form(b"")
            });
        }
        self
    }

    /// The host, with its port unless that is the usual one, if [`with_address`](Self::with_address)
    /// gave one.
    pub fn host(&self) -> Option<&str> {
        self.host.as_deref()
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

    pub(crate) fn has_placeholder(&self) -> bool {
        let texts = [self.path(), self.query_json(), self.body_json()];
        texts.iter().any(|text| text.contains(placeholder::TEXT))
    }

    /// Without the usual credentials, and without what `redact` names.
    pub(crate) fn cleaned(mut self, redact: &[Pointer]) -> Self {
        let secrets = RefCell::new(std::mem::take(&mut self.secrets));
        let redacted = RefCell::new(BTreeSet::from_iter(std::mem::take(&mut self.redacted)));
        let on_removed = |pointer: &Pointer, value: Node<'_>| {
            // Prose is redacted for privacy, and an answer that quotes it has to replay.
            let word = value.as_str().filter(|text| !text.contains(char::is_whitespace));
            word.inspect(|word| secrets.borrow_mut().note(word));
            redacted.borrow_mut().insert(pointer.clone());
        };
        let (in_query, in_body) = Removal::of(redact, &on_removed);
        self.query = self.query.with((Cleaning::of_query(&secrets), in_query));
        let cleaning = Cleaning::of_body(self.body.kind, self.body.value.root(), &secrets);
        self.body.value = self.body.value.with((cleaning, in_body));
        Self { secrets: secrets.take(), redacted: Vec::from_iter(redacted.take()), ..self }
    }
}
