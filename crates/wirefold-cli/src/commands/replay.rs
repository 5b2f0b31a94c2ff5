use std::path::PathBuf;
use std::process::ExitCode;

use crate::recorder::{self, Mode, Replay};

/// Answer requests from recorded tapes, with the same bytes, pace and failures
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wirefold replay tapes -- pytest")]
pub struct Args {
    /// The directory of tapes that `record` or `import` wrote
    dir: PathBuf,

    /// How many times faster than recorded to play; 0 does not wait
    #[arg(long, value_name = "X", default_value = "1", value_parser = recorder::parse_speed)]
    speed: f64,

    /// Insist that no --upstream or --allow is given. Without those, no request leaves this machine
    #[arg(long, conflicts_with_all = ["upstream", "allow"])]
    offline: bool,

    /// Delete the tapes that no request used, if the command after -- succeeds and uses any
    #[arg(long)]
    prune: bool,

    /// An API to call, and record, when no tape matches (repeatable)
    #[arg(long, value_name = "[NAME=]URL")]
    upstream: Vec<String>,

    #[command(flatten)]
    options: recorder::Options,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let replay = Replay { speed: args.speed, prunes: args.prune };
    recorder::run(Mode::Replay(replay), &args.dir, &args.upstream, args.options)
}
