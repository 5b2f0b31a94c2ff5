//! Holds the output back until the head of the client's response is certain.

use std::time::Instant;

use wirefold::{BodyEnd, Collapsed, Content, Dialect, ProviderError, Report};

use crate::head::{Head, Refusal};
use crate::outcome::Outcome;
use crate::passage::{self, Passage};
use crate::rewrite::Rewrite;

/// The server's response on its way to the client. Chunks may be cut anywhere.
///
/// Nothing is written until there is a [`head`](Self::head). That waits for the first content, the end or a
/// keep-alive. So an error that comes first is a real HTTP error, which clients retry, and until then you
/// can try another route.
#[derive(Debug)]
#[must_use]
pub struct Reply {
    way: Way,
    client: Dialect,
    may_stream: bool,
    head: Option<Head>,
    held: Vec<u8>,
}

#[derive(Debug)]
pub(crate) enum Way {
    Rewritten(Box<Rewrite>),
    Passed(Box<Passage>),
}

/// What became of an exchange.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replied {
    /// The head of the client's response, whether or not it was known before.
    pub head: Head,
    /// The server's response, collapsed.
    pub result: Collapsed,
    /// What was left out of that, changed or made up.
    pub reports: Vec<Report>,
    /// The error that the client got, if it got one.
    pub error: Option<ProviderError>,
    /// As in [`Transcoded`](wirefold::Transcoded::last_write).
    pub last_write: usize,
    /// How the server's body ended.
    pub end: BodyEnd,
    /// When the first content came, for an HTTP response with time limits. Nothing else reads a clock.
    pub first_token_at: Option<Instant>,
}

impl Reply {
    /// Takes the next chunk of the server's body, as it was received.
    pub fn push(&mut self, chunk: &[u8], out: &mut Vec<u8>) {
        let to = if self.head.is_some() { &mut *out } else { &mut self.held };
        let has_answered = match &mut self.way {
            Way::Rewritten(rewrite) => rewrite.push(chunk, to),
            Way::Passed(passage) => passage.push(chunk, to),
        };
        if has_answered && self.may_stream {
            self.start_stream(out);
        }
    }

    /// Writes a frame with no content, so that an idle stream stays open. That settles the head. A body
    /// that is not a stream gets nothing.
    pub fn keep_alive(&mut self, out: &mut Vec<u8>) {
        if self.may_stream {
            self.start_stream(out);
            match &mut self.way {
                Way::Rewritten(rewrite) => rewrite.transcoder.keep_alive(out),
                Way::Passed(_) => out.extend_from_slice(passage::keep_alive(self.client)),
            }
        }
    }

    /// The client's status and headers, once they are certain.
    pub fn head(&self) -> Option<&Head> {
        self.head.as_ref()
    }

    /// Whether any content has come.
    pub fn has_answered(&self) -> bool {
        match &self.way {
            Way::Rewritten(rewrite) => rewrite.transcoder.has_answered(),
            Way::Passed(passage) => passage.has_answered,
        }
    }

    /// Whether a limit, damage or a filter has ended the reading, so that it is time to finish.
    pub fn has_stopped(&self) -> bool {
        match &self.way {
            Way::Rewritten(rewrite) => rewrite.transcoder.has_stopped(),
            Way::Passed(passage) => passage.collapser.has_stopped(),
        }
    }

    /// Ends the server's body, and appends the rest of the output.
    pub fn finish(self, out: &mut Vec<u8>) -> Replied {
        self.finish_as(BodyEnd::Ended, out)
    }

    /// The same, for a body that may have failed or been left.
    pub fn finish_as(self, end: BodyEnd, out: &mut Vec<u8>) -> Replied {
        self.finish_for(end, None, out)
    }

    /// `cause` says why the body was given up, which is more to the point than that it was cut.
    pub(crate) fn finish_for(
        mut self,
        end: BodyEnd,
        cause: Option<ProviderError>,
        out: &mut Vec<u8>,
    ) -> Replied {
        let to = if self.head.is_some() { &mut *out } else { &mut self.held };
        let Outcome { result, reports, error, mut last_write } = match self.way {
            Way::Rewritten(rewrite) => rewrite.finish(end, to),
            Way::Passed(passage) => passage.finish(to),
        };
        let error = error.map(|error| cause.filter(|_| result.error.is_none()).unwrap_or(error));
        let head = match (self.head, &error) {
            (Some(head), _) => head,
            (None, Some(error)) => {
                let refusal = Refusal::of(self.client, result.dialect, error.clone());
                (self.held, last_write) = (refusal.body, 0);
                refusal.head
            }
            (None, None) if self.may_stream => Head::of_stream(),
            (None, None) => Head::of_body(),
        };
        out.append(&mut self.held);
        Replied { head, result, reports, error, last_write, end, first_token_at: None }
    }

    pub(crate) fn new(way: Way, client: Dialect, may_stream: bool) -> Self {
        Self { way, client, may_stream, head: None, held: Vec::new() }
    }

    /// Whether an error is in the output before the end, which happens only when it passes through.
    #[cfg(feature = "http")]
    pub(crate) fn has_passed_an_error(&self) -> bool {
        matches!(&self.way, Way::Passed(passage) if passage.has_failed)
    }

    #[inline]
    pub(crate) fn start_stream(&mut self, out: &mut Vec<u8>) {
        if self.head.is_none() {
            self.head = Some(Head::of_stream());
            out.extend(std::mem::take(&mut self.held));
        }
    }
}

impl Replied {
    /// How many bytes of text, reasoning and arguments the server sent, for a bill when it sent no usage.
    pub fn content_bytes(&self) -> usize {
        let blocks = self.result.choices.iter().flat_map(|choice| &choice.blocks);
        let len = |content: &Content| match content {
            Content::Text { text, .. }
            | Content::Reasoning { text }
            | Content::Refusal { text } => text.len(),
            Content::ToolCall { name, arguments } => name.len() + arguments.len(),
            _ => 0,
        };
        blocks.map(|block| len(&block.content)).sum()
    }
}
