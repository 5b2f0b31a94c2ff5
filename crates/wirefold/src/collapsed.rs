use std::fmt;
use std::ops::{Deref, DerefMut};

use stream_collapse::{Response, TruncationKind};

use crate::Dialect;

/// The result of collapsing a stream: a [`Response`] and the dialect that it came in.
///
/// It dereferences to the [`Response`], so `result.text()` and `result.usage` work directly. The
/// stream may have failed or been cut off; [`into_whole`](Self::into_whole) turns that into an
/// `Err`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collapsed {
    /// The dialect that was named or detected. It is `None` if none was named and the body showed
    /// none, as when it holds nothing but an error.
    pub dialect: Option<Dialect>,
    /// The message, its usage, and any error or damage.
    pub response: Response,
}

impl Collapsed {
    /// Puts a result together, for example to encode it.
    pub fn new(dialect: Option<Dialect>, response: Response) -> Self {
        Self { dialect, response }
    }

    /// Gives the result back if it is [whole](Response::is_whole), which means that nothing is
    /// missing from it or broken.
    ///
    /// # Errors
    ///
    /// If it is not. The error says what is wrong, and still holds the result.
    pub fn into_whole(self) -> Result<Self, NotWhole> {
        if self.is_whole() { Ok(self) } else { Err(NotWhole(Box::new(self))) }
    }
}

impl Deref for Collapsed {
    type Target = Response;

    fn deref(&self) -> &Response {
        &self.response
    }
}

impl DerefMut for Collapsed {
    fn deref_mut(&mut self) -> &mut Response {
        &mut self.response
    }
}

/// The error of [`Collapsed::into_whole`]. It prints as everything that is wrong with the result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotWhole(Box<Collapsed>);

impl NotWhole {
    /// The result, with as much of the message as could be read.
    pub fn partial(&self) -> &Collapsed {
        &self.0
    }

    /// Takes out the result, with as much of the message as could be read.
    pub fn into_partial(self) -> Collapsed {
        *self.0
    }
}

impl fmt::Display for NotWhole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Response { error, integrity, .. } = &self.0.response;
        let dropped = (integrity.dropped_chunks > 0).then(|| {
            let plural = if integrity.dropped_chunks == 1 { "" } else { "s" };
            let first = integrity.first_dropped_sample.as_ref();
            let first = first
                .map(|first| format!(", the first at byte {}: {}", first.offset, first.reason));
            format!(
                "{} dropped chunk{plural}{}",
                integrity.dropped_chunks,
                first.unwrap_or_default()
            )
        });
        let note = integrity.harmony_note.as_deref().unwrap_or("no note");
        let flaws = [
            error.as_ref().map(|error| format!("the provider reported an error: {error}")),
            integrity.truncation.as_ref().map(|truncation| {
                let is_foreign = truncation.kind == TruncationKind::Unrecognised;
                format!("{}: {truncation}", if is_foreign { "unrecognised" } else { "truncated" })
            }),
            dropped,
            (integrity.broken_calls > 0).then(|| {
                let plural = if integrity.broken_calls == 1 { "" } else { "s" };
                format!(
                    "{} broken tool call{plural}: missing, cut off, or with arguments that are not JSON objects",
                    integrity.broken_calls
                )
            }),
            integrity.markup_unparsed.then(|| {
                format!(
                    "markup left unparsed: {}",
                    integrity.markup_note.as_deref().unwrap_or("no note")
                )
            }),
            integrity.harmony_unparsed.then(|| format!("harmony left unparsed: {note}")),
        ];
        f.write_str(&flaws.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}

impl std::error::Error for NotWhole {}
