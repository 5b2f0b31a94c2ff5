//! The tapes whose responses have ended and that are still being written.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::watch;
use wirefold_tape::Key;

use crate::tapes::ScopeName;

type Tapes = watch::Sender<BTreeMap<u64, (ScopeName, Key)>>;

#[derive(Default)]
pub struct Saving {
    tapes: Tapes,
    next_id: AtomicU64,
}

/// Dropping it says that the tape is written, or never will be.
pub struct Ticket {
    tapes: Tapes,
    id: u64,
}

impl Saving {
    pub fn begin(&self, scope: &ScopeName, key: Key) -> Ticket {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        self.tapes.send_if_modified(|tapes| tapes.insert(id, (scope.clone(), key)).is_some());
        Ticket { tapes: self.tapes.clone(), id }
    }

    /// Waits for the tapes of `scope` that are being written now: all, or those of one request.
    pub async fn wait(&self, scope: &ScopeName, key: Option<Key>) {
        let is_wanted =
            |tape: &(ScopeName, Key)| tape.0 == *scope && key.is_none_or(|k| k == tape.1);
        let wanted = |(id, tape): (&u64, _)| is_wanted(tape).then_some(*id);
        let ids: Vec<_> = self.tapes.borrow().iter().filter_map(wanted).collect();
        let mut changes = self.tapes.subscribe();
        let _ = changes.wait_for(|tapes| !ids.iter().any(|id| tapes.contains_key(id))).await;
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.tapes.send_modify(|tapes| drop(tapes.remove(&self.id)));
    }
}
