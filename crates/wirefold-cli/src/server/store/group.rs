//! Tapes that are replaced together: all those of a scope or, outside any, those of one request.

use std::ops::Range;
use std::path::Path;

use anyhow::Context;
use wirefold_tape::{Key, Tape};

use super::files::{self, Draft};
use super::standing::Standing;
use super::{Slot, Store};
use crate::server::tapes::TapeFile;
use crate::terminal;

#[derive(Default)]
pub struct Group {
    earlier: Vec<Earlier>,
    written: Vec<TapeFile>,
    was_restored: bool,
}

/// A tape from before this recording.
struct Earlier {
    file: TapeFile,
    key: Key,
    rank: u64,
    standing: Standing,
    /// Where its copy is, once it has been replaced.
    backup: Option<Range<u64>>,
}

impl Group {
    pub fn add_earlier(&mut self, file: TapeFile, key: Key, tape: &Tape) {
        let (rank, standing) = (tape.rank(), Standing::of(tape));
        self.earlier.push(Earlier { file, key, rank, standing, backup: None });
    }

    /// The earlier tape of a success, if a denial (a refused key) in this slot would replace one. A
    /// test of a wrong key has none, since its earlier tape is a denial too.
    pub fn success_in_place_of(&self, slot: Slot) -> Option<String> {
        let equal = |old: &&Earlier| old.key == slot.key;
        let same_rank = self.earlier.iter().filter(equal).find(|old| old.rank == slot.rank);
        let same_place = self.earlier.get(slot.order).filter(|old| !old.file.scope.is_none());
        let mut successes = self.earlier.iter().filter(|old| old.standing == Standing::Success);
        let success = match same_rank.or(same_place) {
            Some(old) if old.standing == Standing::Denial => None,
            Some(old) if old.standing == Standing::Success => Some(old),
            Some(_) => successes.find(|old| old.backup.is_none() || equal(old)),
            None => successes.find(|old| old.backup.is_none()),
        };
        success.map(|old| old.file.name())
    }

    /// Publishes the draft as `path`, and then removes the earlier tapes. A denial leaves the
    /// successes, and no tape replaces a file that someone else has written meanwhile.
    pub fn replace(
        &mut self,
        store: &Store,
        draft: Draft,
        path: &Path,
        standing: Standing,
    ) -> anyhow::Result<TapeFile> {
        let may_go = |old: &&mut Earlier| {
            old.backup.is_none()
                && (standing, old.standing) != (Standing::Denial, Standing::Success)
        };
        let mut going: Vec<_> = self.earlier.iter_mut().filter(may_go).collect();
        let folder = path.parent().filter(|_| !going.is_empty()).and_then(files::lock_folder);
        going.retain(|old| old.file.is_unchanged());
        let copy = |old: &&mut Earlier| store.backups.add(&store.dir, &old.file.path);
        let backups = going.iter().map(copy).collect::<Result<Vec<_>, _>>();
        let backups = backups.context("cannot copy the tape that it replaces")?;

        let is_going = |path: &Path| going.iter().any(|old| old.file.path == path);
        let file = draft.publish(files::with_fallbacks(path), is_going)?;
        store.remember(&file);
        self.written.push(file.clone());
        if file.path != path {
            let path = path.display();
            terminal::warn(format_args!(
                "leaving alone {path}, which is not this run's to replace"
            ));
        }
        for (old, backup) in going.into_iter().zip(backups) {
            if old.file.path != file.path {
                // The new name must outlast a power cut before an old one goes.
                let _ = folder.as_ref().map(|folder| folder.sync_all());
                files::remove(&old.file.path)?;
            }
            old.backup = Some(backup);
        }
        Ok(file)
    }

    pub fn was_restored(&self) -> bool {
        self.was_restored
    }

    /// Brings the earlier tapes back, and removes the new ones.
    pub fn restore(&mut self, store: &Store) -> anyhow::Result<()> {
        self.was_restored = true;
        for old in &mut self.earlier {
            let Some(backup) = &old.backup else { continue };
            let TapeFile { path, scope, .. } = &old.file;
            let draft = Draft::new(&store.dir, scope, |out| store.backups.read(backup, out))?;
            let ours = self.written.extract_if(.., |new| new.path == *path).last();
            let is_ours =
                |at: &Path| at == path && ours.as_ref().is_some_and(TapeFile::is_unchanged);
            old.file = draft.publish(files::with_fallbacks(path), is_ours)?;
            old.backup = None;
            store.remember(&old.file);
        }
        let mut left = self.written.drain(..).filter(TapeFile::is_unchanged);
        left.try_for_each(|new| files::remove(&new.path))
    }
}
