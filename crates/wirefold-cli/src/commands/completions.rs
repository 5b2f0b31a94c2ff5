use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wirefold completions zsh > ~/.zfunc/_wirefold")]
pub struct Args {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "wirefold", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
