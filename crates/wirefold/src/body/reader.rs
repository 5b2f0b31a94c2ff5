//! Takes a body's bytes through any compression to a collapser.

use stream_collapse::{Delta, TruncationKind};

use super::head::ResponseHead;
use super::inflater::Inflater;
use crate::sink::Sink;
use crate::{Collapsed, Collapser};

/// How the body of an HTTP response came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BodyEnd {
    /// It was read to its end.
    Ended,
    /// It gave an error.
    Failed,
    /// It was dropped before its end, as when the client leaves.
    Dropped,
}

#[derive(Debug)]
pub(crate) struct BodyReader {
    pub collapser: Collapser,
    inflater: Inflater,
}

impl BodyReader {
    pub fn new(collapser: Collapser, head: &ResponseHead) -> Self {
        let inflater = Inflater::new(head.coding.clone());
        Self { collapser: collapser.after(head.failure), inflater }
    }

    /// The content codings, if the body is known to be compressed.
    #[cfg(feature = "http")]
    pub fn coding(&self) -> Option<&str> {
        self.inflater.coding.as_deref()
    }

    /// Whether no more of the body can be read.
    #[cfg(feature = "encode")]
    pub fn has_stopped(&self) -> bool {
        self.collapser.has_stopped() || self.inflater.has_failed()
    }

    #[inline]
    pub fn push(&mut self, chunk: &[u8], mut sink: Option<&mut dyn Sink>) {
        self.inflater.push(chunk, &mut |plain| {
            match &mut sink {
                Some(sink) => self.collapser.push_to(plain, *sink),
                None => self.collapser.push(plain),
            }
            !self.collapser.has_stopped()
        });
    }

    pub fn finish(mut self, end: BodyEnd, sink: &mut dyn Sink) -> Collapsed {
        let (rest, damage) = self.inflater.finish();
        self.collapser.push_to(&rest, sink);
        // If the reading stopped early, the events tell what is missing. The coding's trailer holds none.
        let Some(damage) =
            damage.filter(|it| end == BodyEnd::Ended || it.kind != TruncationKind::Cut)
        else {
            return self.collapser.finish_to(Some(sink));
        };
        let mut result = self.collapser.finish_to(Some(&mut |delta: Delta<'_>| {
            if !matches!(delta, Delta::Truncated(_)) {
                sink.delta(delta, 0..0);
            }
        }));
        sink.delta(Delta::Truncated(result.integrity.truncation.insert(damage)), 0..0);
        result
    }
}
