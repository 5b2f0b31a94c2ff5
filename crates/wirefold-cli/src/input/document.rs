//! A JSON document that is needed all at once, such as a request or a result.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use wirefold::Tools;

use super::body::Input;
use super::file::{MAX_BYTES, name};

/// Reads `--tools`.
pub fn read_tools(path: &Path) -> anyhow::Result<Tools> {
    let read = || anyhow::Ok(Tools::from_json(read_document(path)?)?);
    read().with_context(|| name(path))
}

/// The document in UTF-8, with whatever was around it taken off.
pub fn read_document(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut input = Input::open(path)?;
    ensure!(input.tape().is_none(), "it is a tape");
    // Headers become blank lines, so that an error's line number is the file's.
    let blank_lines = (input.origin().line - 1).min(MAX_BYTES as u64) as usize;
    let mut bytes = vec![b'\n'; blank_lines];
    while let Some(chunk) = input.next_chunk() {
        ensure!(
            bytes.len() + chunk.bytes.len() <= MAX_BYTES,
            "it is over the limit of {} MiB",
            MAX_BYTES >> 20
        );
        bytes.extend_from_slice(chunk.bytes);
    }
    if let Some(fault) = input.source.fault() {
        bail!("{}", fault.reason);
    }
    match bytes[blank_lines..] {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => bail!("it is UTF-32: save it as UTF-8"),
        [0, b'{', ..] | [b'{', 0, ..] => {
            bail!("it looks like UTF-16 without a byte-order mark: save it as UTF-8")
        }
        _ => Ok(bytes),
    }
}
