//! Writes tapes. Those of a scope, or of one request outside any, form a group, whose earlier tapes
//! are replaced all at once when its recording ends, or not at all.

mod batch;
mod names;
mod placing;
mod rules;
mod staging;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use wirefold_tape::{Key, Tape};

use self::batch::{Attempt, NewTape, Phase, Place};
pub use self::batch::{Batch, Slot};
use self::rules::Earlier;
use self::staging::Staging;
use super::listing::{self, TapeFile};
use super::matching::Matching;
use super::outcome::Grade;
use super::scope_name::ScopeName;
use crate::lock::lock;
use crate::terminal;

pub struct Store {
    dir: PathBuf,
    matching: Matching,
    replaces: bool,
    /// The files that were there at start-up, or that this run wrote. No other is ever replaced.
    groups: Mutex<HashMap<Group, Vec<TapeFile>>>,
    staging: Staging,
    has_failed: AtomicBool,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Group {
    Scope(ScopeName),
    Request(Key),
}

/// What a request came to.
#[derive(Clone, Copy)]
pub enum Filling<'a> {
    Tape(&'a Tape),
    /// The upstream could not be reached.
    Nothing,
    /// There was an answer, but no tape could be made of it.
    Lost,
}

impl Store {
    /// A store that leaves every tape already in `dir` alone.
    pub fn adding(dir: &Path, matching: &Matching) -> Self {
        let (groups, has_failed) = Default::default();
        let (staging, dir, matching) = (Staging::new(dir), dir.to_owned(), matching.clone());
        Self { dir, matching, replaces: false, groups, staging, has_failed }
    }

    pub fn replacing(dir: &Path, matching: &Matching) -> Self {
        let store = Self { replaces: true, ..Self::adding(dir, matching) };
        let created =
            fs::create_dir_all(dir).with_context(|| format!("cannot make {}", dir.display()));
        let files = created.and_then(|()| listing::list(dir)).unwrap_or_else(|error| {
            // Traffic is passed on all the same, and each tape that is lost is reported.
            terminal::warn(format_args!("{error:#}"));
            Vec::new()
        });
        for file in files {
            let group = match file.scope.is_none() {
                true => read(&file).map(|tape| Group::Request(matching.key(tape.request()))),
                false => Some(Group::Scope(file.scope.clone())),
            };
            group.into_iter().for_each(|group| store.remember(group, file.clone()));
        }
        store
    }

    /// Gives the file that the tape has, or will have once its group is replaced.
    pub fn fill(
        &self,
        batch: &Batch,
        slot: Slot,
        asked: &str,
        filling: Filling<'_>,
    ) -> anyhow::Result<Option<PathBuf>> {
        let phase = lock(&batch.state).phase;
        let saved = match filling {
            Filling::Tape(tape) => self.save(&batch.scope, phase, slot, tape).map(Some),
            Filling::Nothing | Filling::Lost => Ok(None),
        };
        let is_lost = saved.is_err() || matches!(filling, Filling::Lost);
        self.has_failed.fetch_or(is_lost, Ordering::Relaxed);
        let (tape, path) = match saved {
            Ok(Some(tape)) => {
                let path = match &tape.place {
                    Place::Published(file) => file.path.clone(),
                    Place::Staged(_) => tape.path.clone(),
                };
                (Some(tape), Ok(Some(path)))
            }
            other => (None, other.map(|_| None)),
        };
        let mut state = lock(&batch.state);
        state.open -= 1;
        match (state.phase, tape) {
            (Phase::Replaced, Some(NewTape { place: Place::Published(file), .. })) => {
                self.remember(Group::of(&batch.scope, slot.key), file);
            }
            (_, tape) if self.replaces => {
                state.attempts.push(Attempt { slot, asked: asked.to_owned(), tape, is_lost });
            }
            _ => {}
        }
        drop(state);
        // What goes wrong there is logged, and is not this tape's fault.
        let _ = self.settle(batch);
        path
    }

    /// Ends a recording, at once or when its last slot is filled. The earlier tapes stay unless the
    /// test or command `has_passed`. An error has been logged already.
    pub fn end(&self, batch: &Batch, has_passed: bool) -> anyhow::Result<()> {
        let mut state = lock(&batch.state);
        // With no request yet, there is nothing to end.
        let has_begun = state.open > 0 || !state.attempts.is_empty();
        if state.phase == Phase::Recording && self.replaces && has_begun {
            state.phase = Phase::Ending { has_passed };
        }
        drop(state);
        self.settle(batch)
    }

    /// Cleans up, and says whether all that was recorded is in its place.
    pub fn close(&self) -> bool {
        self.staging.close();
        !self.has_failed.load(Ordering::Relaxed)
    }

