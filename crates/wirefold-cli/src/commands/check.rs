pub(super) mod fold;
pub(super) mod options;
pub(super) mod output;

use std::fs;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use serde::Serialize;
use serde_json::value::RawValue;
use wirefold_request::{Finding, Provider, Repaired, Report};

use self::options::Options;
use super::names::one_of;
use crate::terminal;

/// Find bad images and attachments in a request before the provider does
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wirefold check --provider anthropic request.json
  wirefold check --provider bedrock --repair --output fixed.json request.json
  wirefold check --provider anthropic --omit --output sendable.json request.json")]
pub struct Args {
    /// The provider whose limits to apply; the request may be in any supported API's format
    #[arg(long, value_parser = one_of(Provider::ALL))]
    provider: Provider,
    #[command(flatten)]
    options: Options,
    /// Write the repaired request to this file
    #[arg(long, short, value_name = "FILE", requires = "changes")]
    output: Option<PathBuf>,
}

#[derive(Serialize)]
struct Output<'a> {
    findings: &'a [Finding],
    #[serde(skip_serializing_if = "Option::is_none")]
    fixed: Option<&'a [Finding]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reports: Option<&'a [Report]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<Box<RawValue>>,
}

pub fn run(Args { provider, options, output }: Args) -> anyhow::Result<ExitCode> {
    let request = options.read_request()?;
    if !options.repairs() {
        let limits = options.limits(provider);
        let findings = wirefold_request::check(&request, &limits).context(options.name())?;
        print(&findings, None, &options)?;
        return Ok(output::verdict(&options.name(), &findings));
    }
    let repaired = wirefold_request::repair_with(&request, &options.for_library(provider))
        .context(options.name())?;
    if let Some(file) = &output {
        fs::write(file, &*repaired.request)
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    print(&repaired.findings, Some(&repaired), &options)?;
    if !options.json && output.is_none() && !repaired.fixed.is_empty() {
        terminal::warn("add --output FILE or --json to get the repaired request");
    }
    Ok(output::verdict(&options.name(), &repaired.findings))
}

fn print(
    findings: &[Finding],
    repaired: Option<&Repaired<'_>>,
    options: &Options,
) -> anyhow::Result<()> {
    // The oldest images are omitted with no finding of their own, so only the reports name them.
    let reports = repaired.filter(|_| options.omit).map(|repaired| &repaired.reports[..]);
    if options.json {
        return output::print_json(&Output {
            findings,
            fixed: repaired.map(|repaired| &repaired.fixed[..]),
            reports,
            request: repaired.map(|repaired| output::one_line(&repaired.request)).transpose()?,
        });
    }
    let fixed = repaired.iter().flat_map(|repaired| &repaired.fixed);
    let mut lines: Vec<_> = fixed.map(|finding| format!("{finding} (fixed)")).collect();
    lines.extend(reports.into_iter().flatten().map(ToString::to_string));
    lines.extend(findings.iter().map(output::describe));
    let mut out = BufWriter::new(io::stdout().lock());
    // A script that reads a pipe gets every line.
    for line in if io::stdout().is_terminal() { fold::alike(lines) } else { lines } {
        writeln!(out, "{}", terminal::one_line(&line))?;
    }
    Ok(out.flush()?)
}
