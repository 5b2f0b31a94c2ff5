//! The status line and headers that `curl -i` puts on top.

use anyhow::ensure;
use hyper::StatusCode;
use wirefold_tape::Tape;

use super::source::Source;

/// Several times what servers allow.
const MAX_HEAD: u64 = 1 << 20;

/// A response's head.
pub struct Head {
    pub status: StatusCode,
    pub headers: Vec<(String, String)>,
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
        let mut headers = Vec::new();
        while !starts_body(source) {
            let line = source.skip_line(end - source.skipped().offset);
            ensure!(source.skipped().offset < end, "the HTTP headers are over {MAX_HEAD} bytes");
            match String::from_utf8_lossy(&line).split_once(':') {
                Some((name, value)) => headers.push((name.into(), value.trim().into())),
                None if line.trim_ascii().is_empty() => break,
                None => {}
            }
        }
        Ok(Some(Self { status, headers }))
    }

    pub fn of_tape(tape: &Tape) -> Self {
        let headers = tape.headers().iter();
        let headers =
            headers.filter_map(|(name, it)| Some((name.to_string(), it.to_str().ok()?.into())));
        Self { status: tape.status(), headers: headers.collect() }
    }

    /// The last value of a header, in lower case. curl may or may not have undone what it says.
    pub fn get(&self, name: &str) -> String {
        let found = self.headers.iter().rfind(|(it, _)| it.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.to_ascii_lowercase()).unwrap_or_default()
    }
}

/// Pasting can lose the blank line, and the first event must not then pass for headers.
fn starts_body(source: &mut Source) -> bool {
    ["data:", "event:", "{", "[", "HTTP/"].iter().any(|start| source.starts_with(start.as_bytes()))
}
