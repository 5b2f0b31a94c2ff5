//! Replaces several tapes as one step. The step is written down before any file moves, so if a
//! recorder is killed halfway, whoever next reads the directory completes it.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

/// How the name of a run's staging folder starts.
pub const STAGING_PREFIX: &str = ".wirefold-";
/// The file in that folder which holds a change under way.
const PLAN: &str = "change";

#[derive(Default, Serialize, Deserialize)]
pub struct Change {
    /// Files in the staging folder, each with its place below the directory of tapes.
    pub moves: Vec<(PathBuf, PathBuf)>,
    pub removals: Vec<PathBuf>,
}

impl Change {
    /// The caller holds the [`lock`] of `dir`.
    pub fn apply(&self, dir: &Path, staging: &Path) -> anyhow::Result<()> {
        let mut plan = tempfile::NamedTempFile::new_in(staging)?;
        io::Write::write_all(&mut plan, &serde_json::to_vec(self)?)?;
        plan.as_file().sync_data()?;
        plan.persist(staging.join(PLAN))?;
        let outcome = self.complete(dir, staging);
        if outcome.is_err() && self.moves.iter().all(|(from, _)| staging.join(from).exists()) {
            // Nothing has moved, so the earlier tapes are whole.
            remove(&staging.join(PLAN))?;
        }
        outcome
    }

    fn complete(&self, dir: &Path, staging: &Path) -> anyhow::Result<()> {
        let places = self.moves.iter().map(|(_, to)| to).chain(&self.removals);
        for path in places {
            let is_tape = path.extension() == Some("json".as_ref());
            ensure!(is_tape && is_inside(dir, path), "{} is no place for a tape", path.display());
        }
        for (from, to) in &self.moves {
            ensure!(is_inside(staging, from), "{} is not staged", from.display());
            if staging.join(from).exists() {
                let to = dir.join(to);
                fs::rename(staging.join(from), &to)
                    .with_context(|| format!("cannot write {}", to.display()))?;
            }
        }
        self.removals.iter().try_for_each(|path| remove(&dir.join(path)))?;
        remove(&staging.join(PLAN))
    }
}

/// Completes what a recorder that was killed left half done in `dir`.
pub fn complete_interrupted(dir: &Path) -> anyhow::Result<()> {
    for staging in staging_folders(dir).filter(|staging| is_under_way(staging)) {
        // A recorder that is alive holds this until its change is done.
        let _lock = lock(dir);
        let Ok(plan) = fs::read(staging.join(PLAN)) else { continue };
        let complete = || serde_json::from_slice::<Change>(&plan)?.complete(dir, &staging);
        complete()
            .with_context(|| format!("cannot complete the change in {}", staging.display()))?;
    }
    Ok(())
}

pub fn is_under_way(staging: &Path) -> bool {
    staging.join(PLAN).exists()
}

pub fn staging_folders(dir: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = dir.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes()))
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
}

/// Keeps other recorders from changing `dir` until it is dropped. None where a system cannot open
/// or lock a folder.
pub fn lock(dir: &Path) -> Option<File> {
    File::open(dir).ok().filter(|dir| dir.lock().is_ok())
}

pub fn remove(path: &Path) -> anyhow::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(error).context(format!("cannot remove {}", path.display()))
        }
        _ => Ok(()),
    }
}

/// Whether neither `..` nor a link to a folder leads `path` out of `dir`.
pub fn is_inside(dir: &Path, path: &Path) -> bool {
    let mut folders = path.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
    path.components().all(|part| matches!(part, Component::Normal(_)))
        && !folders.any(|folder| dir.join(folder).is_symlink())
}
