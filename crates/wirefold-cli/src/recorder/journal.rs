//! The requests of a scope, for a test to assert on.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use hyper::Method;
use serde::ser::{Error, Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;
use wirefold_tape::Request;

use crate::lock::lock;

/// What the bodies in all journals may take together. The oldest make room.
const MAX_BODIES: usize = 16 << 20;
/// What a body counts beside its own bytes.
const OVERHEAD: usize = 512;
/// Far more than a test sends, and a bound for a server that runs for weeks.
const MAX_ENTRIES: usize = 100_000;

pub struct Journal {
    entries: Mutex<VecDeque<Arc<Entry>>>,
    bodies: Arc<Bodies>,
}

pub struct Entry {
    method: Method,
    host: Option<String>,
    path: String,
    query: String,
    /// Kept for its body, until that has to make room.
    request: Mutex<Option<Request>>,
    tape: OnceLock<String>,
    is_written: bool,
}

/// The entries that still have their bodies, oldest first, and what those take.
#[derive(Default)]
pub struct Bodies(Mutex<(VecDeque<Arc<Entry>>, usize)>);

impl Journal {
    pub fn new(bodies: Arc<Bodies>) -> Self {
        Self { entries: Mutex::default(), bodies }
    }

    pub fn add(&self, request: &Request, is_written: bool) -> Arc<Entry> {
        let entry = Arc::new(Entry {
            method: request.method().clone(),
            host: request.host().map(str::to_owned),
            path: request.path().to_owned(),
            query: request.query_json().to_owned(),
            request: Mutex::default(),
            tape: OnceLock::new(),
            is_written,
        });
        self.bodies.keep(&entry, request);
        let mut entries = lock(&self.entries);
        if entries.len() == MAX_ENTRIES {
            entries.pop_front();
        }
        entries.push_back(Arc::clone(&entry));
        entry
    }

    pub fn to_json(&self) -> serde_json::Result<String> {
        let entries = lock(&self.entries).clone();
        serde_json::to_string(&Vec::from_iter(entries.iter().map(Arc::as_ref)))
    }
}

impl Entry {
    pub fn answered_by(&self, tape: &str) {
        self.tape.get_or_init(|| tape.to_owned());
    }
}

impl Bodies {
    fn keep(&self, entry: &Arc<Entry>, request: &Request) {
        let weight = |request: &Request| request.body_json().len() + OVERHEAD;
        if weight(request) > MAX_BODIES {
            return;
        }
        *lock(&entry.request) = Some(request.clone());
        let (entries, total) = &mut *lock(&self.0);
        entries.push_back(Arc::clone(entry));
        *total += weight(request);
        while *total > MAX_BODIES
            && let Some(oldest) = entries.pop_front()
        {
            *total -= lock(&oldest.request).take().as_ref().map_or(0, weight);
        }
    }
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let request = lock(&self.request).clone();
        let raw = |json| serde_json::from_str::<&RawValue>(json).map_err(Error::custom);
        let mut members = out.serialize_map(None)?;
        members.serialize_entry("method", self.method.as_str())?;
        if let Some(host) = &self.host {
            members.serialize_entry("host", host)?;
        }
        members.serialize_entry("path", &self.path)?;
        members.serialize_entry("query", raw(&self.query)?)?;
        match &request {
            Some(request) => members.serialize_entry("body", raw(request.body_json())?)?,
            None => members.serialize_entry("body_omitted", &true)?,
        }
        members.serialize_entry("tape", &self.tape.get())?;
        if self.is_written {
            members.serialize_entry("written", &true)?;
        }
        members.end()
    }
}
