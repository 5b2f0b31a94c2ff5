use wirefold::{BodyEnd, Collapsed, ProviderError, Report, Transcoded, Transcoder, internal};
use wirefold_exchange::{Replied, Reply};

use crate::exchange::Head;

/// Anything that takes the chunks of one response and writes another.
#[derive(Debug)]
pub enum Rewriter {
    /// Always writes a stream.
    Stream(Box<Transcoder>),
    /// Writes a stream, or one error under a status of 400 or above.
    Response(Box<internal::Reply>),
    /// Writes what the client of an exchange asked for.
    Exchange(Box<Reply>),
}

/// What became of a response that was rewritten.
#[derive(Debug)]
#[expect(missing_docs, reason = "each field is that of `Replied`, and optional if only it has one")]
pub struct Rewritten {
    pub result: Collapsed,
    pub reports: Vec<Report>,
    pub error: Option<ProviderError>,
    pub last_write: usize,
    pub head: Option<Head>,
    pub content_bytes: Option<usize>,
}

impl Rewriter {
    /// Takes the next chunk.
    #[inline]
    pub fn push(&mut self, chunk: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::Stream(it) => it.push(chunk, out),
            Self::Response(it) => it.push(chunk, out),
            Self::Exchange(it) => it.push(chunk, out),
        }
    }

    /// Writes a frame with no content, if the output has such a thing.
    pub fn keep_alive(&mut self, out: &mut Vec<u8>) {
        match self {
            Self::Stream(it) => it.keep_alive(out),
            // The first tick after any output writes nothing.
            Self::Response(it) => _ = it.tick(out) || it.tick(out),
            Self::Exchange(it) => it.keep_alive(out),
        }
    }

    /// Whether no more of the source can be read.
    pub fn has_stopped(&self) -> bool {
        match self {
            Self::Stream(it) => it.has_stopped(),
            Self::Response(it) => it.has_stopped(),
            Self::Exchange(it) => it.has_stopped(),
        }
    }

    /// The head of an exchange's response, once it is certain.
    pub fn head(&self) -> Option<Head> {
        let Self::Exchange(reply) = self else { return None };
        reply.head().map(Head::from)
    }

    /// Ends the source, and appends the rest of the output.
    pub fn finish(self, end: BodyEnd, out: &mut Vec<u8>) -> Rewritten {
        let Transcoded { result, reports, error, last_write, .. } = match self {
            Self::Stream(it) => it.finish_as(end, out),
            Self::Response(it) => it.finish(end, out),
            Self::Exchange(it) => return it.finish_as(end, out).into(),
        };
        Rewritten { result, reports, error, last_write, head: None, content_bytes: None }
    }
}

impl From<Replied> for Rewritten {
    fn from(done: Replied) -> Self {
        let (head, content_bytes) = (Some(Head::from(&done.head)), Some(done.content_bytes()));
        let Replied { result, reports, error, last_write, .. } = done;
        Self { result, reports, error, last_write, head, content_bytes }
    }
}
