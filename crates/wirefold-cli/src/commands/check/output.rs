//! How findings and JSON are printed.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use serde::Serialize;
use serde_json::value::RawValue;
use wirefold_request::{Finding, Report};

use crate::terminal;

#[derive(Serialize)]
pub struct JsonFinding<'a> {
    kind: &'static str,
    path: &'a str,
    message: &'a str,
    blocking: bool,
    retryable: bool,
}

impl<'a> JsonFinding<'a> {
    pub fn list(findings: &'a [Finding]) -> Vec<Self> {
        let convert = |finding: &'a Finding| Self {
            kind: finding.kind.name(),
            path: &finding.path,
            message: &finding.message,
            blocking: finding.is_blocking(),
            retryable: finding.is_retryable(),
        };
        findings.iter().map(convert).collect()
    }
}

#[derive(Serialize)]
pub struct JsonReport<'a> {
    path: &'a str,
    reason: &'a str,
}

impl<'a> JsonReport<'a> {
    pub fn list(reports: &'a [Report]) -> Vec<Self> {
        reports.iter().map(|report| Self { path: &report.path, reason: &report.reason }).collect()
    }
}

pub fn describe(finding: &Finding) -> String {
    if finding.is_blocking() { finding.to_string() } else { format!("{finding} (advice)") }
}

/// The exit status that `findings` call for, with the reason on standard error.
pub fn verdict(name: &str, findings: &[Finding]) -> ExitCode {
    let count = match findings.iter().filter(|finding| finding.is_blocking()).count() {
        0 => return ExitCode::SUCCESS,
        1 => "1 blocking finding".into(),
        count => format!("{count} blocking findings"),
    };
    terminal::warn(format_args!("{name}: {count}; not retryable until the request is changed"));
    ExitCode::from(crate::FLAWED)
}

/// A JSON string cannot hold a line break, so joining the lines changes no value.
pub fn one_line(json: &str) -> serde_json::Result<Box<RawValue>> {
    RawValue::from_string(json.split(['\r', '\n']).map(str::trim).collect())
}

/// Prints `value` as one line.
pub fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if io::stdout().is_terminal() {
        out.write_all(terminal::json(&serde_json::to_string(value)?).as_bytes())?;
    } else {
        serde_json::to_writer(&mut out, value)?;
    }
    writeln!(out)?;
    Ok(out.flush()?)
}
