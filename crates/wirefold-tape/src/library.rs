use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use crate::difference::Difference;
use crate::request::Masking;
use crate::secrets::placeholder;
use crate::view::View;
use crate::{Key, Mask, Pointer, Request, Tape};

/// A set of tapes that finds the one to answer each request, and remembers which have been played.
///
/// A tape matches a request with the same method, host, path, query and body. Headers, credentials and
/// the order of JSON keys do not count.
#[derive(Debug)]
pub struct Library {
    ignore: Vec<Pointer>,
    masks: Vec<Mask>,
    entries: Vec<Entry>,
    shelves: BTreeMap<Shelf, HashMap<Key, Sequence>>,
}

/// A request that no tape matches. It prints the nearest tape and the first field that differs.
#[derive(Clone, Debug)]
pub struct Miss {
    message: String,
}

/// What was removed from a group of tapes' requests when they were recorded. The same has to be
/// removed from a request before it is compared with them.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Shelf {
    redacted: Vec<Pointer>,
    digest_masks: Option<Vec<Mask>>,
}

/// The tapes of equal requests.
#[derive(Debug)]
struct Sequence {
    /// The request, without its host and what comparisons leave out.
    request: Request,
    /// Whether it holds a placeholder, and so matches requests with other keys too.
    is_masked: bool,
    /// Places in the library's entries.
    entries: Vec<usize>,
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
        Self::with_masks(ignore, &[])
    }

    /// Like [`new`](Self::new), and also leaves out the parts of strings that `masks` match.
    pub fn with_masks(ignore: &[Pointer], masks: &[Mask]) -> Self {
        let (ignore, masks) = (ignore.to_vec(), masks.to_vec());
        Self { ignore, masks, entries: Vec::new(), shelves: BTreeMap::new() }
    }

    /// Adds a tape. `name`, usually that of its file, identifies it in results and error messages.
    pub fn insert(&mut self, name: impl Into<String>, tape: impl Into<Arc<Tape>>) {
        self.add(Entry { name: name.into(), tape: tape.into(), played: false });
    }

    /// Returns the next tape for `request` with its name, and marks it as played. If several tapes
    /// match, they are returned in order of [rank](Tape::rank), and after that the last one
    /// repeats.
    pub fn play(&mut self, request: &Request) -> Result<(String, Arc<Tape>), Miss> {
        let places = self.find(request);
        let next = places.iter().find(|&&place| !self.entries[place].played).or(places.last());
        let Some(&next) = next else { return Err(Miss::among([&*self], request)) };
        let entry = &mut self.entries[next];
        entry.played = true;
        Ok((entry.name.clone(), Arc::clone(&entry.tape)))
    }

    /// All the tapes that match `request`, in order of [rank](Tape::rank), with their names. Unlike
    /// [`play`](Self::play) it marks nothing, so threads can share the library with no lock.
    pub fn matches(&self, request: &Request) -> Vec<(&str, &Arc<Tape>)> {
        let entries = self.find(request).into_iter().map(|place| &self.entries[place]);
        entries.map(|entry| (entry.name.as_str(), &entry.tape)).collect()
    }

    fn add(&mut self, entry: Entry) {
        let Request { redacted, digest_masks, .. } = entry.tape.request.clone();
        let shelf = Shelf { redacted, digest_masks };
        let request = self.view(&shelf, &[], &entry.tape.request);
        let sequences = self.shelves.entry(shelf).or_default();
        let is_masked = request.has_placeholder();
        let Sequence { entries, .. } = sequences.entry(Key::of(&request)).or_insert(Sequence {
            request,
            is_masked,
            entries: vec![],
        });
        entries.push(self.entries.len());
        self.entries.push(entry);
    }

    fn find(&self, request: &Request) -> Vec<usize> {
        let found = self.find_as_is(request);
        if !found.is_empty() {
            return found;
        }
        // A placeholder in a member's name matches only another, so mask as the recorder did.
        let masked = request.clone().masked();
        let is_new = masked.masking == Masking::Done && masked.has_placeholder();
        if is_new { self.find_as_is(&masked) } else { found }
    }

    fn find_as_is(&self, request: &Request) -> Vec<usize> {
        // The tapes that had least removed are the closest matches.
        let mut shelves: Vec<_> = self.shelves.iter().collect();
        shelves.sort_by_key(|(shelf, _)| shelf.redacted.len());
        let on_shelf = |&(shelf, sequences): &(&Shelf, &HashMap<Key, Sequence>)| {
            let view = self.view(shelf, &shelf.redacted, request);
            let fits = |sequence: &&Sequence| {
                sequence.is_masked && Difference::between(&sequence.request, &view).first.is_none()
            };
            let exact = sequences.get(&Key::of(&view));
            let sequence =
                exact.or_else(|| sequences.values().filter(fits).min_by_key(|it| it.entries[0]));
            Some(self.at_host(sequence?, request.host()))
        };
        // Requests can be equal although only some have a digest, if it is in an ignored field.
        let alike = shelves.chunk_by(|a, b| a.0.redacted == b.0.redacted);
        let mut found =
            alike.map(|shelves| Vec::from_iter(shelves.iter().filter_map(on_shelf).flatten()));
        let mut all = found.find(|places| !places.is_empty()).unwrap_or_default();
        all.sort_by_key(|&at| (self.entries[at].tape.rank, at));
        // A file can hold a credential that was once not known for one, and so tell requests apart.
        let fit =
            |&at: &usize| self.entries[at].tape.request.secrets.removals_among(&request.secrets);
        let best = all.iter().map(fit).max().flatten();
        all.iter().copied().filter(|at| fit(at) == best).collect()
    }

    fn view(&self, shelf: &Shelf, also_ignore: &[Pointer], request: &Request) -> Request {
        let digest_masks = shelf.digest_masks.as_ref().unwrap_or(&self.masks);
        let ignore = &[&self.ignore, also_ignore].concat();
        Request { host: None, ..View { ignore, masks: &self.masks, digest_masks }.of(request) }
    }

    /// The tapes for `host`. Failing those, an imported tape serves if either side has no host.
    fn at_host(&self, sequence: &Sequence, host: Option<&str>) -> Vec<usize> {
        let select = |is_wanted: &dyn Fn(&Tape) -> bool| -> Vec<usize> {
            sequence
                .entries
                .iter()
                .copied()
                .filter(|&at| is_wanted(&self.entries[at].tape))
                .collect()
        };
        let same = select(&|tape| {
            placeholder::fits(tape.request.host().unwrap_or_default(), host.unwrap_or_default())
        });
        match same.is_empty() {
            true => select(&|tape| tape.imported && host.and(tape.request.host()).is_none()),
            false => same,
        }
    }

    fn differences(&self, request: &Request) -> impl Iterator<Item = (Difference, &str)> {
        self.shelves.iter().flat_map(move |(shelf, sequences)| {
            let view = self.view(shelf, &shelf.redacted, request);
            sequences.values().map(move |sequence| {
                let mut difference = Difference::between(&sequence.request, &view);
                let at_host = self.at_host(sequence, request.host()).first().copied();
                let Entry { name, tape, .. } =
                    &self.entries[at_host.unwrap_or(sequence.entries[0])];
                if at_host.is_none() {
                    difference.add_hosts(tape.request.host(), request.host());
                }
                (difference, name.as_str())
            })
        })
    }
}

impl Miss {
    /// Explains why none of `libraries` has a tape for `request`, after [`Library::matches`] found
    /// none. It compares the request with every tape, so it can be slow.
    pub fn among<'a>(libraries: impl IntoIterator<Item = &'a Library>, request: &Request) -> Self {
        let request = &request.clone().masked();
        let candidates = libraries.into_iter().flat_map(|library| library.differences(request));
        let nearest = candidates.min_by_key(|(difference, name)| (difference.distance(), *name));
        let why = match nearest.and_then(|(difference, name)| Some((name, difference.first?))) {
            Some((name, (field, how))) => {
                format!("the nearest is {name}, which differs at {field}: {how}")
            }
            None => "there are no tapes".into(),
        };
        let Request { method, host, path, .. } = request;
        let host = host.as_deref().unwrap_or_default();
        Self { message: format!("no tape matches {method} {host}{path}; {why}") }
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Miss {}
