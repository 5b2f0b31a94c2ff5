//! The tapes that were there at start-up. They never change, so scopes share them freely.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wirefold_tape::{Library, Miss, Request, Tape};

use super::scopes::Visit;
use crate::lock::lock;
use crate::tapes::{Matching, ScopeName, TapeFile, change};
use crate::terminal;

/// How many tapes or scopes a message names.
const FEW: usize = 5;

pub struct Player {
    scopes: BTreeMap<ScopeName, Shelf>,
    /// The imported tapes of all scopes, for the suite that made them, which sets no scope.
    imported: Shelf,
    /// Each tape's file and whether it has been used, by name.
    files: BTreeMap<String, (TapeFile, AtomicBool)>,
}

/// Tapes, and their library under the server's own options.
struct Shelf {
    tapes: Vec<(String, Arc<Tape>)>,
    library: Arc<Library>,
}

impl Player {
    pub fn load(
        listed: Vec<TapeFile>,
        matching: &Matching,
        mut on_tape: impl FnMut(&Tape),
    ) -> anyhow::Result<Self> {
        let (mut scopes, mut imported, mut files) =
            (BTreeMap::<_, Vec<_>>::new(), Vec::new(), BTreeMap::new());
        for file in listed {
            let Some(tape) = file.read()?.map(Arc::new) else { continue };
            on_tape(&tape);
            if tape.is_imported() && !file.scope.is_none() {
                imported.push((file.name(), Arc::clone(&tape)));
            }
            scopes.entry(file.scope.clone()).or_default().push((file.name(), tape));
            files.insert(file.name(), (file, AtomicBool::new(false)));
        }
        let shelf = |tapes: Vec<_>| Shelf { library: library(&tapes, matching), tapes };
        let scopes = scopes.into_iter().map(|(scope, tapes)| (scope, shelf(tapes))).collect();
        Ok(Self { scopes, imported: shelf(imported), files })
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn has_tapes_for(&self, scope: &ScopeName, stand_ins: &[ScopeName]) -> bool {
        !self.shelves_of(scope, stand_ins).is_empty()
    }

    /// Equal requests of one visit get their tapes in rank order, and the last one repeats.
    /// `forms` is the request at each of its addresses.
    pub fn find(
        &self,
        visit: &Visit,
        forms: &[Request],
        matching: &Matching,
    ) -> Option<(String, Arc<Tape>)> {
        let libraries = self.libraries_for(visit).iter();
        let mut matches =
            libraries.flat_map(|library| forms.iter().map(|form| library.matches(form)));
        // Where scopes differ on a request, any choice could be another test's answer.
        let mut tapes = matches.find(|tapes| self.scopes_of(tapes).len() == 1)?;
        let ranks: BTreeSet<_> = tapes.iter().map(|(_, tape)| tape.rank()).collect();
        if ranks.len() < tapes.len() && !self.files[tapes[0].0].0.scope.is_none() {
            // These were not equal when they were ranked, so only their numbers tell their order.
            tapes.sort_by_key(|(name, _)| (name.len(), *name));
        }
        let mut played = lock(&visit.played);
        let mut fresh = tapes.iter().filter(|(name, _)| !played.contains(*name));
        // Requests that are sent together come in any order, and only their bodies tell them apart.
        let mut same = fresh.clone().take_while(|_| matching.ignores_body());
        let same = same.find(|(_, tape)| tape.request().body_json() == forms[0].body_json());
        let &(name, tape) = same.or_else(|| fresh.next()).or(tapes.last())?;
        played.insert(name.to_owned());
        self.files[name].1.store(true, Ordering::Relaxed);
        Some((name.to_owned(), Arc::clone(tape)))
    }

    /// Why no tape was found. This reads every tape that was in reach, so it can take a while.
    pub fn explain(&self, visit: &Visit, request: &Request) -> String {
        let miss = || Miss::among(self.libraries_for(visit).iter().map(Arc::as_ref), request);
        if !visit.scope().is_none() {
            return format!("in the scope {}, {}", visit.scope(), miss());
        }
        let rivals = self.scopes_of(&self.imported.library.matches(request));
        if !rivals.is_empty() {
            let names: Vec<_> = rivals.iter().take(FEW).map(ToString::to_string).collect();
            let (count, names) = (rivals.len(), names.join(", "));
            return format!("{count} scopes have a tape for this request, so set one: {names}");
        }
        match self.scopes.keys().any(|scope| !scope.is_none()) {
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
        if self.unused().count() == self.files.len() {
            terminal::warn("nothing was pruned, as the command used no tape");
            return Ok(());
        }
        let mut count = 0;
        for file in self.unused().filter(|file| file.is_unchanged()) {
            change::remove(&file.path)?;
            count += 1;
            let mut folders = file.path.ancestors().skip(1).take_while(|folder| *folder != dir);
            let _ = folders.try_for_each(std::fs::remove_dir);
        }
        if count > 0 {
            terminal::warn(format_args!("pruned {count} of {} tapes", self.files.len()));
        }
        Ok(())
    }

    fn libraries_for<'a>(&self, visit: &'a Visit) -> &'a [Arc<Library>] {
        visit.libraries.get_or_init(|| {
            let fallback = match visit.scope().is_none() {
                true => Some(&self.imported),
                false => self.scopes.get(&ScopeName::default()),
            };
            let shelves = self.shelves_of(visit.scope(), &visit.settings.stand_ins);
            let library = |shelf: &Shelf| match &visit.settings.matching {
                Some(own) => library(&shelf.tapes, own),
                None => Arc::clone(&shelf.library),
            };
            shelves.into_iter().chain(fallback).map(library).collect()
        })
    }

    /// A stand-in is also found at the end of one longer name, since cassettes can be imported from
    /// any folder above them.
    fn shelves_of(&self, scope: &ScopeName, stand_ins: &[ScopeName]) -> Vec<&Shelf> {
        let find = |name: &ScopeName| {
            let mut longer = self.scopes.iter().filter(|(scope, _)| scope.ends_in_path(name));
            let only = || longer.next().filter(|_| longer.next().is_none()).map(|(_, shelf)| shelf);
            self.scopes.get(name).or_else(only)
        };
        self.scopes
            .get(scope)
            .map_or_else(|| stand_ins.iter().filter_map(find).collect(), |own| vec![own])
    }

    fn scopes_of(&self, tapes: &[(&str, &Arc<Tape>)]) -> BTreeSet<&ScopeName> {
        tapes.iter().map(|(name, _)| &self.files[*name].0.scope).collect()
    }

    fn unused(&self) -> impl Iterator<Item = &TapeFile> {
        self.files.values().filter(|(_, used)| !used.load(Ordering::Relaxed)).map(|(file, _)| file)
    }
}

fn library(tapes: &[(String, Arc<Tape>)], matching: &Matching) -> Arc<Library> {
    let mut library = matching.library();
    tapes.iter().for_each(|(name, tape)| library.insert(name, Arc::clone(tape)));
    library.into()
}
