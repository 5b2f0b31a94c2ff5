use std::process::ExitCode;

use anyhow::Context;
use serde::Serialize;
use serde_json::value::RawValue;
use wirefold_request::{ErrorKind, Finding, Provider, Translation};

use super::check::options::{self, Options};
use super::check::output::{self, JsonFinding};
use crate::terminal;

/// Check an Anthropic Messages request and rewrite it for OpenAI Chat Completions
///
/// Everything that is dropped, replaced or invented is reported on standard error.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wirefold translate --repair anthropic.json > openai.json")]
pub struct Args {
    /// Whose limits to apply
    #[arg(long, default_value = "openai", value_parser = options::providers())]
    provider: Provider,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Output<'a> {
    Translated { request: &'a RawValue, reports: Vec<JsonReport<'a>> },
    Refused { findings: Vec<JsonFinding<'a>> },
}

#[derive(Serialize)]
struct JsonReport<'a> {
    path: &'a str,
    reason: &'a str,
}

pub fn run(Args { provider, options }: Args) -> anyhow::Result<ExitCode> {
    let translate = if options.repair {
        wirefold_request::repair_and_translate
    } else {
        wirefold_request::translate
    };
    match translate(&options.read_request()?, &options.limits(provider)) {
        Ok(translation) => print(&translation, options.json).map(|()| ExitCode::SUCCESS),
        Err(error) if error.kind() == ErrorKind::Refused => {
            if options.json {
                output::print_json(&Output::Refused {
                    findings: JsonFinding::list(error.findings()),
                })?;
            } else {
                warn_of(error.findings());
            }
            Ok(output::verdict(&options.name(), error.findings()))
        }
        Err(error) => Err(error).context(options.name()),
    }
}

fn print(translation: &Translation, json: bool) -> anyhow::Result<()> {
    warn_of(&translation.advice);
    let request: &RawValue = serde_json::from_str(&translation.request)?;
    let reports = translation.reports.iter();
    if json {
        let reports =
            reports.map(|report| JsonReport { path: &report.path, reason: &report.reason });
        output::print_json(&Output::Translated { request, reports: reports.collect() })
    } else {
        reports.for_each(terminal::warn);
        output::print_json(&request)
    }
}

fn warn_of(findings: &[Finding]) {
    findings.iter().map(output::describe).for_each(terminal::warn);
}
