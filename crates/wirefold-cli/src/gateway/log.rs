//! One JSON line for each request. It has no error's message, since those quote prompts and keys.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use anyhow::Context;
use serde::Serialize;
use wirefold::{BodyEnd, ErrorClass};
use wirefold_exchange::{Dialect, Replied};

use crate::lock::lock;
use crate::terminal;

/// These keep a line within what standard error's queue takes.
const MAX_NAME: usize = 120;
const MAX_LINE: usize = 4000;
const MAX_REPORTS: usize = 32;

pub enum Log {
    File(File),
    StandardError,
    Off,
}

/// The record of one request. It is written when the last clone is dropped, however the request ends.
#[derive(Clone)]
pub struct Entry(Arc<Mutex<Draft>>);

struct Draft {
    log: Arc<Log>,
    started_at: Instant,
    line: Line,
}

#[derive(Default, Serialize)]
struct Line {
    /// Seconds since 1970.
    time: u64,
    client: &'static str,
    model: Option<String>,
    #[serde(flatten)]
    last: Try,
    tries: Vec<Try>,
    status: Option<u16>,
    outcome: Outcome,
    usage: Option<Tokens>,
    first_token_ms: Option<u128>,
    total_ms: u128,
    reports: Vec<Folded>,
}

#[derive(Clone, Default, Serialize)]
struct Try {
    upstream: Option<String>,
    upstream_model: Option<String>,
    error_class: Option<ErrorClass>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Complete,
    Truncated,
    Error,
    /// By the gateway itself.
    Refused,
    Counted,
    /// The client left, or the gateway stopped.
    #[default]
    Abandoned,
}

#[derive(Serialize)]
struct Tokens {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
}

/// The reports that differ only in the numbers in their paths.
#[derive(Serialize)]
struct Folded {
    path: String,
    reason: String,
    count: usize,
}

impl Log {
    /// A command has the terminal to itself.
    pub fn open(path: Option<&Path>, has_command: bool) -> anyhow::Result<Self> {
        let Some(path) = path else {
            return Ok(if has_command { Self::Off } else { Self::StandardError });
        };
        let file = File::options().append(true).create(true).open(path);
        file.map(Self::File).with_context(|| format!("cannot open {}", path.display()))
    }

    fn write(&self, line: &str) {
        match self {
            Self::File(file) => {
                if let Err(error) = { file }.write_all(format!("{line}\n").as_bytes()) {
                    terminal::warn(format_args!("cannot write the log: {error}"));
                }
            }
            Self::StandardError => terminal::queue::send(line),
            Self::Off => {}
        }
    }
}

impl Entry {
    pub fn new(log: &Arc<Log>, client: Dialect) -> Self {
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let line = Line { time, client: client.name(), ..Line::default() };
        Self(Arc::new(Mutex::new(Draft { log: Arc::clone(log), started_at: Instant::now(), line })))
    }

    pub fn asks_for(&self, model: &str) {
        lock(&self.0).line.model = Some(short(model));
    }

    pub fn refused(&self, status: u16, class: Option<ErrorClass>) {
        let line = &mut lock(&self.0).line;
        (line.status, line.outcome, line.last.error_class) =
            (Some(status), Outcome::Refused, class);
    }

    pub fn counted(&self) {
        let line = &mut lock(&self.0).line;
        (line.status, line.outcome) = (Some(200), Outcome::Counted);
    }

    pub fn tries(&self, upstream: &str, model: Option<&str>, reports: &[wirefold_request::Report]) {
        let line = &mut lock(&self.0).line;
        let (upstream, upstream_model) = (Some(upstream.to_owned()), model.map(short));
        line.last = Try { upstream, upstream_model, error_class: None };
        line.tries.push(line.last.clone());
        (line.status, line.outcome) = (None, Outcome::Abandoned);
        line.reports.clear();
        reports.iter().for_each(|report| line.fold(&report.path, &report.reason));
    }

    /// Tells the status that the client was sent.
    pub fn responded(&self, status: u16) {
        lock(&self.0).line.status = Some(status);
    }

    /// Ends the latest try.
    pub fn ended(&self, done: &Replied) {
        let Draft { line, started_at, .. } = &mut *lock(&self.0);
        let is_abandoned = done.end == BodyEnd::Dropped && done.error.is_some();
        line.outcome = match done.result.outcome() {
            _ if is_abandoned => Outcome::Abandoned,
            _ if done.error.is_none() => Outcome::Complete,
            wirefold::Outcome::Truncated => Outcome::Truncated,
            _ => Outcome::Error,
        };
        line.last.error_class =
            done.error.as_ref().filter(|_| !is_abandoned).and_then(|it| it.class);
        line.tries.pop();
        line.tries.push(line.last.clone());
        line.first_token_ms = done.first_token_at.map(|at| (at - *started_at).as_millis());
        line.usage = done.result.usage.as_ref().map(|usage| Tokens {
            input_tokens: usage.total_input_tokens,
            output_tokens: usage.total_output_tokens,
            cache_read_tokens: usage.cache_read_tokens,
            cache_write_tokens: usage.cache_write_tokens,
            reasoning_tokens: usage.reasoning_tokens,
        });
        // The reasons in these quote values of the answer.
        for report in &done.reports {
            line.fold(&report.path, &format!("{:?} in the response", report.kind).to_lowercase());
        }
    }
}

impl Line {
    fn fold(&mut self, path: &str, reason: &str) {
        let steps = path.split_inclusive(['/', '[', ']']).map(|step| {
            let rest = step.trim_start_matches(|c: char| c.is_ascii_digit());
            let is_number = rest.len() < step.len() && matches!(rest, "" | "/" | "]");
            if is_number { ["*", rest] } else { ["", step] }
        });
        let (path, reason) = (short(&steps.flatten().collect::<String>()), short(reason));
        match self.reports.iter().position(|it| it.path == path && it.reason == reason) {
            Some(at) => self.reports[at].count += 1,
            None if self.reports.len() == MAX_REPORTS => {}
            None => self.reports.push(Folded { path, reason, count: 1 }),
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.line.total_ms = self.started_at.elapsed().as_millis();
        while let Ok(json) = serde_json::to_string(&self.line) {
            let json = terminal::json(&json);
            if json.len() <= MAX_LINE || self.line.reports.pop().is_none() {
                return self.log.write(&json);
            }
        }
    }
}

fn short(name: &str) -> String {
    name[..name.floor_char_boundary(MAX_NAME)].to_owned()
}
