//! Writing tapes: their ranks, their names, and the earlier tapes that they replace.

pub mod files;
mod group;
mod standing;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, bail, ensure};
use wirefold_tape::{Key, Tape};

use self::files::{Backups, Draft};
use self::group::Group;
use self::standing::Standing;
use super::scope::ScopeName;
use super::tapes::{self, TapeFile};
use super::{Matching, lock};
use crate::terminal;

/// How much of a request's path goes into its tape's name.
const MAX_SLUG: usize = 80;

pub struct Store {
    dir: PathBuf,
    matching: Matching,
    replaces: bool,
    /// The tapes outside any scope, by request.
    unscoped: Mutex<HashMap<Key, Arc<Mutex<Group>>>>,
    /// Each scope's files, as they were at start-up or as this run wrote them. No other is replaced.
    scoped: Mutex<HashMap<ScopeName, BTreeMap<PathBuf, TapeFile>>>,
    backups: Backups,
}

/// One recording of a scope.
pub struct Batch {
    pub scope: ScopeName,
    /// How many requests it has seen, in all and of each kind.
    counts: Mutex<(usize, HashMap<Key, u64>)>,
    /// The scope's earlier tapes, read when the first new one is saved.
    group: Mutex<Option<Group>>,
}

/// A request's place in its batch and among its equals, taken when it arrives.
#[derive(Clone, Copy)]
pub struct Slot {
    pub key: Key,
    pub rank: u64,
    order: usize,
}

impl Batch {
    pub fn new(scope: ScopeName) -> Self {
        Self { scope, counts: Mutex::default(), group: Mutex::default() }
    }

    pub fn reserve(&self, key: Key) -> Slot {
        let (all, by_key) = &mut *lock(&self.counts);
        let equal = by_key.entry(key).or_default();
        let slot = Slot { key, rank: *equal, order: *all };
        (*equal, *all) = (slot.rank + 1, slot.order + 1);
        slot
    }
}

impl Store {
    /// A store that leaves every tape already in `dir` alone.
    pub fn adding(dir: &Path, matching: &Matching) -> Self {
        let (unscoped, scoped, backups) = Default::default();
        let (dir, matching) = (dir.to_owned(), matching.clone());
        Self { dir, matching, replaces: false, unscoped, scoped, backups }
    }

    /// A store in which the new tapes of a scope, or of a request outside any, replace the old.
    pub fn replacing(dir: &Path, matching: &Matching) -> Self {
        let store = Self { replaces: true, ..Self::adding(dir, matching) };
        let created =
            fs::create_dir_all(dir).with_context(|| format!("cannot make {}", dir.display()));
        let files = created.and_then(|()| tapes::list(dir)).unwrap_or_else(|error| {
            // Traffic is passed on all the same, and each tape that is lost is reported.
            terminal::warn(format_args!("{error:#}"));
            Vec::new()
        });
        for file in files {
            store.remember(&file);
            if file.scope.is_none()
                && let Some((key, tape)) = store.read_earlier(&file)
            {
                lock(&store.group_of(key)).add_earlier(file, key, &tape);
            }
        }
        store
    }

    pub fn save(&self, batch: &Batch, slot: Slot, tape: &Tape) -> anyhow::Result<PathBuf> {
        let draft = Draft::new(&self.dir, &batch.scope, |out| tape.write_json(out))?;
        if batch.scope.is_none() {
            let name =
                format!("{}-{:.10}-{}.json", slug(tape.request().path()), slot.key, slot.rank);
            let group = self.group_of(slot.key);
            return self.replace(&mut lock(&group), draft, &self.dir.join(name), slot, tape);
        }
        let folder = batch.scope.folder_in(&self.dir);
        let numbered = |order: usize| folder.join(format!("{:03}.json", order + 1));
        if !self.replaces {
            return Ok(draft.publish((slot.order..).map(numbered), |_| false)?.path);
        }
        let mut group = lock(&batch.group);
        let group = group.get_or_insert_with(|| self.read_scope(&batch.scope));
        // Old and new turns of one test do not go together.
        ensure!(!group.was_restored(), "the scope {} stays as it was, after a denial", batch.scope);
        self.replace(group, draft, &numbered(slot.order), slot, tape)
    }

    fn replace(
        &self,
        group: &mut Group,
        draft: Draft,
        path: &Path,
        slot: Slot,
        tape: &Tape,
    ) -> anyhow::Result<PathBuf> {
        let standing = Standing::of(tape);
        if standing == Standing::Denial
            && let Some(success) = group.success_in_place_of(slot)
        {
            group.restore(self)?;
            bail!(
                "a {} never replaces a success, so {success} stays: check the key, or delete that \
                 tape to record the denial",
                tape.status().as_u16()
            );
        }
        Ok(group.replace(self, draft, path, standing)?.path)
    }

    fn group_of(&self, key: Key) -> Arc<Mutex<Group>> {
        Arc::clone(lock(&self.unscoped).entry(key).or_default())
    }

    fn read_scope(&self, scope: &ScopeName) -> Group {
        let files = lock(&self.scoped).get(scope).cloned().unwrap_or_default();
        let mut group = Group::default();
        for file in files.into_values().filter(TapeFile::is_unchanged) {
            if let Some((key, tape)) = self.read_earlier(&file) {
                group.add_earlier(file, key, &tape);
            }
        }
        group
    }

    fn read_earlier(&self, file: &TapeFile) -> Option<(Key, Tape)> {
        let tape = file.read();
        let tape =
            tape.inspect_err(|error| terminal::warn(format_args!("leaving alone {error:#}")));
        tape.ok()?.map(|tape| (self.matching.key(tape.request()), tape))
    }

    fn remember(&self, file: &TapeFile) {
        if !file.scope.is_none() {
            let mut scoped = lock(&self.scoped);
            scoped.entry(file.scope.clone()).or_default().insert(file.path.clone(), file.clone());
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
