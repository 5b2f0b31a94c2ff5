pub(super) mod options;
pub(super) mod output;

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use serde::Serialize;
use serde_json::value::RawValue;
use wirefold_request::{Finding, Provider, Repaired};

use self::options::Options;
use self::output::JsonFinding;
use crate::terminal;

/// Find bad images and attachments in a request before the provider does
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wirefold check --provider anthropic request.json
  wirefold check --provider bedrock --repair --output fixed.json request.json")]
pub struct Args {
    /// Whose limits to apply, whatever the request's shape
    #[arg(long, value_parser = options::providers())]
    provider: Provider,
    #[command(flatten)]
    options: Options,
    /// Write the repaired request to this file
    #[arg(long, short, value_name = "FILE", requires = "repair")]
    output: Option<PathBuf>,
}

#[derive(Serialize)]
struct Output<'a> {
    findings: Vec<JsonFinding<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixed: Option<Vec<JsonFinding<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<Box<RawValue>>,
}

pub fn run(Args { provider, options, output }: Args) -> anyhow::Result<ExitCode> {
    let request = options.read_request()?;
    let limits = options.limits(provider);
    if !options.repair {
        let findings = wirefold_request::check(&request, &limits).context(options.name())?;
        print(&findings, None, options.json)?;
        return Ok(output::verdict(&options.name(), &findings));
    }
    let repaired = wirefold_request::repair(&request, &limits).context(options.name())?;
    if let Some(file) = &output {
        fs::write(file, &*repaired.request)
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    print(&repaired.findings, Some(&repaired), options.json)?;
    if !options.json && output.is_none() && !repaired.fixed.is_empty() {
        terminal::warn("add --output FILE or --json to get the repaired request");
    }
    Ok(output::verdict(&options.name(), &repaired.findings))
}

fn print(findings: &[Finding], repaired: Option<&Repaired<'_>>, json: bool) -> anyhow::Result<()> {
    if json {
        // A JSON string cannot hold a line break, so joining the lines changes no value.
        let one_line =
            |json: &str| RawValue::from_string(json.split(['\r', '\n']).map(str::trim).collect());
        return output::print_json(&Output {
            findings: JsonFinding::list(findings),
            fixed: repaired.map(|repaired| JsonFinding::list(&repaired.fixed)),
            request: repaired.map(|repaired| one_line(&repaired.request)).transpose()?,
        });
    }
    let fixed = repaired.iter().flat_map(|repaired| &repaired.fixed);
    let fixed = fixed.map(|finding| format!("{finding} (fixed)"));
    let mut out = BufWriter::new(io::stdout().lock());
    for line in fixed.chain(findings.iter().map(output::describe)) {
        writeln!(out, "{}", terminal::one_line(&line))?;
    }
    Ok(out.flush()?)
}
