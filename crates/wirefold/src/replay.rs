//! Applies frames that repeat an earlier one, without parsing them.

use json_shape::{Cache, Document, Run, Values};

use crate::assemble::{Assembler, Listener};
use crate::op::Op;
use crate::plan::{MAX_OPS, Plan};

/// How many hits to let pass, at most, before trying again for a run.
const LONGEST_WAIT: u32 = 255;
/// A run needs its own copy of the frame, which an idle stream would keep.
const MAX_RUN_FRAME: usize = 2048;

#[derive(Debug, Default)]
pub(crate) struct Replayer {
    shapes: Cache<Plan>,
    run: Run,
    /// While the run holds: where the payload starts in its frames.
    run_head: Option<usize>,
    run_hits: u64,
    /// Hits to let pass before the next run. Runs that never repeat, as when the usage changes in
    /// every event, make the wait grow.
    wait: u32,
    last_wait: u32,
}

/// What the framer knows of the frame at the start of the input.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub offset: u64,
    pub min_len: usize,
    pub max_len: usize,
    /// Where its payload starts, if the bytes before that do not settle it.
    pub head: Option<usize>,
}

impl Bounds {
    #[inline]
    pub fn up_to(max_len: usize, offset: u64) -> Self {
        Self { offset, min_len: 0, max_len, head: None }
    }

    #[inline]
    pub fn exactly(frame: &[u8], offset: u64) -> Self {
        Self { offset, min_len: frame.len(), max_len: frame.len(), head: None }
    }

    #[inline(always)]
    pub fn admit(&self, len: usize, head: usize) -> bool {
        (self.min_len..=self.max_len).contains(&len) && self.head.is_none_or(|own| own == head)
    }
}

impl Replayer {
    /// If `input` starts with a frame of a known shape, applies it and gives its length.
    #[inline(always)]
    pub fn replay(
        &mut self,
        input: &[u8],
        bounds: Bounds,
        assembler: &mut Assembler,
        listener: &mut Listener<'_>,
    ) -> Option<usize> {
        if let Some(head) = self.run_head
            && let Some((len, token)) = self.run.next(input)
            && bounds.admit(len, head)
            && assembler.append_again(token, listener)
        {
            self.run_hits += 1;
            return Some(len);
        }
        self.replay_from_cache(input, bounds, assembler, listener)
    }

    /// Notes a payload that was parsed and applied, and learns its shape if it has a `frame`.
    pub fn learn(
        &mut self,
        frame: Option<&[u8]>,
        document: &Document<'_>,
        ops: &[Op],
        values: &Values<'_>,
    ) {
        self.end_run();
        match frame.filter(|_| ops.len() <= MAX_OPS) {
            Some(frame) => {
                self.shapes.learn(frame, document, |holes| Plan::new(ops, values, holes))
            }
            None => self.shapes.interrupt(),
        }
    }

    #[inline(never)]
    fn replay_from_cache(
        &mut self,
        input: &[u8],
        bounds: Bounds,
        assembler: &mut Assembler,
        listener: &mut Listener<'_>,
    ) -> Option<usize> {
        let hit = self.shapes.find(input)?;
        let (len, plan) = (hit.len, hit.plan);
        if !bounds.admit(len, plan.head) {
            self.shapes.interrupt();
            return None;
        }
        assembler.apply(plan.ops(hit.consecutive), &hit.values, bounds.offset, listener);

        let was_in_vain = self.run_head.is_some() && self.run_hits == 0;
        let token = plan.token.filter(|_| self.wait == 0 && !was_in_vain && len <= MAX_RUN_FRAME);
        let has_run =
            token.is_some_and(|token| assembler.can_append_again() && self.run.narrow(&hit, token));
        let head = has_run.then_some(plan.head);
        self.wait = self.wait.saturating_sub(1);
        self.end_run();
        self.run_head = head;
        Some(len)
    }

    #[inline]
    fn end_run(&mut self) {
        if self.run_head.take().is_some() {
            let hits = std::mem::take(&mut self.run_hits);
            self.shapes.count_hits(hits);
            self.last_wait = if hits == 0 { (self.last_wait * 2 + 1).min(LONGEST_WAIT) } else { 0 };
            self.wait = self.last_wait;
        }
    }
}
