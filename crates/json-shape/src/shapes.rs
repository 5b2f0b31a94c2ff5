//! The shapes that many streams share, each with its caller's plan.

use crate::document::Document;
use crate::hole::{Filling, Hole};
use crate::learn::Outline;
use crate::trie::Trie;
use crate::values::{Place, Values};

/// No longer frame is matched.
pub const MAX_FRAME: usize = 32 << 10;

/// Recognises frames that repeat an earlier one. Each shape comes with the caller's plan `P` for
/// such frames, and belongs to a root: one for each context in which the same bytes mean the same.
#[derive(Debug)]
pub struct Shapes<P> {
    trie: Trie,
    shapes: Vec<Shape<P>>,
    roots: usize,
    budget: usize,
    /// What the shapes and their plans own.
    heap: usize,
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
        Self { trie: Trie::new(), shapes: Vec::new(), roots, budget, heap: 0 }
    }

    /// Matches the frame at the start of `input`, which may go on past it.
    #[inline(always)]
    pub fn find<'a>(&'a mut self, root: usize, input: &'a [u8]) -> Option<Hit<'a, P>> {
        let frame = &input[..input.len().min(MAX_FRAME)];
        let (shape, len) = self.trie.find(root, frame)?;
        let Shape { plan, head, holes, places } = &self.shapes[shape];
        let values = Values { frame, text: "", places, anchors: &self.trie.anchors };
        Some(Hit { plan, values, len, head: *head, holes })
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
        self.add(root, frame.len(), outline.runs(), Shape { plan, head, holes, places }, plan_size);
    }

    /// Learns a frame that holds no document, and so must recur byte for byte.
    pub fn learn_exact(&mut self, root: usize, frame: &[u8], plan: P, plan_size: usize) {
        let places = Box::new([Place::fixed(0, 0, false)]);
        let shape = Shape { plan, head: 0, holes: Box::new([]), places };
        self.add(root, frame.len(), [(frame, None)].into_iter(), shape, plan_size);
    }

    fn add<'a>(
        &mut self,
        root: usize,
        len: usize,
        runs: impl Iterator<Item = (&'a [u8], Option<Filling>)>,
        shape: Shape<P>,
        plan_size: usize,
    ) {
        let size = plan_size + size_of_val(&*shape.places) + size_of_val(&*shape.holes);
        let shapes = (self.shapes.len() + 1) * size_of::<Shape<P>>();
        // Each of the two lists may double once more.
        let total = |steps| 2 * (steps + shapes) + self.heap + size;
        if self.trie.size_with(len, shape.holes.len()).is_none_or(|it| total(it) > self.budget) {
            (self.shapes, self.heap) = (Vec::new(), 0);
            self.trie.reset(self.roots);
        }
        if self.trie.add(root, runs, self.shapes.len()) {
            self.shapes.push(shape);
            self.heap += size;
        }
    }

    /// All the bytes that have been kept of any frame.
    pub fn literals(&self) -> impl Iterator<Item = &[u8]> {
        self.trie.literals()
    }
}