    fn save(
        &self,
        scope: &ScopeName,
        phase: Phase,
        slot: Slot,
        tape: &Tape,
    ) -> anyhow::Result<NewTape> {
        ensure!(phase != Phase::Discarded, "the scope {scope} has ended, and stays as it was");
        let folder = placing::make_folder(&self.dir, scope)?;
        let path = match scope.is_none() {
            true => folder.join(names::of_request(tape.request().path(), slot)),
            false => folder.join(names::numbered(slot.order)),
        };
        let has_earlier = lock(&self.groups).contains_key(&Group::of(scope, slot.key));
        let place = if has_earlier && phase != Phase::Replaced {
            Place::Staged(self.staging.write(|out| tape.write_json(out))?)
        } else {
            let file = staging::write_in(&folder, |out| tape.write_json(out))?;
            let later_numbers = (slot.order..).map(|order| folder.join(names::numbered(order)));
            Place::Published(match self.replaces || scope.is_none() {
                true => placing::publish(file, scope, names::with_fallbacks(&path))?,
                false => placing::publish(file, scope, later_numbers)?,
            })
        };
        // An imported tape's times say nothing of what was under way together in this run.
        let took = tape.each_frame().last().map_or(tape.headers_at(), |frame| frame.at);
        let took = if tape.is_imported() { Duration::ZERO } else { took };
        let (grade, request_size) = (Grade::of(tape), tape.request().body_json().len());
        Ok(NewTape { place, path, grade, request_size, last_byte_at: slot.arrived + took })
    }

    fn settle(&self, batch: &Batch) -> anyhow::Result<()> {
        let mut state = lock(&batch.state);
        let (Phase::Ending { has_passed }, 0) = (state.phase, state.open) else { return Ok(()) };
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        state.attempts.sort_by_key(|attempt| attempt.slot.order);
        for attempt in state.attempts.drain(..) {
            groups.entry(Group::of(&batch.scope, attempt.slot.key)).or_default().push(attempt);
        }
        let (mut outcome, mut is_replaced) = (Ok(()), true);
        for (group, attempts) in groups {
            let replaced = self.replace(&batch.scope, group, attempts, has_passed);
            is_replaced &= matches!(replaced, Ok(true));
            if let Err(error) = replaced {
                self.has_failed.store(true, Ordering::Relaxed);
                terminal::warn(format_args!("{error:#}"));
                outcome = Err(error);
            }
        }
        state.phase = if is_replaced { Phase::Replaced } else { Phase::Discarded };
        outcome
    }

    /// False if the earlier tapes stay because the test failed.
    fn replace(
        &self,
        scope: &ScopeName,
        group: Group,
        mut attempts: Vec<Attempt>,
        has_passed: bool,
    ) -> anyhow::Result<bool> {
        let files = lock(&self.groups).get(&group).cloned().unwrap_or_default();
        let earlier = files.into_iter().filter(TapeFile::is_unchanged).filter_map(|file| {
            let tape = read(&file)?;
            let (key, grade) = (self.matching.key(tape.request()), Grade::of(&tape));
            Some(Earlier { file, key, rank: tape.rank(), grade })
        });
        let earlier: Vec<_> = earlier.collect();
        if let Some(first) = earlier.first() {
            let place =
                if scope.is_none() { first.file.path.clone() } else { scope.folder_in(&self.dir) };
            let stay = format!("the earlier tapes stay ({})", place.display());
            if let Some(why) = rules::objection(&earlier, &attempts) {
                bail!("{stay}, since {why}: delete them if that is what you want recorded");
            } else if !has_passed {
                terminal::warn(format_args!("{stay}, since the test or command did not succeed"));
                return Ok(false);
            }
        }

        attempts.retain(|attempt| attempt.tape.is_some());
        if !scope.is_none() {
            rules::arrange(&mut attempts, &earlier);
        }
        let mut tapes: Vec<_> = attempts.into_iter().filter_map(|attempt| attempt.tape).collect();
        for (order, tape) in tapes.iter_mut().enumerate().filter(|_| !scope.is_none()) {
            tape.path.set_file_name(names::numbered(order));
        }
        let files = placing::swap(
            &self.dir,
            &self.staging,
            scope,
            earlier.into_iter().map(|old| old.file).collect(),
            tapes,
        )?;
        if !files.is_empty() {
            lock(&self.groups).insert(group, files);
        }
        Ok(true)
    }

    fn remember(&self, group: Group, file: TapeFile) {
        lock(&self.groups).entry(group).or_default().push(file);
    }
}

impl Group {
    fn of(scope: &ScopeName, key: Key) -> Self {
        if scope.is_none() { Self::Request(key) } else { Self::Scope(scope.clone()) }
    }
}

fn read(file: &TapeFile) -> Option<Tape> {
    file.read().inspect_err(|error| terminal::warn(format_args!("leaving alone {error:#}"))).ok()?
}
