use std::fs;
use std::io::{Seek, Write};
use std::process::{Child, Command, Stdio};

use flate2::write::GzEncoder;
use serde_json::{Value, json};

pub const ANTHROPIC: &str = "quirks/anthropic/multiple-thinking-blocks.sse";
pub const BEDROCK: &str = "quirks/bedrock-converse/reasoning-content-deltas.bin";
pub const GEMINI_ARRAY: &str = "quirks/gemini/json-array-body.json";
pub const OLLAMA: &str = "quirks/ollama/thinking-only-lines.ndjson";

#[derive(Debug, PartialEq)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// Checks the status, and that standard error is one line with `words` in it.
    #[track_caller]
    pub fn complains(&self, status: i32, words: &str) {
        let is_said = self.stderr.lines().count() == 1 && self.stderr.contains(words);
        assert!(self.status == status && is_said, "wanted {status} and {words:?}: {self:?}");
    }
}

/// Runs in the corpus folder, with `stdin` as standard input.
pub fn run(line: &str, stdin: impl AsRef<[u8]>) -> Run {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(stdin.as_ref()).and_then(|()| input.rewind()).unwrap();
    let output = command(line).stdin(input).output().unwrap();
    Run {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Starts with pipes on all three streams.
pub fn spawn(line: &str) -> Child {
    let piped = Stdio::piped;
    command(line).stdin(piped()).stdout(piped()).stderr(piped()).spawn().unwrap()
}

pub fn sample(path: &str) -> Vec<u8> {
    fs::read(testkit::corpus(path)).unwrap()
}

pub fn sample_text(path: &str) -> String {
    String::from_utf8(sample(path)).unwrap()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// An OpenAI chat event with this text.
pub fn token(text: &str) -> String {
    format!("data: {}\n\n", json!({"choices": [{"delta": {"content": text}}]}))
}

pub const STOP: &str = "data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n";

/// A tape of these frames, each with its time.
pub fn tape(status: u16, frames: &[(u64, &str)], end: &str, end_ms: u64) -> String {
    let frames: Vec<_> = frames.iter().map(|(ms, text)| json!({"ms": ms, "text": text})).collect();
    let request = json!({"method": "POST", "path": "/v1/chat/completions"});
    let response =
        json!({"status": status, "headers_ms": 80, "frames": frames, "end": end, "end_ms": end_ms});
    format!("{{\"wirefold_tape\": 1, \"request\": {request}, \"response\": {response}}}")
}

fn command(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wirefold"));
    command.args(line.split(' ')).current_dir(testkit::corpus(""));
    command
}
