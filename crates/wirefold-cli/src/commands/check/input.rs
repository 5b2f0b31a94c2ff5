//! Reads a request as people save it: compressed, in UTF-16, or under its HTTP headers.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, bail, ensure};
use flate2::read::MultiGzDecoder;
use ruzstd::decoding::StreamingDecoder;

pub const MAX_BYTES: usize = 512 << 20;
/// More than any real file has, and an end for one that unpacks to itself.
const MAX_LAYERS: usize = 16;

pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == "-" { Box::new(io::stdin().lock()) } else { Box::new(File::open(path)?) })
}

/// The request's JSON, in UTF-8.
pub fn read_request(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    append(open(path)?, &mut bytes)?;
    // Headers become blank lines, so that an error's line number is the file's.
    let mut header_lines = 0;
    for _ in 0..MAX_LAYERS {
        match &bytes[..] {
            [0x1F, 0x8B, ..] => bytes = gzip(&bytes).context("bad gzip data")?,
            [0x28, 0xB5, 0x2F, 0xFD, ..] => bytes = zstd(&bytes).context("bad zstd data")?,
            [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
                bail!("it is UTF-32: save it as UTF-8")
            }
            [0xFF, 0xFE, text @ ..] => bytes = utf16(text, u16::from_le_bytes)?,
            [0xFE, 0xFF, text @ ..] => bytes = utf16(text, u16::from_be_bytes)?,
            [0xEF, 0xBB, 0xBF, ..] => drop(bytes.drain(..3)),
            [0, b'{', ..] | [b'{', 0, ..] => {
                bail!("it looks like UTF-16 without a byte-order mark: save it as UTF-8")
            }
            _ => {
                let Some(len) = http_head_len(&bytes) else {
                    bytes.splice(..0, vec![b'\n'; header_lines]);
                    return Ok(bytes);
                };
                header_lines += bytes.drain(..len).filter(|&byte| byte == b'\n').count();
            }
        }
    }
    bail!("it has over {MAX_LAYERS} layers of compression and headers")
}

fn append(reader: impl Read, bytes: &mut Vec<u8>) -> anyhow::Result<()> {
    reader.take((MAX_BYTES + 1 - bytes.len()) as u64).read_to_end(bytes)?;
    ensure!(bytes.len() <= MAX_BYTES, "it is over the limit of {} MiB", MAX_BYTES >> 20);
    Ok(())
}

fn gzip(compressed: &[u8]) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    append(MultiGzDecoder::new(compressed), &mut bytes)?;
    Ok(bytes)
}

fn zstd(mut frames: &[u8]) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while !frames.is_empty() {
        let mut frame = StreamingDecoder::new(&mut frames)?;
        append(&mut frame, &mut bytes)?;
        let stored = frame.decoder.get_checksum_from_data();
        ensure!(
            stored.is_none() || stored == frame.decoder.get_calculated_checksum(),
            "wrong checksum"
        );
    }
    Ok(bytes)
}

fn utf16(text: &[u8], unit: fn([u8; 2]) -> u16) -> anyhow::Result<Vec<u8>> {
    let (units, rest) = text.as_chunks();
    ensure!(rest.is_empty(), "its UTF-16 ends in the middle of a character");
    let text: Result<String, _> = char::decode_utf16(units.iter().copied().map(unit)).collect();
    Ok(text.context("bad UTF-16")?.into_bytes())
}

/// The length of a leading request line or status line, its headers and the blank line after them.
fn http_head_len(bytes: &[u8]) -> Option<usize> {
    let head = bytes.trim_ascii_start();
    if ![&b"HTTP/"[..], b"POST "].iter().any(|start| head.starts_with(start)) {
        return None;
    }
    let mut len = bytes.len() - head.len();
    head.split_inclusive(|&byte| byte == b'\n').find_map(|line| {
        len += line.len();
        line.trim_ascii().is_empty().then_some(len)
    })
}
