//! The shapes that many streams share, in a trie.
//!
//! A step of the trie is up to 32 literal bytes and then one hole. Matching takes the first step
//! that fits and never goes back, so it is linear. At worst it misses a shape that is there.

use wide::u8x16;

use crate::document::Document;
use crate::hole::{Filling, Hole, expect};
use crate::learn::Outline;
use crate::values::{Anchors, ESCAPED, Place, Values};

/// No longer frame is matched.
pub const MAX_FRAME: usize = 32 << 10;

const LITERAL: usize = 32;
/// Of more steps that could come next, the one that was used longest ago is forgotten.
const MAX_SIBLINGS: usize = 32;
const NONE: u16 = 0;

/// Recognises frames that repeat an earlier one. Each shape comes with the caller's plan `P` for
/// such frames, and belongs to a root: one for each context in which the same bytes mean the same.
#[derive(Debug)]
pub struct Shapes<P> {
    /// The roots first.
    steps: Vec<Step>,
    shapes: Vec<Shape<P>>,
    roots: usize,
    budget: usize,
    /// What the shapes and their plans own.
    heap: usize,
    anchors: Anchors,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Step {
    /// At the end of the array, so that it is compared with bytes that are known to exist.
    literal: [u8; LITERAL],
    len: u8,
    then: Then,
    /// The first step that can follow or, after the last step, the shape.
    next: u16,
    /// The step to try if this one does not fit.
    sibling: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Then {
    #[default]
    More,
    Hole(Filling),
    End,
}

#[derive(Debug)]
struct Shape<P> {
    plan: P,
    head: usize,
    holes: Box<[Hole]>,
    places: Box<[Place]>,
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
    /// Where its document starts. No hole comes before that.
    pub head: usize,
    pub(crate) holes: &'a [Hole],
}

impl<P> Shapes<P> {
    /// No shapes yet. When they would take more than `budget` bytes, all are forgotten, so that
    /// whatever traffic comes next finds room.
    pub const fn new(roots: usize, budget: usize) -> Self {
        Self { steps: Vec::new(), shapes: Vec::new(), roots, budget, heap: 0, anchors: [0; _] }
    }

    /// Matches the frame at the start of `input`, which may go on past it.
    #[inline(always)]
    pub fn find<'a>(&'a mut self, root: usize, input: &'a [u8]) -> Option<Hit<'a, P>> {
        let (frame, steps) = (&input[..input.len().min(MAX_FRAME)], &mut self.steps[..]);
        let (mut parent, mut at, mut holes) = (root, 0, 0);
        let shape = loop {
            let (mut index, mut before) = (steps.get(parent)?.next, NONE);
            let step = loop {
                let step = steps.get(usize::from(index)).filter(|_| index != NONE)?;
                match (step.literal_end(frame, at), step.then) {
                    (Some(start), Then::Hole(filling))
                        if let Some((end, escaped)) = filling.scan(frame, start) =>
                    {
                        holes += 1;
                        self.anchors[holes % self.anchors.len()] =
                            end as u32 | if escaped { ESCAPED } else { 0 };
                        at = end;
                    }
                    (Some(end), Then::More | Then::End) => at = end,
                    _ => {
                        (before, index) = (index, step.sibling);
                        continue;
                    }
                }
                break (step.then, step.next);
            };
            if before != NONE {
                move_to_front(steps, parent, before, index);
            }
            if let (Then::End, shape) = step {
                break &self.shapes[usize::from(shape)];
            }
            parent = index.into();
        };
        let values = Values { frame, text: "", places: &shape.places, anchors: &self.anchors };
        Some(Hit { plan: &shape.plan, values, len: at, head: shape.head, holes: &shape.holes })
    }

    /// Learns the shape of `frame`, in which `document` lies and has been read. The `plan` owns
    /// `plan_size` bytes.
    pub fn learn(
        &mut self,
        root: usize,
        frame: &[u8],
        document: &Document<'_>,
        plan: P,
        plan_size: usize,
    ) {
        let Some(outline) = Outline::of(frame, document) else { return };
        let (head, places, holes) = (outline.head, outline.places(), outline.holes());
        let size = plan_size + size_of_val(&*places) + size_of_val(&*holes);
        // Each of the two lists may double once more.
        let steps = self.steps.len() + holes.len() + frame.len() / LITERAL + 1;
        let lists = steps * size_of::<Step>() + (self.shapes.len() + 1) * size_of::<Shape<P>>();
        if self.steps.is_empty()
            || 2 * lists + self.heap + size > self.budget
            || steps > u16::MAX.into()
        {
            *self = Self::new(self.roots, self.budget);
            self.steps.resize(self.roots, Step::default());
        }
        let mut parent = root;
        for (run, filling) in outline.runs() {
            let (whole, rest) = run.split_at(run.len().saturating_sub(1) / LITERAL * LITERAL);
            whole
                .chunks(LITERAL)
                .for_each(|literal| parent = self.step(parent, literal, Then::More).0);
            let is_new;
            (parent, is_new) = self.step(parent, rest, filling.map_or(Then::End, Then::Hole));
            if filling.is_none() && is_new {
                self.steps[parent].next = self.shapes.len() as u16;
                self.shapes.push(Shape { plan, head, holes, places });
                return self.heap += size;
            }
        }
    }

    /// All the bytes that have been kept of any frame.
    pub fn literals(&self) -> impl Iterator<Item = &[u8]> {
        self.steps.iter().map(|step| &step.literal[LITERAL - usize::from(step.len)..])
    }

    /// Makes a step the first to follow `parent`, and tells whether it is new.
    fn step(&mut self, parent: usize, bytes: &[u8], then: Then) -> (usize, bool) {
        let first = self.steps[parent].next;
        let mut new = Step { len: bytes.len() as u8, then, sibling: first, ..Step::default() };
        new.literal[LITERAL - bytes.len()..].copy_from_slice(bytes);
        let (mut index, mut before) = (first, NONE);
        for place in 1.. {
            let Some(old) = self.steps.get_mut(usize::from(index)).filter(|_| index != NONE) else {
                break;
            };
            if (old.len, old.then, old.literal) == (new.len, then, new.literal) {
                if before != NONE {
                    move_to_front(&mut self.steps, parent, before, index);
                }
                return (index.into(), false);
            }
            if place == MAX_SIBLINGS {
                old.sibling = NONE;
            }
            (before, index) = (index, old.sibling);
        }
        self.steps[parent].next = self.steps.len() as u16;
        self.steps.push(new);
        (self.steps.len() - 1, true)
    }
}

#[inline]
fn move_to_front(steps: &mut [Step], parent: usize, before: u16, index: u16) {
    let first = std::mem::replace(&mut steps[parent].next, index);
    steps[usize::from(before)].sibling =
        std::mem::replace(&mut steps[usize::from(index)].sibling, first);
}

impl Step {
    /// The position after the literal, if that is what `input` has at `at`.
    #[inline(always)]
    fn literal_end(&self, input: &[u8], at: usize) -> Option<usize> {
        let (len, end) = (usize::from(self.len), at + usize::from(self.len));
        let Some(window) = input.get(..end)?.last_chunk::<LITERAL>() else {
            return expect(input, at, &self.literal[LITERAL - len..]);
        };
        let half = |bytes: &[u8; LITERAL], half: usize| u8x16::from(bytes.as_chunks().0[half]);
        let equal = |which| half(window, which).simd_eq(half(&self.literal, which)).to_bitmask();
        (u64::from(!(equal(0) | equal(1) << 16)) >> (LITERAL - len) == 0).then_some(end)
    }
}
