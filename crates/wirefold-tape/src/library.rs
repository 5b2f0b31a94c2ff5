use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use crate::difference::Difference;
use crate::{Key, Pointer, Request, Tape};

/// The tapes to replay, and which of them have been played.
#[derive(Debug)]
pub struct Library {
    ignore: Vec<Pointer>,
    /// Tapes by what was redacted from them, which a request must lose too before it is compared.
    shelves: BTreeMap<Vec<Pointer>, HashMap<Key, Sequence>>,
}

/// A request that no tape matches. It prints the nearest tape and the first field that differs.
#[derive(Clone, Debug)]
pub struct Miss {
    message: String,
}

/// The tapes of equal requests, by rank.
#[derive(Debug)]
struct Sequence {
    /// Without the ignored fields.
    request: Request,
    entries: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    name: String,
    tape: Arc<Tape>,
    played: bool,
}

impl Library {
    /// An empty library that leaves the fields in `ignore` out of every comparison.
    pub fn new(ignore: &[Pointer]) -> Self {
        Self { ignore: ignore.to_vec(), shelves: BTreeMap::new() }
    }

    /// Adds a tape, under the name by which messages will call it.
    pub fn insert(&mut self, name: impl Into<String>, tape: impl Into<Arc<Tape>>) {
        self.add(Entry { name: name.into(), tape: tape.into(), played: false });
    }

    /// Adds a tape that counts as played, such as one recorded a moment ago.
    pub fn insert_played(&mut self, name: impl Into<String>, tape: impl Into<Arc<Tape>>) {
        self.add(Entry { name: name.into(), tape: tape.into(), played: true });
    }

    /// The next tape for `request`, and its name. Equal requests get their tapes in rank order,
    /// and the last one repeats.
    pub fn play(&mut self, request: &Request) -> Result<(String, Arc<Tape>), Miss> {
        // The tapes that had least removed are the closest matches.
        let mut shelves: Vec<_> = self.shelves.iter_mut().collect();
        shelves.sort_by_key(|(redacted, _)| redacted.len());
        for (redacted, shelf) in shelves {
            let key = request.key(&[&self.ignore[..], redacted].concat());
            let Some(Sequence { entries, .. }) = shelf.get_mut(&key) else { continue };
            let next = entries.iter().position(|entry| !entry.played).unwrap_or(entries.len() - 1);
            let entry = &mut entries[next];
            entry.played = true;
            return Ok((entry.name.clone(), Arc::clone(&entry.tape)));
        }
        Err(self.explain(request))
    }

    /// The names of the tapes that have not been played, sorted.
    pub fn unplayed(&self) -> Vec<&str> {
        let entries = self.shelves.values().flat_map(HashMap::values).flat_map(|s| &s.entries);
        let mut names: Vec<_> = entries.filter(|e| !e.played).map(|e| e.name.as_str()).collect();
        names.sort_unstable();
        names
    }

    fn add(&mut self, entry: Entry) {
        let request = entry.tape.request.without(&self.ignore);
        let shelf = self.shelves.entry(request.redacted.clone()).or_default();
        let sequence =
            shelf.entry(Key::of(&request)).or_insert(Sequence { request, entries: vec![] });
        let place = sequence.entries.partition_point(|other| other.tape.rank <= entry.tape.rank);
        sequence.entries.insert(place, entry);
    }

    fn explain(&self, request: &Request) -> Miss {
        let candidates = self.shelves.iter().flat_map(|(redacted, shelf)| {
            let request = request.without(self.ignore.iter().chain(redacted));
            shelf.values().map(move |sequence| {
                (Difference::between(&sequence.request, &request), &sequence.entries[0].name)
            })
        });
        let nearest = candidates.min_by_key(|(difference, name)| (difference.distance(), *name));
        let why = match nearest.and_then(|(difference, name)| Some((name, difference.first?))) {
            Some((name, (field, how))) => {
                format!("the nearest is {name}, which differs at {field}: {how}")
            }
            None => "there are no tapes".into(),
        };
        Miss { message: format!("no tape matches {} {}; {why}", request.method, request.path) }
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Miss {}
