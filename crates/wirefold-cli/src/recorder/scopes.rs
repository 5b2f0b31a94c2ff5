//! Scopes: the subfolders that keep one test's tapes and ranks apart from another's.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use wirefold_tape::Library;

use super::journal::{Bodies, Journal};
use super::written::Written;
use crate::lock::lock;
use crate::tapes::store::Batch;
use crate::tapes::{Matching, ScopeName};

pub const HEADER: &str = "x-wirefold-scope";
/// More than anyone reads.
const MAX_MISSES: usize = 100;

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
    pub settings: Settings,
    pub journal: Journal,
    pub written: Mutex<VecDeque<Written>>,
    pub misses: Mutex<Vec<String>>,
    /// Where its tapes are looked for, in order.
    pub libraries: OnceLock<Vec<Arc<Library>>>,
    /// The names of the tapes that it has played.
    pub played: Mutex<HashSet<String>>,
    /// Whether a request has named it. Its test may then be running beside others.
    is_named: AtomicBool,
}

/// What holds for one visit alone.
#[derive(Default)]
pub struct Settings {
    pub matching: Option<Matching>,
    pub speed: Option<f64>,
    /// Scopes whose tapes serve if this one has none.
    pub stand_ins: Vec<ScopeName>,
}

impl Scopes {
    /// The visit to the scope that a request names, or else to the current one.
    pub fn visit(&self, named: Option<ScopeName>) -> Arc<Visit> {
        let (State { current, visits }, is_named) = (&mut *lock(&self.state), named.is_some());
        let visit =
            visits.entry(named.unwrap_or_else(|| current.clone())).or_insert_with_key(|name| {
                self.begin(Batch::new(name.clone()).into(), Settings::default())
            });
        visit.is_named.fetch_or(is_named, Ordering::Relaxed);
        Arc::clone(visit)
    }

    /// Starts a scope's ranks and journal afresh, and gives the visits that this ends.
    pub fn start(&self, name: ScopeName, settings: Settings, is_current: bool) -> Vec<Arc<Visit>> {
        let State { current, visits } = &mut *lock(&self.state);
        let left =
            visits.get(current).filter(|it| is_current && !it.is_named.load(Ordering::Relaxed));
        let ended = left.into_iter().chain(visits.get(&name));
        let ended = ended.filter(|visit| !visit.scope().is_none()).cloned().collect();
        // Outside any scope a recording goes on counting, as two tapes must not share a rank.
        let batch = match visits.get(&name) {
            Some(visit) if name.is_none() => Arc::clone(&visit.batch),
            _ => Batch::new(name.clone()).into(),
        };
        visits.insert(name.clone(), self.begin(batch, settings));
        if is_current {
            *current = name;
        }
        ended
    }

    /// Makes none the current scope, if `name` is.
    pub fn leave(&self, name: &ScopeName) {
        let current = &mut lock(&self.state).current;
        if current == name {
            *current = ScopeName::default();
        }
    }

    pub fn all(&self) -> Vec<Arc<Visit>> {
        lock(&self.state).visits.values().cloned().collect()
    }

    fn begin(&self, batch: Arc<Batch>, settings: Settings) -> Arc<Visit> {
        let journal = Journal::new(Arc::clone(&self.bodies));
        let (written, misses, libraries, played, is_named) = Default::default();
        Arc::new(Visit { batch, settings, journal, written, misses, libraries, played, is_named })
    }
}

impl Visit {
    pub fn scope(&self) -> &ScopeName {
        &self.batch.scope
    }

    pub fn add_miss(&self, message: String) -> usize {
        let mut misses = lock(&self.misses);
        let number = misses.len();
        misses.extend((number < MAX_MISSES).then_some(message));
        number
    }
}
