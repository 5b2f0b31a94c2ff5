//! Reading a directory of tapes.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;
use wirefold_tape::{ErrorKind, Tape};

use super::change;
use super::scope_name::ScopeName;
use crate::terminal;

/// A file that may be a tape.
#[derive(Clone)]
pub struct TapeFile {
    pub path: PathBuf,
    pub scope: ScopeName,
    stamp: Stamp,
}

/// Tells a file from one that someone has since put in its place.
#[derive(Clone, PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    #[cfg(unix)]
    inode: u64,
}

/// The `.json` files in `dir` and below, sorted. Hidden ones belong to editors and file systems,
/// and a link to a folder is not followed.
pub fn list(dir: &Path) -> anyhow::Result<Vec<TapeFile>> {
    let (mut files, mut scopes) = (Vec::new(), vec![ScopeName::default()]);
    while let Some(scope) = scopes.pop() {
        let folder = scope.folder_in(dir);
        change::complete_interrupted(&folder)?;
        let listed = list_one(&folder, &scope, &mut files, &mut scopes);
        match listed.with_context(|| format!("cannot read the directory {}", folder.display())) {
            Err(error) if !scope.is_none() => terminal::warn(format_args!("{error:#}")),
            listed => listed?,
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

pub fn read(file: &Path) -> anyhow::Result<Tape> {
    let read = || anyhow::Ok(Tape::from_json(&fs::read(file)?)?);
    read().with_context(|| file.display().to_string())
}

/// None if the file is neither a tape nor a damaged one.
pub fn read_if_tape(file: &Path) -> anyhow::Result<Option<Tape>> {
    let json = fs::read(file)?;
    match Tape::from_json(&json) {
        Err(error) if error.kind() == ErrorKind::NotATape => Ok(None),
        Err(_) if memchr::memmem::find(&json, b"\"wirefold_tape\"").is_none() => Ok(None),
        tape => Ok(Some(tape?)),
    }
}

impl TapeFile {
    pub fn new(path: PathBuf, scope: ScopeName, metadata: &Metadata) -> Self {
        Self { path, scope, stamp: Stamp::of(metadata) }
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// Directly in the directory every file must be a tape. In a subfolder, others are passed over.
    pub fn read(&self) -> anyhow::Result<Option<Tape>> {
        match self.scope.is_none() {
            true => read(&self.path).map(Some),
            false => read_if_tape(&self.path).with_context(|| self.name()),
        }
    }

    pub fn is_unchanged(&self) -> bool {
        self.path.metadata().is_ok_and(|metadata| Stamp::of(&metadata) == self.stamp)
    }
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(metadata),
        }
    }
}

fn list_one(
    folder: &Path,
    scope: &ScopeName,
    files: &mut Vec<TapeFile>,
    scopes: &mut Vec<ScopeName>,
) -> io::Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let (name, path) = (entry.file_name(), entry.path());
        if name.as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if entry.file_type()?.is_dir() {
            scopes.extend(name.to_str().map(|name| scope.with_folder(name)));
        } else if name.as_encoded_bytes().ends_with(b".json")
            && let Some(metadata) = path.metadata().ok().filter(Metadata::is_file)
        {
            files.push(TapeFile::new(path, scope.clone(), &metadata));
        }
    }
    Ok(())
}
