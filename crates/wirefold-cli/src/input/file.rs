//! A file that was named on the command line, where `-` is standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::ensure;

/// The most that is read into memory.
pub const MAX_BYTES: usize = 512 << 20;

/// What to call a file in a message.
pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// Opens a file as it is, or standard input for `-`.
pub fn open(path: &Path) -> anyhow::Result<Box<dyn Read>> {
    ensure!(path == "-" || !path.is_dir(), "this is a directory; name the files in it");
    Ok(if path == "-" { Box::new(io::stdin().lock()) } else { Box::new(File::open(path)?) })
}
