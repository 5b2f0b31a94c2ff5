//! A scope's name, as a path that is legal on every file system and cannot leave the directory.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use percent_encoding::{AsciiSet, CONTROLS, percent_encode, percent_encode_byte};
use sha2::{Digest, Sha256};

/// What Windows refuses, and the escape itself. All that is not ASCII is escaped too, since file
/// systems differ in how they store it.
const ILLEGAL: &AsciiSet = &CONTROLS
    .add(b'"')
    .add(b'%')
    .add(b'*')
    .add(b':')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'\\')
    .add(b'|');
const MAX_SEGMENT: usize = 120;
const MAX_SEGMENTS: usize = 24;

/// The escaped segments, joined by `/`. The default is no scope: the directory itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScopeName(String);

impl ScopeName {
    pub fn new(name: &[u8]) -> anyhow::Result<Self> {
        let segments = name.trim_ascii().split(|&byte| byte == b'/');
        let segments: Vec<_> = segments.filter(|segment| !segment.is_empty()).map(escape).collect();
        ensure!(segments.len() <= MAX_SEGMENTS, "a scope's name has at most {MAX_SEGMENTS} parts");
        Ok(Self(segments.join("/")))
    }

    /// The scope whose folder is `folder` inside this one's.
    pub fn with_folder(&self, folder: &str) -> Self {
        Self(if self.is_none() { folder.to_owned() } else { format!("{self}/{folder}") })
    }

    /// Whether its last parts are those of `end`, which must have several.
    pub fn ends_in_path(&self, end: &Self) -> bool {
        end.0.contains('/') && self.0.strip_suffix(&end.0).is_some_and(|start| start.ends_with('/'))
    }

    pub fn is_none(&self) -> bool {
        self.0.is_empty()
    }

    pub fn folder_in(&self, dir: &Path) -> PathBuf {
        self.0.split_terminator('/').fold(dir.to_owned(), |path, segment| path.join(segment))
    }
}

impl fmt::Display for ScopeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn escape(segment: &[u8]) -> String {
    let mut name = percent_encode(segment, ILLEGAL).to_string();
    // A dot in front hides a folder, and `..` leaves the directory.
    if name.starts_with(['.', ' ']) || is_device(&name) {
        name.replace_range(..1, percent_encode_byte(name.as_bytes()[0]));
    }
    // Windows drops a last dot or space, and a folder must not take the name of a tape.
    if name.ends_with(['.', ' ']) || name.to_ascii_lowercase().ends_with(".json") {
        let last = name.len() - 1;
        name.replace_range(last.., percent_encode_byte(name.as_bytes()[last]));
    }
    if name.len() > MAX_SEGMENT {
        let hash = format!("~{:.16x}", Sha256::digest(segment));
        name.replace_range(MAX_SEGMENT - hash.len().., &hash);
    }
    name
}

/// Windows takes these for devices, whatever follows a dot.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    matches!(
        stem.as_bytes(),
        b"aux"
            | b"con"
            | b"conin$"
            | b"conout$"
            | b"nul"
            | b"prn"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}
