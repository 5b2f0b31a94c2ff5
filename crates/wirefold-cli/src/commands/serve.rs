use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::NonEmptyStringValueParser;
use wirefold_exchange::Target;

use super::names::one_of;
use crate::gateway::{self, Routes, Settings, config};

/// Serve Anthropic, OpenAI and Gemini clients from any model's API
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wirefold serve --upstream http://127.0.0.1:11434/v1 --model qwen3 -- claude
  wirefold serve --config gateway.toml --listen 0.0.0.0:7878 --client-key-env TEAM_KEY")]
pub struct Args {
    /// The base URL of the API that answers, as its own SDK takes it
    #[arg(long, value_name = "URL", required_unless_present = "config")]
    upstream: Option<String>,
    /// The kind of API [default: that of a provider's own host, or else compatible]
    #[arg(long, value_parser = one_of(Target::ALL))]
    target: Option<Target>,
    /// The model to ask for, in place of the client's
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    model: Option<String>,
    /// The variable that holds the upstream's key [default: the usual one for a provider's own host]
    #[arg(long, value_name = "VAR")]
    key_env: Option<String>,
    /// Parse the reasoning and calls that the upstream leaves in its text
    #[arg(long)]
    markup: bool,
    /// With --markup: the model's prompt ends in a tag such as <think>
    #[arg(long, requires = "markup")]
    open_reasoning: bool,

    /// A TOML file of upstreams and routes, in place of the options above
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["upstream", "target", "model", "key_env", "markup", "open_reasoning"])]
    config: Option<PathBuf>,

    /// The address to listen on; port 0 picks a free one [default: 127.0.0.1:7878, or a free port
    /// with a command]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Append a JSON line for each request to this file [default: standard error, or no log with a
    /// command]
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// The variable that holds the key that clients must send. Any address but loopback needs one
    #[arg(long, value_name = "VAR")]
    client_key_env: Option<String>,
    /// A command to point at the server, such as claude, codex or gemini. The server stops when the
    /// command ends
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Args { upstream, target, model, key_env, markup, open_reasoning, .. } = args;
    let routes = match (&args.config, upstream) {
        (Some(file), _) => config::read(file)?,
        (None, url) => {
            let url = url.unwrap_or_default();
            let plain = Settings { url, target, key_env, ..Settings::default() };
            Routes::all_to(Settings { markup, open_reasoning, ..plain }, model.as_deref())?
        }
    };
    let Args { listen, log, client_key_env, command, .. } = args;
    gateway::run(routes, gateway::Options { listen, log, client_key_env, command })
}
