//! Putting files in place and taking them away, so that no crash or other process sees half of it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, ensure};
use tempfile::NamedTempFile;

use crate::server::lock;
use crate::server::scope::ScopeName;
use crate::server::tapes::TapeFile;

/// A file that is safely on disk, under a name that no reader takes for a tape's.
pub struct Draft {
    file: NamedTempFile,
    scope: ScopeName,
}

/// Copies of the tapes that this run replaced, in one file that has no name and ends with the run.
#[derive(Default)]
pub struct Backups(Mutex<Option<File>>);

impl Draft {
    pub fn new(
        dir: &Path,
        scope: &ScopeName,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> anyhow::Result<Self> {
        let folder = scope.folder_in(dir);
        let make = || {
            let mut below_dir = folder.ancestors().take_while(|path| *path != dir);
            ensure!(!below_dir.any(Path::is_symlink), "a link is in the way");
            fs::create_dir_all(&folder)?;
            // Made the usual way, since tempfile's own files are private to their owner.
            let file = tempfile::Builder::new()
                .prefix(".wirefold-")
                .suffix(".tmp")
                .make_in(&folder, |path| File::create_new(path))?;
            let mut out = BufWriter::with_capacity(64 << 10, file.as_file());
            write(&mut out)?;
            out.into_inner().map_err(io::IntoInnerError::into_error)?.sync_data()?;
            Ok(Self { file, scope: scope.clone() })
        };
        make().with_context(|| format!("cannot write in {}", folder.display()))
    }

    /// Gives it the first of `paths` that is free or that `may_replace` allows.
    pub fn publish(
        mut self,
        paths: impl Iterator<Item = PathBuf>,
        may_replace: impl Fn(&Path) -> bool,
    ) -> anyhow::Result<TapeFile> {
        for path in paths {
            let renamed = match may_replace(&path) {
                true => self.file.persist(&path),
                false => self.file.persist_noclobber(&path),
            };
            match renamed {
                Ok(file) => return Ok(TapeFile::new(path, self.scope, &file.metadata()?)),
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => {
                    self.file = taken.file;
                }
                Err(failed) => return Err(failed.error).context(path.display().to_string()),
            }
        }
        anyhow::bail!("its name is taken")
    }
}

impl Backups {
    /// Copies a file, and says where the copy is.
    pub fn add(&self, dir: &Path, path: &Path) -> io::Result<Range<u64>> {
        let mut copies = lock(&self.0);
        let copies = match &mut *copies {
            Some(copies) => copies,
            none => none.insert(tempfile::tempfile_in(dir)?),
        };
        let start = copies.seek(SeekFrom::End(0))?;
        Ok(start..start + io::copy(&mut File::open(path)?, copies)?)
    }

    pub fn read(&self, place: &Range<u64>, out: &mut dyn Write) -> io::Result<()> {
        let mut copies = lock(&self.0);
        let copies = copies.as_mut().ok_or(io::ErrorKind::NotFound)?;
        copies.seek(SeekFrom::Start(place.start))?;
        io::copy(&mut copies.take(place.end - place.start), out).map(drop)
    }
}

/// `path`, and then the names to try if it is taken: `NAME.2.json` and so on.
pub fn with_fallbacks(path: &Path) -> impl Iterator<Item = PathBuf> {
    let numbered = (2..).map(|number: u64| path.with_extension(format!("{number}.json")));
    std::iter::once(path.to_owned()).chain(numbered)
}

/// Keeps other recorders from replacing tapes in `folder` until it is dropped. None where a system
/// cannot open or lock a folder.
pub fn lock_folder(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.lock().is_ok())
}

pub fn remove(path: &Path) -> anyhow::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(error).context(format!("cannot remove {}", path.display()))
        }
        _ => Ok(()),
    }
}
