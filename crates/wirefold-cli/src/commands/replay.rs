use std::path::PathBuf;
use std::process::ExitCode;

use crate::server::{self, Mode, Replay};

/// Answer requests from recorded tapes, with the same bytes, pace and failures
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wirefold replay tapes --offline -- pytest")]
pub struct Args {
    /// The directory of tapes that `record` or `import` wrote
    dir: PathBuf,

    /// How many times faster than recorded to play; 0 does not wait
    #[arg(long, value_name = "X", default_value = "1", value_parser = speed)]
    speed: f64,

    /// Point the command's OpenAI, Anthropic, Gemini, Ollama, Cohere and Bedrock SDKs at the
    /// server, even those with no tape, so that none makes a paid call
    #[arg(long, conflicts_with = "upstream")]
    offline: bool,

    /// Delete the tapes that no request used, if the command after -- succeeds
    #[arg(long)]
    prune: bool,

    /// An API to call, and record, when no tape matches (repeatable)
    #[arg(long, value_name = "[NAME=]URL")]
    upstream: Vec<String>,

    #[command(flatten)]
    options: server::Options,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let replay = Replay { speed: args.speed, is_offline: args.offline, prunes: args.prune };
    server::run(Mode::Replay(replay), &args.dir, &args.upstream, args.options)
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|speed| *speed >= 0.0).ok_or("expected a number, 0 or more")
}
