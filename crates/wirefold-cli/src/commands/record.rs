use std::path::PathBuf;
use std::process::ExitCode;

use crate::recorder::{self, Mode};

/// Pass requests on to real APIs, and save each with its response as a tape (a JSON file)
#[derive(clap::Args)]
#[command(after_help = "Example:
  wirefold record --dir tapes -- pytest")]
pub struct Args {
    /// An API to record, which a command does not need. NAME=URL is served under /NAME/, and a bare URL under every other path.
    /// The names openai, anthropic, gemini, ollama, cohere and bedrock also point that SDK at the
    /// server when it runs a command
    #[arg(long, value_name = "[NAME=]URL", required_unless_present = "command", num_args = 1..)]
    upstream: Vec<String>,

    /// The directory to save tapes in
    #[arg(long)]
    dir: PathBuf,

    #[command(flatten)]
    options: recorder::Options,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    recorder::run(Mode::Record, &args.dir, &args.upstream, args.options)
}
