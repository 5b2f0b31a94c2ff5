//! One recording of a scope: its requests, and what became of each.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

use tempfile::TempPath;
use wirefold_tape::Key;

use crate::lock::lock;
use crate::tapes::listing::TapeFile;
use crate::tapes::outcome::Grade;
use crate::tapes::scope_name::ScopeName;

pub struct Batch {
    pub scope: ScopeName,
    pub(super) state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    ranks: HashMap<Key, u64>,
    reserved: usize,
    /// How many slots are reserved and not yet filled.
    pub open: usize,
    pub attempts: Vec<Attempt>,
    pub phase: Phase,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Phase {
    #[default]
    Recording,
    /// The scope has ended, and waits for its open slots.
    Ending {
        has_passed: bool,
    },
    Replaced,
    /// The earlier tapes stayed.
    Discarded,
}

/// A request's place in its batch and among its equals, taken when it arrives.
#[derive(Clone, Copy)]
pub struct Slot {
    pub key: Key,
    pub rank: u64,
    pub(super) order: usize,
    pub(super) arrived: Instant,
}

pub(super) struct Attempt {
    pub slot: Slot,
    /// What messages call the request.
    pub asked: String,
    /// None if there was no answer to record, or its tape could not be written.
    pub tape: Option<NewTape>,
    pub is_lost: bool,
}

pub(super) struct NewTape {
    pub place: Place,
    /// Its file if the requests keep their order of arrival.
    pub path: PathBuf,
    pub grade: Grade,
    pub request_size: usize,
    pub last_byte_at: Instant,
}

pub(super) enum Place {
    /// With no earlier tape to protect, it went to its place at once.
    Published(TapeFile),
    Staged(TempPath),
}

impl Batch {
    pub fn new(scope: ScopeName) -> Self {
        Self { scope, state: Mutex::default() }
    }

    /// The slot must go to [`Store::fill`](super::Store::fill), or the batch can never end.
    pub fn reserve(&self, key: Key) -> Slot {
        let State { ranks, reserved, open, .. } = &mut *lock(&self.state);
        let rank = ranks.entry(key).or_default();
        let slot = Slot { key, rank: *rank, order: *reserved, arrived: Instant::now() };
        (*rank, *reserved, *open) = (*rank + 1, *reserved + 1, *open + 1);
        slot
    }

    pub fn has_open_slots(&self) -> bool {
        lock(&self.state).open > 0
    }
}
