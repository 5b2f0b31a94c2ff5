//! What comes before a stream shows its dialect, kept so that it can be read once it has.

use crate::limits::MAX_BACKLOG;
use crate::reader::{Carrier, Source};

#[derive(Debug, Default)]
pub(crate) struct Backlog {
    entries: Vec<Entry>,
    size: usize,
    pub has_done: bool,
}

#[derive(Debug)]
struct Entry {
    payload: Vec<u8>,
    label: Vec<u8>,
    carrier: Carrier,
    offset: u64,
}

impl Backlog {
    /// Tells whether there was room. There always is for one payload, which the frame limit bounds.
    pub fn keep(&mut self, payload: &[u8], source: Source<'_>) -> bool {
        let Source { label, carrier, offset, .. } = source;
        self.size += size_of::<Entry>() + payload.len() + label.len();
        let has_room = self.size <= MAX_BACKLOG || self.entries.is_empty();
        if has_room {
            self.entries.push(Entry {
                payload: payload.into(),
                label: label.into(),
                carrier,
                offset,
            });
        }
        has_room
    }

    pub fn payloads(&self) -> impl Iterator<Item = (&[u8], Source<'_>)> {
        self.entries.iter().map(|Entry { payload, label, carrier, offset }| {
            (&payload[..], Source { offset: *offset, frame: None, label, carrier: *carrier })
        })
    }
}
