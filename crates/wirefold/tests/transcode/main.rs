//! Writing streams live.

#[expect(dead_code, reason = "what only the collapser's test asks")]
#[path = "../collapse/damaged/mod.rs"]
mod damaged;
mod details;
mod endings;
mod failure;
mod filters;
mod promise;
mod timing;

use std::fs;

use serde_json::{Value, json};
use wirefold::{Collapsed, Collapser, Dialect, Transcoded, Transcoder};

const DONE: &str = "data: [DONE]\n\n";

#[test]
fn every_stream_in_the_corpus_keeps_the_promise_in_every_target() {
    let mut streams = testkit::files_under(&testkit::corpus(""));
    streams.retain(|path| path.with_extension("expected.json").is_file());
    assert!(streams.len() > 100, "only {} streams", streams.len());
    let mut failures = Vec::new();
    for path in streams {
        let stream = fs::read(&path).unwrap();
        let builder = Collapser::builder().markup(path.starts_with(testkit::corpus("markup")));
        let cuts = [1, 61].map(|size| stream.chunks(size).collect());
        for &target in Dialect::ALL {
            let failure = promise::check(builder, target, &stream, &cuts).err();
            failures.extend(failure.map(|it| format!("{} as {target}: {it}", path.display())));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn so_does_every_stream_with_events_dropped_repeated_swapped_or_cut() {
    for (&source, seed) in Dialect::ALL.iter().flat_map(|it| (0..90).map(move |seed| (it, seed))) {
        let stream = damaged::damaged(source, seed).frames.concat();
        let target = Dialect::ALL[seed as usize % Dialect::ALL.len()];
        let checked = promise::check(Collapser::builder().dialect(source), target, &stream, &[]);
        assert!(checked.is_ok(), "{source} as {target}, seed {seed}: {checked:?}");
    }
}

#[test]
fn a_repeated_name_never_stands_in_for_the_answer() {
    let is_text = |it: &&Dialect| !it.name().starts_with("bedrock");
    for (&dialect, seed) in Dialect::ALL.iter().filter(is_text).flat_map(|it| [(it, 1), (it, 2)]) {
        let stream = String::from_utf8(damaged::damaged(dialect, seed).intact).unwrap();
        for (end, _) in stream.match_indices("\":").filter(|it| !stream[..it.0].ends_with('\\')) {
            let start = stream[..end].rfind('"').unwrap();
            for junk in [r#""x""#, "[1]"] {
                let (before, name) = (&stream[..start], &stream[start..=end]);
                let stream = format!("{before}{name}:{junk},{}", &stream[start..]);
                let builder = Collapser::builder().dialect(dialect);
                let checked = promise::check(builder, dialect, stream.as_bytes(), &[]);
                assert!(checked.is_ok(), "{dialect}, {name}:{junk} at {start}: {checked:?}");
            }
        }
    }
}

/// A transcoder, and all that it has written.
struct Run {
    target: Dialect,
    transcoder: Transcoder,
    out: Vec<u8>,
}

impl Run {
    fn new(target: Dialect) -> Self {
        Self::of(target, Transcoder::new(target))
    }

    fn of(target: Dialect, transcoder: Transcoder) -> Self {
        Self { target, transcoder, out: Vec::new() }
    }

    /// Pushes a frame, and gives what a client has read by then.
    fn push(&mut self, frame: &str) -> Collapsed {
        self.transcoder.push(frame.as_bytes(), &mut self.out);
        promise::read_back(self.target, &self.out)
    }

    fn all(mut self, frames: &[&str]) -> Ran {
        let text = frames.concat();
        self.transcoder.push(text.as_bytes(), &mut self.out);
        let done = self.transcoder.finish(&mut self.out);
        let text = String::from_utf8_lossy(&self.out).into_owned();
        Ran { back: promise::read_back(self.target, &self.out), text, done }
    }
}

struct Ran {
    back: Collapsed,
    text: String,
    done: Transcoded,
}

impl Ran {
    fn events(&self) -> Vec<Value> {
        let payloads = self.text.lines().filter_map(|line| line.strip_prefix("data: "));
        payloads.filter_map(|payload| serde_json::from_str(payload).ok()).collect()
    }

    fn reports(&self, words: &str) -> bool {
        self.done.reports.iter().any(|report| report.to_string().contains(words))
    }
}

fn event(payload: Value) -> String {
    format!("data: {payload}\n\n")
}

fn text(text: &str) -> String {
    event(json!({"id": "r1", "choices": [{"delta": {"content": text}}]}))
}

/// A piece of a call, with its name if that is not empty.
fn call(index: usize, name: &str, arguments: &str) -> String {
    let call = json!({"index": index, "function": {"name": name, "arguments": arguments}});
    event(json!({"id": "r1", "choices": [{"delta": {"tool_calls": [call]}}]}))
}

fn finish(reason: &str) -> String {
    event(json!({"id": "r1", "choices": [{"delta": {}, "finish_reason": reason}]}))
}

fn calls(result: &Collapsed) -> Vec<String> {
    result.tool_calls().map(|call| format!("{} {}", call.name, call.arguments)).collect()
}
