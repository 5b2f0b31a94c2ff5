//! Follows one body, and calls back once.

use std::time::Duration;

use stream_collapse::{Delta, TruncationKind};
use web_time::Instant;

use super::{Inflater, Tap};
use crate::{Collapsed, Collapser};

/// What a [`Tap`] saw of one body.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Observation {
    /// The collapsed body. If the body is compressed and cannot be decompressed, the result is
    /// truncated and says why.
    pub result: Collapsed,
    /// How the HTTP body ended. A body can end normally and still hold a failed or truncated
    /// response, so check `result` too.
    pub end: BodyEnd,
    /// From the tap's start to the chunk with the first text, reasoning, audio or tool call.
    pub time_to_first_token: Option<Duration>,
    /// From the tap's start to the body's end.
    pub total_time: Duration,
    /// The content encoding, such as `gzip`, if the body was compressed. Such a body is read only
    /// with the feature `decompress`.
    pub compression: Option<String>,
    /// The HTTP status, if the tap was given one.
    pub status: Option<u16>,
    /// How many bytes of body passed through, counted before any decompression.
    pub len: u64,
}

/// How a body that a [`Tap`] watched came to its end.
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

type OnDelta = Box<dyn FnMut(Delta<'_>) + Send + Sync>;

struct Progress {
    tap: Tap,
    inflater: Inflater,
    collapser: Collapser,
    listener: Listener,
    len: u64,
}

struct Listener {
    on_delta: Option<OnDelta>,
    first_token: Option<Instant>,
    /// When the latest chunk came, for as long as there has been no token.
    arrival: Instant,
}

impl<F: FnOnce(Observation)> Watch<F> {
    pub fn new(mut tap: Tap, on_end: F) -> Self {
        let (inflater, collapser) =
            (Inflater::new(tap.compression.take()), tap.builder.build().after(tap.head));
        let listener = Listener { on_delta: None, first_token: None, arrival: tap.start };
        Self(Some((Box::new(Progress { tap, inflater, collapser, listener, len: 0 }), on_end)))
    }

    pub fn listen(&mut self, on_delta: OnDelta) {
        if let Some((progress, _)) = &mut self.0 {
            progress.listener.on_delta = Some(on_delta);
        }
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
        if self.listener.first_token.is_none() {
            self.listener.arrival = Instant::now();
        }
        self.inflater.push(chunk, &mut |plain| self.listener.feed(&mut self.collapser, plain));
    }

    fn finish(self: Box<Self>, end: BodyEnd) -> Observation {
        let Self { tap: Tap { start, status, .. }, mut inflater, mut collapser, mut listener, len } =
            *self;
        let total_time = start.elapsed();
        let damage = inflater.finish(&mut |plain| listener.feed(&mut collapser, plain));
        // If the reading stopped early, the events tell what is missing. The coding's trailer holds none.
        let damage = damage.filter(|it| end == BodyEnd::Ended || it.kind != TruncationKind::Cut);
        let mut result = collapser.finish_with(|delta| match (delta, &damage) {
            (Delta::Truncated(_), Some(_)) => {}
            _ => listener.hear(delta),
        });
        if let Some(damage) = damage {
            listener.hear(Delta::Truncated(result.integrity.truncation.insert(damage)));
        }
        let time_to_first_token =
            listener.first_token.map(|at| at.saturating_duration_since(start));
        let compression = inflater.coding;
        Observation { result, end, time_to_first_token, total_time, compression, status, len }
    }
}

impl Listener {
    /// Tells whether the collapser wants more.
    fn feed(&mut self, collapser: &mut Collapser, plain: &[u8]) -> bool {
        if self.first_token.is_some() && self.on_delta.is_none() {
            collapser.push(plain);
        } else {
            collapser.push_with(plain, |delta| self.hear(delta));
        }
        !collapser.has_stopped()
    }

    fn hear(&mut self, delta: Delta<'_>) {
        if delta.is_token() {
            self.first_token.get_or_insert(self.arrival);
        }
        self.on_delta.iter_mut().for_each(|on_delta| on_delta(delta));
    }
}
