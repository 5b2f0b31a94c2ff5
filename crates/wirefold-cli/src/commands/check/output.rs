//! How findings and JSON are printed.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use serde::Serialize;
use serde_json::value::RawValue;
use wirefold_request::Finding;

use crate::terminal;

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
