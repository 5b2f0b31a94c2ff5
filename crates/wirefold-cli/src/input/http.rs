//! The status line and headers that `curl -i` puts on top.

use anyhow::ensure;
use hyper::StatusCode;
use wirefold_tape::Tape;

use super::source::Source;

/// Several times what servers allow.
const MAX_HEAD: u64 = 1 << 20;

/// What matters of a response's head.
pub struct Head {
    pub status: StatusCode,
    pub is_chunked: bool,
    /// The `Content-Encoding`, which curl may or may not have undone.
    pub coding: Option<String>,
    /// The headers that say when to try again.
    pub timing: Vec<(String, String)>,
}

impl Head {
    /// Reads a head if one comes next, also that of a saved request. Lines may end in CRLF or LF.
    pub fn read(source: &mut Source) -> anyhow::Result<Option<Self>> {
        let is_request = source.starts_with(b"POST /") || source.starts_with(b"POST http");
        if !is_request && !source.starts_with(b"HTTP/") {
            return Ok(None);
        }
        let end = source.skipped().offset + MAX_HEAD;
        let line = source.skip_line(MAX_HEAD);
        let code = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).nth(1);
        let status = code.and_then(|code| StatusCode::from_bytes(code).ok());
        let Some(status) = status.or(is_request.then_some(StatusCode::OK)) else {
            anyhow::bail!("this starts like an HTTP response, but has no status code");
        };
        let mut head = Self { status, is_chunked: false, coding: None, timing: Vec::new() };
        while !starts_body(source) {
            let line = source.skip_line(end - source.skipped().offset);
            ensure!(source.skipped().offset < end, "the HTTP headers are over {MAX_HEAD} bytes");
            let line = String::from_utf8_lossy(&line);
            let header = line.split_once(':').filter(|(name, _)| is_timing(name));
            head.timing.extend(header.map(|(name, value)| (name.to_owned(), value.to_owned())));
            let line = line.to_ascii_lowercase();
            match line.split_once(':') {
                Some(("transfer-encoding", value)) => head.is_chunked = value.contains("chunked"),
                Some(("content-encoding", value)) => head.coding = Some(value.trim().to_owned()),
                None if line.trim().is_empty() => break,
                _ => {}
            }
        }
        Ok(Some(head))
    }

    pub fn of_tape(tape: &Tape) -> Self {
        let coding = tape.headers().get("content-encoding").and_then(|value| value.to_str().ok());
        let timing = tape.headers().iter().filter(|(name, _)| is_timing(name.as_str()));
        let timing = timing
            .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())))
            .collect();
        Self { status: tape.status(), is_chunked: false, coding: coding.map(str::to_owned), timing }
    }
}

fn is_timing(name: &str) -> bool {
    ["retry-after", "retry-after-ms", "date"].iter().any(|it| it.eq_ignore_ascii_case(name))
}

/// Pasting can lose the blank line, and the first event must not then pass for headers.
fn starts_body(source: &mut Source) -> bool {
    ["data:", "event:", "{", "[", "HTTP/"].iter().any(|start| source.starts_with(start.as_bytes()))
}
