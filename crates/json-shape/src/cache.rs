//! The few shapes that one stream keeps, and the decision when to stop trying.

use crate::document::Document;
use crate::learn::{Draft, Holes};
use crate::shape::Shape;
use crate::values::{Anchors, Values};

/// Enough for eight interleaved choices.
const MAX_SHAPES: usize = 8;
/// Older shapes are evicted to stay under this many bytes.
const BUDGET: usize = 6 * 1024;
/// A shape alone in the cache may have this many literal bytes.
const MAX_LITERAL: usize = 16 * 1024;
/// How far lessons may outnumber hits before the cache pauses.
const MAX_CREDIT: u32 = 12;
/// The lessons allowed after a pause.
const RETRY_CREDIT: u32 = 3;
/// The frames to let pass at first. Most streams are short, and would not repay a lesson.
const WARM_UP: u32 = 3;
const FIRST_PAUSE: u32 = 16;
const LONGEST_PAUSE: u32 = 1024;

/// Recognises frames that repeat an earlier one. Each shape comes with the caller's plan `P` for
/// such frames.
#[derive(Debug)]
pub struct Cache<P> {
    entries: Vec<Entry<P>>,
    anchors: Anchors,
    /// The entry that was last hit or learned.
    last: usize,
    /// Whether no other frame has come since.
    unbroken: bool,
    /// Counts hits and lessons.
    clock: u64,
    last_lesson: u64,
    credit: u32,
    /// Frames left to let pass without matching or learning.
    paused: u32,
    next_pause: u32,
}

#[derive(Debug)]
struct Entry<P> {
    shape: Shape,
    plan: P,
    /// The entry that was hit after this one, and so is tried first.
    successor: usize,
    used: u64,
}

/// A frame that repeats an earlier one.
#[derive(Debug)]
pub struct Hit<'a, P> {
    /// The plan that was made for the earlier frame.
    pub plan: &'a P,
    /// This frame's values.
    pub values: Values<'a>,
    /// This frame's length.
    pub len: usize,
    /// Whether the frame just before had the same shape.
    pub consecutive: bool,
    pub(crate) shape: &'a Shape,
}

impl<P> Cache<P> {
    /// An empty cache, which has allocated nothing.
    pub fn new() -> Self {
        Self {
            entries: Vec::new(),
            anchors: [0; _],
            last: 0,
            unbroken: false,
            clock: 0,
            last_lesson: 0,
            credit: MAX_CREDIT,
            paused: WARM_UP,
            next_pause: FIRST_PAUSE,
        }
    }

    /// Matches the frame at the start of `input`, which may go on past it.
    #[inline(always)]
    pub fn find<'a>(&'a mut self, input: &'a [u8]) -> Option<Hit<'a, P>> {
        if self.paused > 0 {
            return None;
        }
        let likeliest = self.entries.get(self.last)?.successor;
        let expected = self.entries.get(likeliest);
        let (index, (len, escaped)) =
            match expected.and_then(|entry| entry.shape.matches(input, &mut self.anchors)) {
                Some(found) => (likeliest, found),
                None => self.search(input, likeliest)?,
            };
        let consecutive = self.unbroken & (index == self.last);
        (self.last, self.unbroken) = (index, true);
        self.clock += 1;
        let entry = &mut self.entries[index];
        entry.used = self.clock;
        let values = Values {
            frame: input,
            text: "",
            places: &entry.shape.places,
            anchors: &self.anchors,
            escaped,
        };
        Some(Hit { plan: &entry.plan, values, len, consecutive, shape: &entry.shape })
    }

    #[inline(never)]
    fn search(&mut self, input: &[u8], tried: usize) -> Option<(usize, (usize, bool))> {
        let mut others = self.entries.iter().enumerate().filter(|&(index, _)| index != tried);
        let found = others.find_map(|(index, entry)| {
            Some((index, entry.shape.matches(input, &mut self.anchors)?))
        })?;
        self.entries[self.last].successor = found.0;
        Some(found)
    }

    /// Notes a frame that was neither hit nor taught, so that the next hit is not consecutive.
    #[inline]
    pub fn interrupt(&mut self) {
        self.unbroken = false;
    }

    /// Credits the last shape with frames that its [`Run`](crate::Run) matched.
    pub fn count_hits(&mut self, hits: u64) {
        self.clock += hits;
    }

    /// Offers a frame that missed. `document` lies within `frame`, and has been read. Only frames
    /// with a [token](crate::Value::token) are kept, and only while that pays.
    pub fn learn(
        &mut self,
        frame: &[u8],
        document: &Document<'_>,
        plan: impl FnOnce(Holes<'_>) -> P,
    ) {
        self.interrupt();
        if !self.pay_for_lesson() {
            return;
        }
        let Some(mut draft) = Draft::new(frame, document) else { return };
        let superseded = self.entries.iter().rposition(|entry| draft.widen(&entry.shape));
        let head = draft.head;
        let Some(shape) = draft.finish(MAX_LITERAL) else { return };
        if let Some(index) = superseded {
            self.entries.remove(index);
        }
        self.make_room(shape.heap_size());
        let plan = plan(Holes { places: &shape.places, head });
        (self.last, self.unbroken) = (self.entries.len(), true);
        self.entries.push(Entry { shape, plan, successor: self.last, used: self.clock });
    }

    fn pay_for_lesson(&mut self) -> bool {
        if self.paused > 0 {
            self.paused -= 1;
            return false;
        }
        let hits = (self.clock - self.last_lesson).min(MAX_CREDIT.into()) as u32;
        self.clock += 1;
        self.last_lesson = self.clock;
        if hits == MAX_CREDIT {
            self.next_pause = FIRST_PAUSE;
        }
        let credit = (self.credit + hits).min(MAX_CREDIT).checked_sub(1);
        if credit.is_none() {
            self.paused = self.next_pause;
            self.next_pause = (self.next_pause * 2).min(LONGEST_PAUSE);
        }
        self.credit = credit.unwrap_or(RETRY_CREDIT);
        credit.is_some()
    }

    fn make_room(&mut self, needed: usize) {
        let size =
            |entries: &[Entry<P>]| entries.iter().map(|e| e.shape.heap_size()).sum::<usize>();
        while self.entries.len() >= MAX_SHAPES || size(&self.entries) + needed > BUDGET {
            let stalest = self.entries.iter().enumerate().min_by_key(|(_, entry)| entry.used);
            let Some((index, _)) = stalest else { break };
            self.entries.remove(index);
        }
    }
}

impl<P> Default for Cache<P> {
    fn default() -> Self {
        Self::new()
    }
}
