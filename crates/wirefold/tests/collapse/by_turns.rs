//! A caller who listens to some chunks and not to others, and takes snapshots on the way.

use std::ops::Range;

use wirefold::{Builder, Collapsed, Delta, OwnedDelta};

#[derive(Debug, Default, PartialEq)]
pub struct Seen {
    deltas: Vec<(OwnedDelta, Range<u64>)>,
    /// The snapshots, and then the result.
    pub results: Vec<Collapsed>,
}

impl wirefold::internal::Sink for Seen {
    fn delta(&mut self, delta: Delta<'_>, frame: Range<u64>) {
        self.deltas.push((delta.into_owned(), frame));
    }
}

/// The bits of `turns` say which of every eight chunks are listened to.
pub fn watch(builder: Builder, chunks: &[&[u8]], turns: u8) -> Seen {
    let (mut collapser, mut seen) = (builder.build(), Seen::default());
    for (index, chunk) in chunks.iter().enumerate() {
        match turns >> (index % 8) & 1 {
            0 => collapser.push(chunk),
            _ => collapser.push_to(chunk, &mut seen),
        }
        if index % (chunks.len() / 16 + 1) == 0 {
            seen.results.push(collapser.snapshot());
        }
    }
    seen.results.push(collapser.finish());
    seen
}
