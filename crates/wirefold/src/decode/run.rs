//! A stretch of frames in which only the token and a few counters are news.
//!
//! In a busy proxy, a stream's state has left the processor's caches by its next event. So a run has
//! all that it needs in one place, and holds its tokens there until something else needs the message.

use std::mem;

use json_shape::{Counts, Hit, MAX_FRAME, Pattern, Ref};
use stream_collapse::Field;
use stream_collapse::message::At;

use super::cache::{Candidate, Extent};
use super::counters::Counters;
use super::progress::Progress;
use crate::apply::Assembly;
use crate::frame::{Framing, checked_shape};
use crate::sink::Outlet;

/// With this much text held, a run takes no more until it has settled.
const MAX_HELD: usize = 384;
/// Leaves room for one more token of the usual length.
const CAPACITY: usize = MAX_HELD + 128;

/// The fields are in the order in which a frame needs them.
#[derive(Debug)]
#[repr(C)]
pub(crate) struct Run {
    /// The next chunk starts with a frame, and may be taken without telling the framer.
    is_alone: bool,
    has_hit: bool,
    has_counters: bool,
    /// The frames' only counter is a sequence number, which must go up by one.
    is_numbered: bool,
    /// There is none if the frames are the payloads out of wrappers.
    framing: Option<Framing>,
    field: Field,
    /// Where the payload starts in a frame.
    head: u16,
    /// No frame up to this length can pass a limit. It is zero when there is no run.
    max_len: usize,
    /// Where the frames that it has taken end in the stream.
    offset: u64,
    /// The tokens that the message lacks, decoded. A sink has had them already.
    text: Vec<u8>,
    at: At,
    /// The counters of the last frame.
    counts: Counts,
    pattern: Pattern,
    pub(super) counters: Counters,
    /// Chances to let pass before the next run. Runs that never repeat make the wait grow.
    wait: u8,
    last_wait: u8,
}

impl Default for Run {
    #[inline]
    fn default() -> Self {
        Self {
            is_alone: false,
            has_hit: false,
            has_counters: false,
            is_numbered: false,
            framing: None,
            field: Field::Text,
            head: 0,
            max_len: 0,
            offset: 0,
            text: Vec::new(),
            at: At { choice: 0, block: 0 },
            counts: Counts::default(),
            pattern: Pattern::default(),
            counters: Counters::default(),
            wait: 0,
            last_wait: 0,
        }
    }
}

impl Run {
    /// Tells whether a frame that could start a run should.
    #[inline]
    pub(super) fn is_due(&mut self) -> bool {
        self.wait = self.wait.saturating_sub(1);
        self.wait == 0
    }

    /// Starts with the frames after `hit`, which has been applied and changed only its `token`'s block
    /// and the holes that have a bit in `counters`. It may have a sequence `number`.
    pub(super) fn start<P>(
        &mut self,
        hit: &Hit<'_, P>,
        token: Ref,
        counters: u128,
        number: Option<Ref>,
        candidate: &Candidate<'_>,
        progress: &Progress,
    ) {
        // An event with both a token and a number has no usage.
        let number = number.and_then(|it| hit.hole_of(it).zip(progress.state.sequence_number()));
        let holes = number.map_or(counters, |(hole, _)| 1 << hole);
        if let Some(at) = progress.assembly.token_target()
            && self.pattern.narrow(hit, token, holes).is_some()
        {
            (self.is_numbered, self.counts[0]) = (number.is_some(), number.map_or(0, |it| it.1));
            (self.at, self.field) = (at, progress.assembly.message.block(at).field());
            self.framing =
                Some(candidate.framing).filter(|_| candidate.extent != Extent::Unwrapped);
            (self.head, self.has_counters, self.has_hit) = (hit.head as u16, counters != 0, false);
            self.text.reserve_exact(CAPACITY);
            self.measure_room(progress);
        }
    }

    /// Settles, because the next frame may change what the run's frames do.
    #[inline]
    pub(super) fn end(&mut self, progress: &mut Progress) {
        if self.max_len > 0 {
            self.settle(progress);
            self.last_wait = if self.has_hit { 0 } else { self.last_wait << 1 | 1 };
            (self.wait, self.max_len) = (self.last_wait, 0);
        }
    }

    /// Brings the message up to date.
    #[inline]
    fn settle(&mut self, progress: &mut Progress) {
        self.settle_to(progress, &mut Outlet::to(None));
    }

    /// `out` only hears of the usage.
    fn settle_to(&mut self, progress: &mut Progress, out: &mut Outlet<'_>) {
        if !self.text.is_empty() {
            self.add_to(&mut progress.assembly, out);
            if self.is_numbered {
                progress.state.skip_to_number(self.counts[0]);
            }
            self.text.clear();
            self.text.shrink_to(2 * CAPACITY);
            self.measure_room(progress);
        }
    }

    /// Adds what is held, for which there is room.
    pub(super) fn add_to(&self, assembly: &mut Assembly, out: &mut Outlet<'_>) {
        if !self.text.is_empty() {
            _ = assembly.message.edit(&mut ()).append_text(self.at, &self.text);
            if self.has_counters {
                _ = self.counters.apply(&self.counts, &mut assembly.to(out));
            }
        }
    }

