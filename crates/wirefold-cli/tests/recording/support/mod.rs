//! The three parties of every test: a client, the `wirefold` process, and an upstream.

mod client;
mod process;
mod upstream;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use client::{Answer, Protocol, post};
pub use process::{Exit, Wirefold, hold, wirefold};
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

/// Whether nothing comes of `work` for a while. A slow machine can only make this true.
pub async fn is_silent(work: impl Future) -> bool {
    tokio::time::timeout(Duration::from_millis(300), work).await.is_err()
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

/// The response of each tape directly in `dir`, sorted.
pub fn bodies(dir: &Path) -> Vec<String> {
    let mut bodies: Vec<_> = tapes(dir).iter().map(|tape| frames(tape).concat()).collect();
    bodies.sort();
    bodies
}

/// The names of all files below `dir`, hidden ones too, and what each holds.
pub fn snapshot(dir: &Path) -> BTreeMap<String, String> {
    let name = |file: &Path| file.strip_prefix(dir).unwrap().to_str().unwrap().to_owned();
    let entry = |file: PathBuf| (name(&file), std::fs::read_to_string(&file).unwrap());
    let is_empty = dir.read_dir().unwrap().next().is_none();
    if is_empty {
        BTreeMap::new()
    } else {
        testkit::files_under(dir).into_iter().map(entry).collect()
    }
}

/// Records one run: a scope, a request's body, and the response's head and body for each exchange.
pub async fn record_run(dir: &Path, exchanges: &[[&str; 4]]) -> Exit {
    let upstream = Upstream::new().await;
    let server = Wirefold::record(dir, &upstream.url).await;
    for [scope, asked, head, body] in exchanges {
        let (answer, _) = tokio::join!(server.ask_in(scope, asked), upstream.answer(head, body));
        assert_eq!(answer.text().await, *body);
        // This waits for the tape, so that they are saved in order.
        server.journal_of(&[("x-wirefold-scope", scope)]).await;
    }
    server.stop().await
}

/// Recordings by four other tools, each of two answers that say "Héllo".
pub fn cassettes() -> [PathBuf; 4] {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recording/cassettes");
    ["browser.har", "go.yaml", "python.yaml", "ruby.yml"].map(|name| dir.join(name))
}
