//! A few fields in one buffer: for each, the lengths of its name and value, and then those.

use std::iter;

/// With more fields or bytes than this, searching and shifting would no longer be quick.
const MAX_FIELDS: usize = 24;
const MAX_BYTES: usize = 8 << 10;
const HEADER: usize = 3;

#[derive(Clone, Default)]
pub(super) struct Packed {
    bytes: Vec<u8>,
    /// A bit for each name, so that most new ones need no search.
    names: u32,
    count: u8,
}

/// Where a field's header, value and end are.
#[derive(Clone, Copy)]
pub(super) struct Place(usize, usize, usize);

impl Packed {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub fn find(&self, key: &[u8]) -> Option<Place> {
        if self.names & bit(key) == 0 {
            return None;
        }
        self.places().find(|&place| self.key(place) == key)
    }

    #[inline]
    pub fn value(&self, Place(_, start, end): Place) -> &[u8] {
        &self.bytes[start..end]
    }

    /// Replaces the value at `place`, or else adds a field. Tells whether there was room.
    #[inline]
    pub fn set(&mut self, place: Option<Place>, key: &[u8], json: &[u8]) -> bool {
        let (Ok(key_len), [low, high]) =
            (u8::try_from(key.len()), (json.len() as u16).to_le_bytes())
        else {
            return false;
        };
        match place {
            Some(Place(_, start, end)) if end - start == json.len() => {
                self.bytes[start..end].copy_from_slice(json)
            }
            _ if self.bytes.len() + json.len() > MAX_BYTES => return false,
            Some(Place(header, start, end)) => {
                let len = self.bytes.len();
                let new_len = len - (end - start) + json.len();
                self.bytes.resize(len.max(new_len), 0);
                self.bytes.copy_within(end..len, start + json.len());
                self.bytes.truncate(new_len);
                self.bytes[start..start + json.len()].copy_from_slice(json);
                self.bytes[header + 1..header + HEADER].copy_from_slice(&[low, high]);
            }
            None if usize::from(self.count) == MAX_FIELDS => return false,
            None => {
                // Most usage objects fit in this.
                if self.count == 0 {
                    self.bytes = Vec::with_capacity(384);
                }
                self.bytes.extend_from_slice(&[key_len, low, high]);
                self.bytes.extend_from_slice(key);
                self.bytes.extend_from_slice(json);
                (self.names, self.count) = (self.names | bit(key), self.count + 1);
            }
        }
        true
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.places().map(|place| (self.key(place), self.value(place)))
    }

    #[inline]
    fn key(&self, Place(header, start, _): Place) -> &[u8] {
        &self.bytes[header + HEADER..start]
    }

    #[inline]
    fn places(&self) -> impl Iterator<Item = Place> {
        let mut next = 0;
        iter::from_fn(move || {
            let (header, &[key_len, low, high]) = (next, self.bytes.get(next..)?.first_chunk()?);
            let start = header + HEADER + usize::from(key_len);
            next = start + usize::from(u16::from_le_bytes([low, high]));
            Some(Place(header, start, next))
        })
    }
}

#[inline]
fn bit(key: &[u8]) -> u32 {
    1 << ((key.len() + key.first().map_or(0, |&byte| usize::from(byte))) % 32)
}
