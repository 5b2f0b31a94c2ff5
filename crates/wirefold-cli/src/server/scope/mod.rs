//! Scopes: the subfolders that keep one test's tapes and ranks apart from another's.

pub mod control;
mod journal;
mod name;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub use self::journal::Entry;
use self::journal::{Bodies, Journal};
pub use self::name::ScopeName;
use super::lock;
use super::store::Batch;

pub const HEADER: &str = "x-wirefold-scope";

#[derive(Default)]
pub struct Scopes {
    state: Mutex<State>,
    bodies: Arc<Bodies>,
}

#[derive(Default)]
struct State {
    current: ScopeName,
    visits: HashMap<ScopeName, Arc<Visit>>,
}

/// What has happened in a scope since it was last started.
pub struct Visit {
    pub batch: Arc<Batch>,
    pub journal: Journal,
    /// How often each run of equal tapes has been asked for, by the name of its first.
    turns: Mutex<HashMap<String, usize>>,
}

impl Scopes {
    /// The visit to the scope that a request names, or else to the current one.
    pub fn visit(&self, named: Option<ScopeName>) -> Arc<Visit> {
        let State { current, visits } = &mut *lock(&self.state);
        let visit = visits.entry(named.unwrap_or_else(|| current.clone()));
        Arc::clone(visit.or_insert_with_key(|name| self.begin(Batch::new(name.clone()).into())))
    }

    /// Makes a scope the current one, with its ranks and its journal afresh.
    pub fn start(&self, name: ScopeName) {
        let mut state = lock(&self.state);
        // Outside any scope a recording goes on counting, as two tapes must not share a rank.
        let batch = match state.visits.get(&name) {
            Some(visit) if name.is_none() => Arc::clone(&visit.batch),
            _ => Batch::new(name.clone()).into(),
        };
        state.visits.insert(name.clone(), self.begin(batch));
        state.current = name;
    }

    fn begin(&self, batch: Arc<Batch>) -> Arc<Visit> {
        let journal = Journal::new(Arc::clone(&self.bodies));
        Arc::new(Visit { batch, journal, turns: Mutex::default() })
    }
}

impl Visit {
    pub fn scope(&self) -> &ScopeName {
        &self.batch.scope
    }

    /// How many requests of this visit have matched the tapes that start with `first`, before now.
    pub fn take_turn(&self, first: &str) -> usize {
        let mut turns = lock(&self.turns);
        let turn = turns.entry(first.to_owned()).or_default();
        std::mem::replace(turn, *turn + 1)
    }
}
