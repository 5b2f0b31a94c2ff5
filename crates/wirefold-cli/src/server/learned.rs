//! The tapes that `replay --upstream` has made in this run. Only their names stay in memory.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;

use wirefold::Outcome;
use wirefold_tape::{Ending, Key, Tape};

use super::lock;
use super::scope::ScopeName;
use super::store::Slot;

#[derive(Default)]
pub struct Learned(Mutex<HashMap<(ScopeName, Key), BTreeMap<u64, NewTape>>>);

struct NewTape {
    path: PathBuf,
    has_failed: bool,
}

impl Learned {
    pub fn add(&self, scope: &ScopeName, slot: Slot, path: PathBuf, tape: &Tape) {
        let new = NewTape { path, has_failed: has_failed(tape) };
        lock(&self.0).entry((scope.clone(), slot.key)).or_default().insert(slot.rank, new);
    }

    /// The tape of this rank, or else the last one, unless that is a failure, which the client's
    /// retry has to get past.
    pub fn find(&self, scope: &ScopeName, slot: Slot) -> Option<PathBuf> {
        let all = lock(&self.0);
        let tapes_in = |scope: &ScopeName| all.get(&(scope.clone(), slot.key));
        let own = tapes_in(scope);
        let last = || own.or(tapes_in(&ScopeName::default()))?.values().next_back();
        let same_rank = own.and_then(|tapes| tapes.get(&slot.rank));
        same_rank.or_else(|| last().filter(|last| !last.has_failed)).map(|new| new.path.clone())
    }
}

/// A stream can fail, or stop short, after its status said that all was well.
fn has_failed(tape: &Tape) -> bool {
    let result = tape.collapse();
    tape.status().as_u16() >= 400
        || tape.ending() != Ending::Normal
        || result.error.is_some()
        || result.dialect.is_some() && result.outcome() != Outcome::Complete
}
