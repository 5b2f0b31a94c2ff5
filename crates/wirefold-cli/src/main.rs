//! The `wirefold` command.

mod commands;
mod gateway;
mod input;
mod lock;
mod recorder;
mod server;
mod tapes;
mod terminal;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Turn any LLM provider's streamed response back into its message.
#[derive(Parser)]
#[command(name = "wirefold", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const AFTER_HELP: &str = "\
Example:
  wirefold collapse response.sse

Terms:
  dialect  one API's streaming format, such as openai-chat or anthropic
  tape     a JSON file with one recorded request and its response
  whole    complete, with nothing dropped, broken or left unparsed

Exit status:
  0  all is well
  1  there is output, but a stream was not whole or a request would be rejected
  2  bad usage, or input that is unreadable or in no known format";

/// The exit status for output that comes with a flaw.
const FLAWED: u8 = 1;
/// The exit status for no output.
const UNUSABLE: u8 = 2;

fn main() -> ExitCode {
    let status = match Cli::parse().command.run() {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::warn(format_args!("{error:#}"));
            ExitCode::from(UNUSABLE)
        }
    };
    terminal::queue::drain();
    status
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let direct = cause.downcast_ref::<io::Error>().map(io::Error::kind);
        let in_json = || cause.downcast_ref::<serde_json::Error>()?.io_error_kind();
        direct.or_else(in_json) == Some(io::ErrorKind::BrokenPipe)
    })
}
