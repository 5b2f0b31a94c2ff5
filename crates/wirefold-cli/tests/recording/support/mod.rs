//! The three parties of every test: a client, the `wirefold` process, and an upstream.

mod client;
mod process;
mod upstream;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use client::{Answer, Protocol, post};
pub use process::{Exit, Wirefold, wirefold};
pub use tempfile::tempdir;
pub use upstream::{Peer, Upstream};
pub use wirefold_tape::{Ending, Tape};

pub const SSE: &str = "200 OK\r\ncontent-type: text/event-stream";
pub const HELLO: &str =
    "data: {\"model\":\"m1\",\"choices\":[{\"index\":0,\"delta\":{\"content\":\"Héllo\"}}]}\n\n";
pub const STOP: &str = "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":\"stop\"}],\
                        \"usage\":{\"prompt_tokens\":9,\"completion_tokens\":2}}\n\n";
pub const DONE: &str = "data: [DONE]\n\n";

/// Only keeps a broken test from hanging. Nothing is expected to take nearly as long.
pub async fn patiently<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), work).await.expect("waited in vain")
}

pub fn tape_files(dir: &Path) -> Vec<PathBuf> {
    let paths = dir.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.filter(|path| path.extension() == Some("json".as_ref())).collect();
    files.sort();
    files
}

pub fn tapes(dir: &Path) -> Vec<Tape> {
    let read = |file| Tape::from_json(&std::fs::read(file).unwrap()).unwrap();
    tape_files(dir).into_iter().map(read).collect()
}

pub fn only_tape(dir: &Path) -> Tape {
    let [tape] = tapes(dir).try_into().expect("one tape");
    tape
}

pub fn frames(tape: &Tape) -> Vec<String> {
    tape.frames().iter().map(|frame| String::from_utf8_lossy(&frame.bytes).into()).collect()
}
