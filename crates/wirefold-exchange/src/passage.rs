//! Passes on a response that is in the client's dialect already. Only the model's name may change.

use json_shape::{Document, quoted};
use memchr::memmem;
use wirefold::{Collapser, Delta, Dialect, ErrorClass, ProviderError, StreamEncoder};

use crate::outcome::Outcome;

const MAX_DEPTH: usize = 128;

#[derive(Debug)]
pub(crate) struct Passage {
    pub collapser: Collapser,
    client: Dialect,
    is_stream: bool,
    /// The name that the client asked for, as JSON, if the server was asked for another.
    model: Option<String>,
    /// An event that has not ended, so that an error can always follow what has gone out. Or all of a body.
    unsent: Vec<u8>,
    pub has_answered: bool,
    pub has_failed: bool,
}

impl Passage {
    pub fn new(
        collapser: Collapser,
        client: Dialect,
        is_stream: bool,
        model: Option<String>,
    ) -> Self {
        let model = model.as_deref().map(quoted);
        let (unsent, has_answered, has_failed) = (Vec::new(), false, false);
        Self { collapser, client, is_stream, model, unsent, has_answered, has_failed }
    }

    /// Tells whether an answer has begun.
    pub fn push(&mut self, chunk: &[u8], out: &mut Vec<u8>) -> bool {
        if self.collapser.has_stopped() {
            return self.has_answered;
        }
        self.collapser.push_with(chunk, |delta| {
            self.has_answered |= delta.is_token();
            self.has_failed |= matches!(delta, Delta::Error(_));
        });
        let searched = self.unsent.len().saturating_sub(2);
        self.unsent.extend_from_slice(chunk);
        if let Some(end) = end_of_events(&self.unsent[searched..]).filter(|_| self.is_stream) {
            self.send(searched + end, out);
        }
        // A server may send any number of events with no content, and they cannot all wait for the head.
        self.has_answered || out.len() > 1 << 20
    }

    pub fn finish(mut self, out: &mut Vec<u8>) -> Outcome {
        let collapser = std::mem::replace(&mut self.collapser, Collapser::detect());
        let (result, start) = (collapser.finish(), out.len());
        let mut error = result.error.clone();
        if result.outcome() == wirefold::Outcome::Complete || error.is_some() {
            self.send(self.unsent.len(), out);
        } else {
            let cut = error.insert(ProviderError::default());
            cut.message = "the upstream's response stopped before its end".to_owned();
            cut.class = Some(ErrorClass::Server);
            let mut encoder = StreamEncoder::new(self.client);
            let mut frames = Vec::new();
            encoder.push(Delta::Error(cut), &mut frames);
            encoder.finish(&mut frames);
            // The stream has had its start, so only the last event is wanted.
            let last = end_of_events(&frames[..frames.len().saturating_sub(1)]).unwrap_or(0);
            out.extend_from_slice(&frames[last..]);
        }
        let last_write =
            if error.is_some() && self.client == Dialect::Gemini { out.len() - start } else { 0 };
        Outcome { result, reports: Vec::new(), error, last_write }
    }

    fn send(&mut self, len: usize, out: &mut Vec<u8>) {
        let bytes = &self.unsent[..len];
        match &self.model {
            None => out.extend_from_slice(bytes),
            Some(model) if !self.is_stream => rename(bytes, 0, model, out),
            Some(model) => {
                for line in bytes.split_inclusive(|&byte| byte == b'\n') {
                    rename(
                        line,
                        if line.starts_with(b"data:") { 5 } else { line.len() },
                        model,
                        out,
                    );
                }
            }
        }
        self.unsent.drain(..len);
        self.unsent.shrink_to(4096);
    }
}

/// What keeps a stream open, wherever it stands between two events.
pub(crate) fn keep_alive(client: Dialect) -> &'static [u8] {
    match client {
        Dialect::Anthropic => b"event: ping\ndata: {\"type\":\"ping\"}\n\n",
        // Google's clients take a comment for the start of an error.
        Dialect::Gemini => b"\n",
        // An event of ours would put the server's sequence numbers out of step.
        _ => b": keep-alive\n\n",
    }
}

/// The place after the last blank line.
fn end_of_events(bytes: &[u8]) -> Option<usize> {
    let is_blank = |&at: &usize| matches!(bytes[..at], [.., b'\n'] | [.., b'\n', b'\r']);
    memchr::memrchr_iter(b'\n', bytes).find(is_blank).map(|at| at + 1)
}

/// Copies `bytes`, with another model's name in the JSON that they hold from `start` on.
fn rename(bytes: &[u8], start: usize, model: &str, out: &mut Vec<u8>) {
    let json = &bytes[start..];
    let document =
        memmem::find(json, b"\"model").and_then(|_| Document::parse(json, MAX_DEPTH).ok());
    let old = document.as_ref().and_then(|document| {
        let root = document.root();
        let places = [root.get("model"), root.get("modelVersion")];
        let inner = ["message", "response"].map(|name| root.get(name).get("model"));
        places.into_iter().chain(inner).find(|it| it.is_string()).map(|it| it.raw().bytes())
    });
    let Some(old) = old else { return out.extend_from_slice(bytes) };
    let at = old.as_ptr().addr() - bytes.as_ptr().addr();
    [&bytes[..at], model.as_bytes(), &bytes[at + old.len()..]]
        .iter()
        .for_each(|it| out.extend_from_slice(it));
}
