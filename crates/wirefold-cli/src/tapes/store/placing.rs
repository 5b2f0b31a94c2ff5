//! Moves staged tapes to their places.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use tempfile::TempPath;

use super::batch::{NewTape, Place};
use super::names;
use super::staging::Staging;
use crate::tapes::change::{self, Change};
use crate::tapes::listing::TapeFile;
use crate::tapes::scope_name::ScopeName;
use crate::terminal;

/// Puts `tapes` at their paths and removes `going`. Other files are left alone.
pub fn swap(
    dir: &Path,
    staging: &Staging,
    scope: &ScopeName,
    mut going: Vec<TapeFile>,
    tapes: Vec<NewTape>,
) -> anyhow::Result<Vec<TapeFile>> {
    let (mut placed, mut moving) = (Vec::new(), Vec::new());
    for NewTape { place, path, .. } in tapes {
        match place {
            Place::Published(file) if file.path == path || scope.is_none() => placed.push(file),
            Place::Published(file) => {
                let copy = |out: &mut dyn io::Write| io::copy(&mut File::open(&file.path)?, out);
                moving.push((staging.write(|out| copy(out).map(drop))?, path));
                going.push(file);
            }
            Place::Staged(staged) => moving.push((staged, path)),
        }
    }
    if moving.is_empty() {
        return Ok(placed);
    }
    let staging = staging.folder()?;
    let _lock = change::lock(dir);
    going.retain(TapeFile::is_unchanged);
    let below_dir = |path: &Path| path.strip_prefix(dir).map(Path::to_owned);
    let mut change = Change::default();
    for (staged, wanted) in moving {
        let is_free = |path: &PathBuf| {
            going.extract_if(.., |old| old.path == *path).count() > 0
                || path.symlink_metadata().is_err()
        };
        let path = names::with_fallbacks(&wanted).find(is_free).context("its name is taken")?;
        if path != wanted {
            let wanted = wanted.display();
            terminal::warn(format_args!(
                "leaving alone {wanted}, which is not this run's to replace"
            ));
        }
        let staged = staged.keep()?;
        placed.push(TapeFile::new(path.clone(), scope.clone(), &staged.metadata()?));
        change.moves.push((staged.file_name().unwrap_or_default().into(), below_dir(&path)?));
    }
    change.removals = going.iter().map(|old| below_dir(&old.path)).collect::<Result<_, _>>()?;
    change.apply(dir, &staging)?;
    Ok(placed)
}

pub fn make_folder(dir: &Path, scope: &ScopeName) -> anyhow::Result<PathBuf> {
    let folder = scope.folder_in(dir);
    let make = || {
        let tape = scope.folder_in(Path::new("")).join("tape");
        ensure!(change::is_inside(dir, &tape), "a link is in the way");
        Ok(fs::create_dir_all(&folder)?)
    };
    make().with_context(|| format!("cannot write in {}", folder.display()))?;
    Ok(folder)
}

/// Gives the file the first of `paths` that is free.
pub fn publish(
    mut staged: TempPath,
    scope: &ScopeName,
    paths: impl Iterator<Item = PathBuf>,
) -> anyhow::Result<TapeFile> {
    let metadata = staged.metadata()?;
    for path in paths {
        match staged.persist_noclobber(&path) {
            Ok(()) => return Ok(TapeFile::new(path, scope.clone(), &metadata)),
            Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => staged = taken.path,
            Err(failed) => return Err(failed.error).context(path.display().to_string()),
        }
    }
    bail!("its name is taken")
}
