use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use clap::builder::NonEmptyStringValueParser;
use serde::Serialize;
use serde_json::value::RawValue;
use wirefold_request::{Client, ErrorKind, Finding, Provider, Report, Target, Translation};

use super::check::fold;
use super::check::options::Options;
use super::check::output;
use super::names::one_of;
use crate::terminal;

/// Check a request and rewrite it for another provider's API
///
/// Everything that is dropped, replaced or invented is reported on standard error.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wirefold translate --repair anthropic.json > openai.json
  wirefold translate --from openai-responses --target anthropic --model claude-sonnet-5 codex.json
  wirefold translate --from gemini --stream --target compatible --model qwen3 gemini.json")]
pub struct Args {
    /// The API that the request is written for
    #[arg(long, value_name = "DIALECT", default_value_t, value_parser = one_of(Client::ALL))]
    from: Client,
    /// The kind of server; compatible is one that imitates OpenAI (vLLM, llama.cpp, Ollama, ...)
    #[arg(long, default_value_t, value_parser = one_of(Target::ALL))]
    target: Target,
    /// The model to name, in place of the request's own; a Gemini request has none
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    #[arg(required_if_eq("from", "gemini"))]
    model: Option<String>,
    /// Ask for a stream, as a Gemini request does in its URL
    #[arg(long)]
    stream: bool,
    /// The provider whose limits on images and documents to apply [default: the target's]
    #[arg(long, value_parser = one_of(Provider::ALL))]
    provider: Option<Provider>,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Output<'a> {
    Translated { request: &'a RawValue, path: &'a str, reports: &'a [Report] },
    Refused { findings: &'a [Finding] },
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Args { from, target, model, stream, provider, options } = args;
    ensure!(
        !stream || from == Client::Gemini,
        r#"--stream is for --from gemini; any other request asks with "stream": true"#
    );
    let mut chosen = options.for_library(provider.unwrap_or(target.provider())).with_target(target);
    if let Some(model) = model {
        chosen = chosen.with_model(model);
    }
    let path = if stream { "/models/-:streamGenerateContent" } else { "" };
    match wirefold_request::translate_from(from, path, &options.read_request()?, &chosen) {
        Ok(translation) => print(&translation, options.json).map(|()| ExitCode::SUCCESS),
        Err(error) if error.kind() == ErrorKind::Refused => {
            if options.json {
                output::print_json(&Output::Refused { findings: error.findings() })?;
            } else {
                warn_of(error.findings());
            }
            Ok(output::verdict(&options.name(), error.findings()))
        }
        Err(error) => match error.likely_client() {
            Some(client) => bail!("{}: {error}; try --from {client}", options.name()),
            None => Err(error).context(options.name()),
        },
    }
}

fn print(translation: &Translation, json: bool) -> anyhow::Result<()> {
    warn_of(&translation.advice);
    let request = &*output::one_line(&translation.request)?;
    let Translation { path, reports, .. } = translation;
    if json {
        output::print_json(&Output::Translated { request, path, reports })
    } else {
        fold::alike(reports.iter().map(ToString::to_string)).iter().for_each(terminal::warn);
        output::print_json(&request)
    }
}

fn warn_of(findings: &[Finding]) {
    fold::alike(findings.iter().map(output::describe)).iter().for_each(terminal::warn);
}
