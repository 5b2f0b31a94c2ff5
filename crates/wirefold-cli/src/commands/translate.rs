use std::process::ExitCode;

use anyhow::Context;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use serde_json::value::RawValue;
use wirefold_request::{ErrorKind, Finding, Provider, Target, Translation};

use super::check::fold;
use super::check::options::{self, Options};
use super::check::output::{self, JsonFinding, JsonReport};
use crate::terminal;

/// Check an Anthropic Messages request and rewrite it for OpenAI Chat Completions
///
/// Everything that is dropped, replaced or invented is reported on standard error.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wirefold translate --repair anthropic.json > openai.json
  wirefold translate --omit --target compatible --model qwen3 anthropic.json")]
pub struct Args {
    /// The provider whose limits on images and documents to apply
    #[arg(long, default_value = "openai", value_parser = options::providers())]
    provider: Provider,
    /// The kind of server: OpenAI's own, or one that imitates it (vLLM, llama.cpp, Ollama, ...)
    #[arg(long, default_value_t, value_parser = targets())]
    target: Target,
    /// The model to name, in place of the request's own
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    model: Option<String>,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Output<'a> {
    Translated { request: &'a RawValue, reports: Vec<JsonReport<'a>> },
    Refused { findings: Vec<JsonFinding<'a>> },
}

pub fn run(Args { provider, target, model, options }: Args) -> anyhow::Result<ExitCode> {
    let mut chosen = options.for_library(provider).with_target(target);
    if let Some(model) = model {
        chosen = chosen.with_model(model);
    }
    match wirefold_request::translate_with(&options.read_request()?, &chosen) {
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
    let reports = &translation.reports;
    if json {
        output::print_json(&Output::Translated { request, reports: JsonReport::list(reports) })
    } else {
        fold::alike(reports.iter().map(ToString::to_string)).iter().for_each(terminal::warn);
        output::print_json(&request)
    }
}

fn warn_of(findings: &[Finding]) {
    fold::alike(findings.iter().map(output::describe)).iter().for_each(terminal::warn);
}

fn targets() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::ALL.iter().map(|target| target.name()))
        .try_map(|name| name.parse::<Target>())
}
