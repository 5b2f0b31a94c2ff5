//! `wirefold serve`, between a client and upstreams that the tests play.

mod closed;
mod command;
mod failover;
mod lifetime;
mod mistakes;
mod routes;
#[expect(dead_code, unused_imports, reason = "what only the recorder's tests need")]
#[path = "../recording/support/mod.rs"]
mod support;

use std::io::Write;

use serde_json::{Value, json};
use support::*;
use tempfile::NamedTempFile;
use tokio::process::Command;

const MESSAGES: &str = "/v1/messages?beta=true";
const JSON: &str = "200 OK\r\ncontent-type: application/json";

/// An Anthropic client's request for a stream.
fn question(model: &str) -> String {
    let messages = [json!({"role": "user", "content": "A private question"})];
    json!({"model": model, "max_tokens": 9, "stream": true, "messages": messages}).to_string()
}

fn whole_answer() -> String {
    [HELLO, STOP, DONE].concat()
}

fn serve(arguments: &[&str]) -> Command {
    let mut command = wirefold("serve");
    command.args(["--listen", "127.0.0.1:0"]).args(arguments);
    command.env("FIRST_KEY", "sk-first").env("SECOND_KEY", "sk-second");
    command
}

fn file_of(text: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(text.as_ref()).unwrap();
    file
}

async fn configured(text: &str) -> Wirefold {
    Wirefold::start(serve(&["--config"]).arg(file_of(text).path())).await
}

/// One upstream, with more options.
async fn single(options: &[&str]) -> (Wirefold, Upstream) {
    let upstream = Upstream::new().await;
    (Wirefold::start(serve(&["--upstream", &upstream.url]).args(options)).await, upstream)
}

/// A stream whose client has its head and first token.
async fn open_stream(server: &Wirefold, upstream: &Upstream) -> (Answer, Peer) {
    let begin = async {
        let mut peer = upstream.begin(SSE).await;
        peer.chunk(HELLO).await;
        peer
    };
    let question = question("m");
    tokio::join!(server.ask(MESSAGES, &question), begin)
}

fn log_lines(log: &str) -> Vec<Value> {
    let lines = log.lines().filter(|line| !line.starts_with("wirefold: "));
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

async fn only_line(server: Wirefold) -> Value {
    let [line] = log_lines(&server.stop().await.log).try_into().expect("one line");
    line
}
