//! Reading a directory of tapes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use wirefold_tape::Tape;

/// The `.json` files directly in `dir`, sorted. Hidden ones belong to editors and file systems.
pub fn list(dir: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let paths = dir.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        paths.with_context(|| format!("cannot read the directory {}", dir.display()))?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        name.ends_with(b".json") && !name.starts_with(b".") && path.is_file()
    });
    paths.sort();
    Ok(paths)
}

pub fn read(file: &Path) -> anyhow::Result<Tape> {
    let read = || anyhow::Ok(Tape::from_json(&fs::read(file)?)?);
    read().with_context(|| file.display().to_string())
}
