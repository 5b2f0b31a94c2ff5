//! Writing tapes: their ranks, their names, and the earlier tapes that they replace.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Context;
use tempfile::NamedTempFile;
use wirefold_tape::{Key, Pointer, Request, Tape};

use super::tapes;
use crate::terminal;

/// How much of a request's path goes into its tape's name.
const MAX_SLUG: usize = 80;

pub struct Store {
    dir: PathBuf,
    ignore: Vec<Pointer>,
    /// How many of each request this run has seen.
    counts: Mutex<HashMap<Key, u64>>,
    /// The tapes of earlier runs that have not been replaced yet.
    earlier: Mutex<HashMap<Key, Vec<PathBuf>>>,
}

/// A request's place among its equals, taken when it arrives.
#[derive(Clone, Copy)]
pub struct Slot {
    key: Key,
    pub rank: u64,
}

impl Store {
    /// A store that leaves every tape already in `dir` alone.
    pub fn adding(dir: &Path, ignore: &[Pointer]) -> Self {
        let (counts, earlier) = Default::default();
        Self { dir: dir.to_owned(), ignore: ignore.to_vec(), counts, earlier }
    }

    /// A store in which a request's new tapes replace those it had.
    pub fn replacing(dir: &Path, ignore: &[Pointer]) -> Self {
        let created =
            fs::create_dir_all(dir).with_context(|| format!("cannot make {}", dir.display()));
        let files = created.and_then(|()| tapes::list(dir)).unwrap_or_else(|error| {
            // Traffic is passed on all the same, and each tape that is lost is reported.
            terminal::warn(format_args!("{error:#}"));
            Vec::new()
        });
        let mut earlier = HashMap::<_, Vec<_>>::new();
        for file in files {
            match tapes::read(&file) {
                Ok(tape) => earlier.entry(tape.request().key(ignore)).or_default().push(file),
                Err(error) => terminal::warn(format_args!("leaving alone {error:#}")),
            }
        }
        Self { earlier: Mutex::new(earlier), ..Self::adding(dir, ignore) }
    }

    pub fn reserve(&self, request: &Request) -> Slot {
        let key = request.key(&self.ignore);
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        let count = counts.entry(key).or_default();
        *count += 1;
        Slot { key, rank: *count - 1 }
    }

    pub fn save(&self, slot: Slot, tape: &Tape) -> anyhow::Result<PathBuf> {
        let draft =
            self.draft(tape).with_context(|| format!("cannot write in {}", self.dir.display()))?;
        let stem = format!("{}-{:.10}-{}", slug(tape.request().path()), slot.key, slot.rank);

        // Held to the end, so that no tape of this run takes a name that is about to be removed.
        let mut earlier = self.earlier.lock().unwrap_or_else(PoisonError::into_inner);
        let replaceable = earlier.get(&slot.key).map_or(&[][..], Vec::as_slice);
        let path = self.publish(draft, &stem, replaceable)?;
        for old in earlier.remove(&slot.key).into_iter().flatten().filter(|old| *old != path) {
            // The new name must outlast a power cut before an old one goes, where a system allows.
            let _ = fs::File::open(&self.dir).and_then(|dir| dir.sync_all());
            match fs::remove_file(&old) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(error).context(format!("cannot replace {}", old.display()));
                }
                _ => {}
            }
        }
        Ok(path)
    }

    /// The tape, safely on disk under a name that no reader takes for a tape's.
    fn draft(&self, tape: &Tape) -> io::Result<NamedTempFile> {
        fs::create_dir_all(&self.dir)?;
        // Made the usual way, since tempfile's own files are private to their owner.
        let mut draft = tempfile::Builder::new()
            .prefix(".wirefold-")
            .suffix(".tmp")
            .make_in(&self.dir, |path| fs::File::create_new(path))?;
        draft.write_all(tape.to_json().as_bytes())?;
        draft.as_file().sync_data()?;
        Ok(draft)
    }

    /// Renames the draft, over one of `replaceable` or else to a name that nothing has.
    fn publish(
        &self,
        mut draft: NamedTempFile,
        stem: &str,
        replaceable: &[PathBuf],
    ) -> anyhow::Result<PathBuf> {
        let mut path = self.dir.join(format!("{stem}.json"));
        let mut attempt = 1;
        loop {
            let renamed = match replaceable.contains(&path) {
                true => draft.persist(&path),
                false => draft.persist_noclobber(&path),
            };
            match renamed {
                Ok(_) => return Ok(path),
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => {
                    draft = taken.file
                }
                Err(failed) => return Err(failed.error).context(path.display().to_string()),
            }
            attempt += 1;
            path = self.dir.join(format!("{stem}.{attempt}.json"));
        }
    }
}

/// Only letters, digits and hyphens, so no path can lead out of the directory.
fn slug(path: &str) -> String {
    let words = path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(MAX_SLUG);
    if slug.is_empty() { "root".into() } else { slug }
}
