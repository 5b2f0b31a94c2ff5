//! The tapes that `replay --upstream` has made in this run. Only their names stay in memory.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;

use wirefold_tape::{Key, Tape};

use crate::lock::lock;
use crate::tapes::ScopeName;
use crate::tapes::outcome::Grade;
use crate::tapes::store::Slot;

#[derive(Default)]
pub struct NewTapes(Mutex<HashMap<(ScopeName, Key), BTreeMap<u64, NewTape>>>);

struct NewTape {
    path: PathBuf,
    has_failed: bool,
}

impl NewTapes {
    pub fn add(&self, scope: &ScopeName, slot: Slot, path: PathBuf, tape: &Tape) {
        let new = NewTape { path, has_failed: Grade::of(tape) != Grade::Success };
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
