//! Our block for each of a provider's numbers, and each kind under it.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use stream_collapse::Kind;
use stream_collapse::message::At;

/// Up to this many are quicker to search than to index.
const FEW: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Numbered {
    latest: SmallVec<[((i64, Kind), At); FEW]>,
    earlier: BTreeMap<(i64, Kind), At>,
}

impl Numbered {
    #[inline]
    pub fn get(&self, key: (i64, Kind)) -> Option<At> {
        let latest = self.latest.iter().find(|entry| entry.0 == key);
        latest.map(|entry| entry.1).or_else(|| self.earlier.get(&key).copied())
    }

    pub fn insert(&mut self, key: (i64, Kind), at: At) {
        if self.latest.len() == FEW {
            let (key, at) = self.latest.remove(0);
            self.earlier.insert(key, at);
        }
        self.latest.push((key, at));
    }

    pub fn forget(&mut self, number: i64) {
        self.latest.retain(|entry| entry.0.0 != number);
        if !self.earlier.is_empty() {
            self.earlier
                .extract_if((number, Kind::Text)..=(number, Kind::Other), |_, _| true)
                .for_each(drop);
        }
    }
}
