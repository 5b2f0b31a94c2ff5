//! Tapes, which unlike streams are read all at once.

use std::io::Read;

use anyhow::{bail, ensure};
use wirefold_tape::Tape;

use super::source::Source;

/// Room for the largest request and response that are recorded.
const MAX_TAPE: u64 = 1 << 30;
/// How far in the first key may end.
const REACH: usize = 256;

/// Reads a tape if one comes next, and otherwise leaves the bytes.
pub fn read(source: &mut Source) -> anyhow::Result<Option<Tape>> {
    let is_certain = match first_key(source).as_deref() {
        Some(b"wirefold_tape") => true,
        // Tools such as `jq -S` reorder keys, and no dialect's frames start with these.
        Some(b"request" | b"result" | b"upstream") => false,
        _ => return Ok(None),
    };
    let mut json = Vec::new();
    source.take(MAX_TAPE + 1).read_to_end(&mut json)?;
    if !is_certain && memchr::memmem::find(&json, b"\"wirefold_tape\"").is_none() {
        source.unread(json);
        return Ok(None);
    }
    ensure!(json.len() as u64 <= MAX_TAPE, "the tape limit of {MAX_TAPE} bytes was passed");
    if let Some(fault) = source.fault() {
        bail!("damaged tape: {}", fault.reason);
    }
    Ok(Some(Tape::from_json(&json)?))
}

/// The first key of a JSON object. It never waits for bytes beyond the end of a frame.
pub fn first_key(source: &mut Source) -> Option<Vec<u8>> {
    let ahead = (0..REACH).map_while(|index| source.peek(index));
    let mut bytes = ahead.filter(|byte| !byte.is_ascii_whitespace());
    let is_object = bytes.next()? == b'{' && bytes.next()? == b'"';
    is_object.then(|| bytes.take_while(|&byte| byte != b'"').collect())
}
