//! The tapes that were there at start-up. They never change, so finding one takes no lock.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wirefold_tape::{Library, Miss, Request, Tape};

use super::Matching;
use super::scope::{ScopeName, Visit};
use super::store::files;
use super::tapes::TapeFile;
use crate::terminal;

/// How many tapes or scopes a message names.
const FEW: usize = 5;

pub struct Player {
    libraries: HashMap<ScopeName, Library>,
    /// The imported tapes of all scopes, for the suite that made them, which sets no scope.
    imported: Library,
    /// Each tape's file and whether it has been used, by name.
    files: BTreeMap<String, (TapeFile, AtomicBool)>,
    names: BTreeSet<String>,
}

impl Player {
    pub fn load(listed: Vec<TapeFile>, matching: &Matching) -> anyhow::Result<Self> {
        let (libraries, files, names) = Default::default();
        let mut player = Self { libraries, imported: matching.library(), files, names };
        for file in listed {
            let Some(tape) = file.read()?.map(Arc::new) else { continue };
            player.names.extend(tape.upstream_name().map(str::to_owned));
            if tape.is_imported() && !file.scope.is_none() {
                player.imported.insert(file.name(), Arc::clone(&tape));
            }
            let library = player.libraries.entry(file.scope.clone());
            library.or_insert_with(|| matching.library()).insert(file.name(), tape);
            player.files.insert(file.name(), (file, AtomicBool::new(false)));
        }
        Ok(player)
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The names of the tapes' upstreams.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// Equal requests of one visit get their tapes in rank order, and the last one repeats.
    pub fn find(&self, visit: &Visit, request: &Request) -> Option<(String, Arc<Tape>)> {
        let mut matches = self.libraries_for(visit.scope()).map(|library| library.matches(request));
        // Where scopes differ on a request, any choice could be another test's answer.
        let tapes = matches.find(|tapes| self.scopes_of(tapes).len() == 1)?;
        let (name, tape) = tapes[visit.take_turn(tapes[0].0).min(tapes.len() - 1)];
        self.files[name].1.store(true, Ordering::Relaxed);
        Some((name.to_owned(), Arc::clone(tape)))
    }

    /// Why no tape was found. This reads every tape that was in reach, so it can take a while.
    pub fn explain(&self, scope: &ScopeName, request: &Request) -> String {
        let miss = || Miss::among(self.libraries_for(scope), request);
        if !scope.is_none() {
            return format!("in the scope {scope}, {}", miss());
        }
        let rivals = self.scopes_of(&self.imported.matches(request));
        if !rivals.is_empty() {
            let names: Vec<_> = rivals.iter().take(FEW).map(ToString::to_string).collect();
            let (count, names) = (rivals.len(), names.join(", "));
            return format!("{count} scopes have a tape for this request, so set one: {names}");
        }
        match self.libraries.keys().any(|scope| !scope.is_none()) {
            true => format!("with no scope set, {}", miss()),
            false => miss().to_string(),
        }
    }

    pub fn report_unused(&self) {
        let (unused, all) = (self.unused().count(), self.files.len());
        if unused > 0 {
            let among = if unused > FEW { ", among them" } else { "" };
            terminal::warn(format_args!("{unused} of {all} tapes went unused{among}"));
        }
        for file in self.unused().take(FEW) {
            terminal::warn(format_args!("never used: {}", file.name()));
        }
    }

    /// Deletes the unused tapes, and the folders that this leaves empty.
    pub fn prune(&self, dir: &Path) -> anyhow::Result<()> {
        let mut count = 0;
        for file in self.unused().filter(|file| file.is_unchanged()) {
            files::remove(&file.path)?;
            count += 1;
            let mut folders = file.path.ancestors().skip(1).take_while(|folder| *folder != dir);
            let _ = folders.try_for_each(std::fs::remove_dir);
        }
        if count > 0 {
            terminal::warn(format_args!("pruned {count} of {} tapes", self.files.len()));
        }
        Ok(())
    }

    fn libraries_for(&self, scope: &ScopeName) -> impl Iterator<Item = &Library> {
        let fallback = match scope.is_none() {
            true => Some(&self.imported),
            false => self.libraries.get(&ScopeName::default()),
        };
        self.libraries.get(scope).into_iter().chain(fallback)
    }

    fn scopes_of(&self, tapes: &[(&str, &Arc<Tape>)]) -> BTreeSet<&ScopeName> {
        tapes.iter().map(|(name, _)| &self.files[*name].0.scope).collect()
    }

    fn unused(&self) -> impl Iterator<Item = &TapeFile> {
        self.files.values().filter(|(_, used)| !used.load(Ordering::Relaxed)).map(|(file, _)| file)
    }
}
