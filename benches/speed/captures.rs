//! Real streams, from a folder that has a subfolder for each dialect.

use std::path::{Path, PathBuf};
use std::{env, fs};

use wirefold::Dialect;

use crate::streams::Frames;

/// The folder that `CAPTURES` names, from the top of the repository.
pub fn folder() -> Option<PathBuf> {
    Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(env::var_os("CAPTURES")?))
}

pub fn load(folder: &Path, dialect: Dialect) -> Vec<Frames> {
    let folder = folder.join(dialect.name());
    let files = if folder.exists() { testkit::files_under(&folder) } else { Vec::new() };
    let streams = files.iter().filter(|path| !path.to_string_lossy().ends_with(".expected.json"));
    streams.map(|path| frames(&fs::read(path).unwrap())).collect()
}

fn frames(stream: &[u8]) -> Frames {
    let (mut frames, mut rest) = (Vec::new(), stream);
    let has_crlf = memchr::memmem::find(stream, b"\r\n\r\n").is_some();
    while !rest.is_empty() {
        let after = |mark: &[u8]| memchr::memmem::find(rest, mark).map(|at| at + mark.len());
        let len = match stream[0] {
            0 => rest.first_chunk().map(|&len| u32::from_be_bytes(len) as usize),
            b'{' => after(b"\n"),
            b'[' => after(b"\n}"),
            _ => after(if has_crlf { b"\r\n\r\n" } else { b"\n\n" }),
        };
        let frame;
        (frame, rest) = rest.split_at(len.unwrap_or(rest.len()).clamp(1, rest.len()));
        frames.push(frame.to_vec());
    }
    frames
}
