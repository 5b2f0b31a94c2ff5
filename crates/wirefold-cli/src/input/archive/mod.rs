//! Other tools' recordings of many exchanges: HAR files and cassettes. They are read all at once.

mod cassette;
mod exchange;
mod har;
mod tree;
mod yaml;

use std::io::Read;

use anyhow::{Context, bail, ensure};
use memchr::memmem;

pub use self::exchange::{Converted, Exchange};
use self::tree::Tree;
use super::file::MAX_BYTES;
use super::source::Source;

/// The first key of an archive in JSON. No dialect's frames start with one of these.
const JSON_STARTS: &[&str] =
    &["log", "interactions", "http_interactions", "version", "recorded_with"];
const YAML_STARTS: &[&str] =
    &["---", "%YAML", "#", "interactions:", "http_interactions:", "version:", "requests:"];
/// One of these is somewhere in every archive.
const MARKS: &[&str] = &["interactions\":", "interactions:", "\"entries\"", "\nresponses:"];

pub type Exchanges = Vec<Listed>;

/// An exchange in a file. One that cannot be read does not spoil the others.
pub struct Listed {
    pub is_post: bool,
    pub exchange: anyhow::Result<Exchange>,
}

pub fn parse(file: &[u8]) -> anyhow::Result<Exchanges> {
    exchanges(file)?.context("it is neither a HAR file nor a cassette of VCR.py, VCR or go-vcr")
}

/// Reads an archive if one comes next, and otherwise leaves the bytes.
pub fn read(source: &mut Source) -> anyhow::Result<Option<Exchanges>> {
    let may_be_one = match super::tape::first_key(source) {
        Some(key) => JSON_STARTS.iter().any(|start| start.as_bytes() == key),
        None => YAML_STARTS.iter().any(|start| source.starts_with(start.as_bytes())),
    };
    if !may_be_one {
        return Ok(None);
    }
    let mut file = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut file)?;
    if MARKS.iter().any(|mark| memmem::find(&file, mark.as_bytes()).is_some()) {
        ensure!(file.len() <= MAX_BYTES, "it is over the limit of {} MiB", MAX_BYTES >> 20);
        if let Some(fault) = source.fault() {
            bail!("{}", fault.reason);
        }
        if let Some(exchanges) = exchanges(&file)? {
            return Ok(Some(exchanges));
        }
    }
    source.unread(file);
    Ok(None)
}

fn exchanges(file: &[u8]) -> anyhow::Result<Option<Exchanges>> {
    let root = match file.trim_ascii_start() {
        [b'{', ..] => Tree::from_json(file)?,
        _ => yaml::parse(str::from_utf8(file).context("it is not UTF-8")?)?,
    };
    let list = |request: &Tree, exchange| {
        let method = request.get("method").text().unwrap_or_default();
        Listed { is_post: method.to_ascii_lowercase().ends_with("post"), exchange }
    };
    if let Some(entries) = har::entries(&root) {
        return Ok(Some(
            entries.iter().map(|entry| list(entry.get("request"), har::exchange(entry))).collect(),
        ));
    }
    let list_pair = |(request, response)| list(request, cassette::exchange(request, response));
    Ok(cassette::pairs(&root).map(|pairs| pairs.into_iter().map(list_pair).collect()))
}
