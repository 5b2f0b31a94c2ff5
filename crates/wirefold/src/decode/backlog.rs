//! What comes before a stream shows its dialect, kept so that it can be read once it has.

use std::ops::Range;

use crate::frame::{Carrier, Parcel};
use crate::limits::MAX_BACKLOG;

#[derive(Debug, Default)]
pub(super) struct Backlog {
    entries: Vec<Entry>,
    size: usize,
}

#[derive(Debug)]
struct Entry {
    bytes: Box<[u8]>,
    label: Box<[u8]>,
    carrier: Carrier,
    frame: Range<u64>,
}

impl Backlog {
    /// Tells whether there was room. There always is for one payload, which the frame limit bounds.
    pub fn keep(
        &mut self,
        Parcel { bytes, label, carrier, .. }: Parcel<'_>,
        frame: Range<u64>,
    ) -> bool {
        self.size += size_of::<Entry>() + bytes.len() + label.len();
        let has_room = self.size <= MAX_BACKLOG || self.entries.is_empty();
        if has_room {
            self.entries.push(Entry { bytes: bytes.into(), label: label.into(), carrier, frame });
        }
        has_room
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn parcels(&self) -> impl Iterator<Item = (Parcel<'_>, Range<u64>)> {
        self.entries.iter().map(|Entry { bytes, label, carrier, frame }| {
            (Parcel { bytes, label, carrier: *carrier, shape: None }, frame.clone())
        })
    }
}