    /// A frame adds less to the message than its own length.
    fn measure_room(&mut self, progress: &Progress) {
        let room = progress.assembly.message.room().bytes.saturating_sub(MAX_HELD);
        let max_len = room.min(progress.limits.frame).min(MAX_FRAME);
        self.max_len = if progress.truncation.is_none() { max_len } else { 0 };
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    /// Follows a [`take_from`](Self::take_from) that has used up a chunk.
    #[inline]
    pub(super) fn leave_alone(&mut self) {
        self.is_alone = self.max_len > 0;
    }

    /// If it was left alone, gives where it has got to.
    #[inline]
    pub(super) fn rejoin(&mut self) -> Option<u64> {
        mem::take(&mut self.is_alone).then_some(self.offset)
    }

    /// Takes what it can of a chunk with no help, and gives the rest.
    #[inline(always)]
    pub(super) fn take_alone<'a>(&mut self, chunk: &'a [u8], out: &mut Outlet<'_>) -> &'a [u8] {
        if self.is_alone && !self.owes_usage(out) { self.take_frames(chunk, out) } else { chunk }
    }

    /// Takes the frames that `input` starts with, at `offset` in the stream, and gives the rest.
    #[inline(always)]
    pub(super) fn take_from<'a>(
        &mut self,
        input: &'a [u8],
        offset: u64,
        progress: &mut Progress,
        out: &mut Outlet<'_>,
    ) -> &'a [u8] {
        self.offset = offset;
        if self.max_len == 0 {
            return input;
        }
        self.settled(progress, out, |run, out| run.take_frames(input, out))
    }

    /// Takes a frame that has been cut out already, if it is one of the run.
    #[inline(always)]
    pub(super) fn take_one(
        &mut self,
        candidate: &Candidate<'_>,
        progress: &mut Progress,
        out: &mut Outlet<'_>,
    ) -> bool {
        let bytes = candidate.bytes;
        self.max_len > 0
            && candidate.admit(bytes.len(), self.head.into(), out)
            && self.settled(progress, out, |run, out| {
                let held = run.text.len();
                let is_taken = bytes.len() <= run.max_len && run.read(bytes, true).is_some();
                is_taken.then(|| run.tell(held, out)).is_some()
            })
    }

    /// Makes room before frames are taken, and gives a sink its usage afterwards.
    #[inline(always)]
    fn settled<T>(
        &mut self,
        progress: &mut Progress,
        out: &mut Outlet<'_>,
        take: impl FnOnce(&mut Self, &mut Outlet<'_>) -> T,
    ) -> T {
        if self.text.len() >= MAX_HELD || self.owes_usage(out) {
            self.settle(progress);
        }
        let taken = take(self, out);
        if self.owes_usage(out) {
            self.settle_to(progress, out);
        }
        taken
    }

    /// A sink must hear of each frame's usage, which only the message can work out.
    #[inline(always)]
    fn owes_usage(&self, out: &Outlet<'_>) -> bool {
        self.has_counters && out.sink.is_some()
    }

    #[inline(never)]
    fn take_frames<'a>(&mut self, mut input: &'a [u8], out: &mut Outlet<'_>) -> &'a [u8] {
        let Some(framing) = self.framing else { return input };
        while let [first, rest @ ..] = input {
            if framing.lies_between_frames(*first) {
                (input, self.offset) = (rest, self.offset + 1);
                continue;
            }
            let (held, window) = (self.text.len(), &input[..input.len().min(self.max_len)]);
            if held >= MAX_HELD || held > 0 && self.owes_usage(out) {
                break;
            }
            let (shape, whole) = match framing {
                Framing::EventStream => match checked_shape(window, self.head.into()) {
                    Some((shape, len)) => (shape, Some(len)),
                    None => break,
                },
                _ => (window, None),
            };
            let Some(len) = self.read(shape, whole.is_some()) else { break };
            let len = whole.unwrap_or(len);
            (input, self.offset) = (&input[len..], self.offset + len as u64);
            if out.sink.is_some() {
                out.frame = self.offset - len as u64..self.offset;
                self.tell(held, out);
            }
        }
        input
    }

    /// Holds the token of the frame that `bytes` start with, or that they are.
    #[inline(always)]
    fn read(&mut self, bytes: &[u8], is_whole: bool) -> Option<usize> {
        let (held, mut counts) = (self.text.len(), Counts::default());
        let len = self.pattern.read(bytes, &mut self.text, &mut counts);
        let is_next = !self.is_numbered || counts[0].wrapping_sub(1) == self.counts[0];
        let Some(len) = len.filter(|&len| is_next && (!is_whole || len == bytes.len())) else {
            self.text.truncate(held);
            return None;
        };
        if self.has_counters || self.is_numbered {
            self.counts = counts;
        }
        if !mem::replace(&mut self.has_hit, true) {
            self.pattern.tighten(&bytes[..len]);
        }
        Some(len)
    }

    #[inline(always)]
    fn tell(&self, held: usize, out: &mut Outlet<'_>) {
        if let Some(sink) = &mut out.sink {
            sink.append(self.at, self.field, &self.text[held..], &out.frame);
        }
    }
}
