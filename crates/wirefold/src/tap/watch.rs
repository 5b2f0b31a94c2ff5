//! Follows one body, and calls back once.

use std::time::{Duration, Instant};

use smallvec::SmallVec;
use stream_collapse::{Delta, Truncation, TruncationKind};

use super::{Tap, compression};
use crate::{Collapsed, Collapser};

/// What a [`Tap`] saw of one body.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Observation {
    /// What the body carried. For a compressed body it is empty and truncated, and says why.
    pub result: Collapsed,
    /// What became of the body. Whether its message is whole is for `result` to say.
    pub end: BodyEnd,
    /// From the tap's start to the chunk with the first text, reasoning, audio or tool call.
    pub time_to_first_token: Option<Duration>,
    /// From the tap's start to the body's end.
    pub total_time: Duration,
    /// The coding, such as `gzip`, if the body was compressed and so was not read.
    pub compression: Option<String>,
    /// How many bytes passed.
    pub len: u64,
}

/// What became of a tapped body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BodyEnd {
    /// It was read to its end.
    Ended,
    /// It gave an error, which was passed on.
    Failed,
    /// It was dropped before its end, as when the client leaves.
    Dropped,
}

pub(super) struct Watch<F: FnOnce(Observation)>(Option<(Box<Progress>, F)>);

struct Progress {
    tap: Tap,
    collapser: Collapser,
    head: SmallVec<[u8; compression::HEAD]>,
    len: u64,
    first_token: Option<Instant>,
    /// When the latest chunk came, for as long as there has been no token.
    arrival: Instant,
}

impl<F: FnOnce(Observation)> Watch<F> {
    pub fn new(tap: Tap, on_end: F) -> Self {
        let (collapser, head, arrival) =
            (tap.builder.build().after(tap.head), SmallVec::new(), tap.start);
        let progress = Progress { tap, collapser, head, len: 0, first_token: None, arrival };
        Self(Some((Box::new(progress), on_end)))
    }

    pub fn see(&mut self, chunk: &[u8]) {
        if let Some((progress, _)) = &mut self.0 {
            progress.push(chunk);
        }
    }

    pub fn end(&mut self, end: BodyEnd) {
        if let Some((progress, on_end)) = self.0.take() {
            on_end(progress.finish(end));
        }
    }
}

impl<F: FnOnce(Observation)> Drop for Watch<F> {
    fn drop(&mut self) {
        // A server stops polling once it has sent the length that was promised.
        let is_all_sent = self.0.as_ref().is_some_and(|(it, _)| it.tap.len == Some(it.len));
        self.end(if is_all_sent { BodyEnd::Ended } else { BodyEnd::Dropped });
    }
}

impl Progress {
    fn push(&mut self, chunk: &[u8]) {
        self.len += chunk.len() as u64;
        if self.head.len() < compression::HEAD && self.tap.compression.is_none() {
            self.head.extend(chunk.iter().copied().take(compression::HEAD - self.head.len()));
            self.tap.compression = compression::by_signature(&self.head).map(str::to_owned);
        }
        if self.tap.compression.is_some() {
            return;
        }
        if self.first_token.is_some() {
            return self.collapser.push(chunk);
        }
        self.arrival = Instant::now();
        self.collapser.push_with(chunk, |delta| note(delta, self.arrival, &mut self.first_token));
    }

    fn finish(self: Box<Self>, end: BodyEnd) -> Observation {
        let Self {
            tap: Tap { start, compression, .. },
            collapser,
            len,
            mut first_token,
            arrival,
            ..
        } = *self;
        let total_time = start.elapsed();
        let result = match &compression {
            None => collapser.finish_with(|delta| note(delta, arrival, &mut first_token)),
            Some(coding) => {
                let mut result = Collapsed::new(collapser.dialect(), Default::default());
                let reason = format!("the body is compressed ({coding})");
                result.integrity.truncation =
                    Some(Truncation::new(TruncationKind::Corrupt, reason, 0));
                result
            }
        };
        let time_to_first_token = first_token.map(|at| at.saturating_duration_since(start));
        Observation { result, end, time_to_first_token, total_time, compression, len }
    }
}

fn note(delta: Delta<'_>, arrival: Instant, first_token: &mut Option<Instant>) {
    if delta.is_token() {
        first_token.get_or_insert(arrival);
    }
}
