//! The hidden folder in which a run's tapes wait until they may replace earlier ones.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Context;
use tempfile::TempPath;

use crate::lock::lock;
use crate::tapes::change::{self, STAGING_PREFIX};

/// Hides the folder from Git, and is locked for as long as its run lives.
const MARKER: &str = ".gitignore";

pub struct Staging {
    dir: PathBuf,
    /// Made for the first tape that has to wait.
    folder: Mutex<Option<(PathBuf, File)>>,
}

impl Staging {
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), folder: Mutex::default() }
    }

    pub fn write(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> anyhow::Result<TempPath> {
        let folder =
            self.folder().with_context(|| format!("cannot write in {}", self.dir.display()))?;
        write_in(&folder, write)
    }

    pub fn folder(&self) -> io::Result<PathBuf> {
        let mut folder = lock(&self.folder);
        if let Some((path, _)) = &*folder {
            return Ok(path.clone());
        }
        fs::create_dir_all(&self.dir)?;
        let _lock = change::lock(&self.dir);
        change::staging_folders(&self.dir).for_each(|other| remove_if_abandoned(&other));
        let path = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(&self.dir)?.keep();
        let mut marker = File::create_new(path.join(MARKER))?;
        // Where files cannot be locked, no other run takes this one for dead either.
        let _ = marker.lock();
        marker.write_all(b"*\n")?;
        Ok(folder.insert((path, marker)).0.clone())
    }

    /// Removes the folder, unless it holds a change that has yet to be completed.
    pub fn close(&self) {
        if let Some((path, marker)) = lock(&self.folder).take() {
            drop(marker);
            if !change::is_under_way(&path) {
                let _ = fs::remove_dir_all(path);
            }
        }
    }
}

/// Makes a hidden file that is safely on disk, and that is removed when its path is dropped.
pub fn write_in(
    folder: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<TempPath> {
    let make = || {
        // Made the usual way, since tempfile's own files are private to their owner.
        let file = tempfile::Builder::new()
            .prefix(STAGING_PREFIX)
            .suffix(".tmp")
            .make_in(folder, |path| File::create_new(path))?;
        let mut out = BufWriter::with_capacity(64 << 10, file.as_file());
        write(&mut out)?;
        out.into_inner().map_err(io::IntoInnerError::into_error)?.sync_data()?;
        io::Result::Ok(file.into_temp_path())
    };
    make().with_context(|| format!("cannot write in {}", folder.display()))
}

fn remove_if_abandoned(folder: &Path) {
    let is_free = File::open(folder.join(MARKER)).is_ok_and(|marker| marker.try_lock().is_ok());
    if is_free && !change::is_under_way(folder) {
        let _ = fs::remove_dir_all(folder);
    }
}
