use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use wirefold::{Collapsed, Dialect, Encoder};

use super::names::one_of;
use crate::input;
use crate::terminal;

const DEFAULT_PIECE_SIZE: NonZeroUsize = NonZeroUsize::new(Encoder::DEFAULT_PIECE_SIZE).unwrap();

/// Write a result from `collapse` as a stream in any API's format
///
/// What that format cannot carry, and what had to be made up, is reported on standard error.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wirefold collapse gemini.sse | wirefold encode --to anthropic")]
pub struct Args {
    /// A result, as `wirefold collapse` prints it; none, or -, is standard input
    #[arg(default_value = "-", hide_default_value = true)]
    result: PathBuf,
    /// The API format to write, such as openai-chat
    #[arg(long, visible_alias = "dialect", value_name = "D", value_parser = one_of(Dialect::ALL))]
    to: Dialect,
    /// The most bytes of text in one event; a character is never split
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PIECE_SIZE)]
    piece_size: NonZeroUsize,
    /// Write the JSON body that the provider would send without streaming
    #[arg(long, conflicts_with = "piece_size")]
    native: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let result = read(&args.result).with_context(|| input::name(&args.result))?;
    let encoder = Encoder::new(args.to).with_piece_size(args.piece_size.get());
    let encoded =
        if args.native { encoder.encode_native(&result) } else { encoder.encode(&result) };

    let mut out = io::stdout().lock();
    if out.is_terminal() {
        out.write_all(terminal::prose(&String::from_utf8_lossy(encoded.bytes())).as_bytes())?;
    } else {
        out.write_all(encoded.bytes())?;
    }
    if args.native {
        writeln!(out)?;
    }
    out.flush()?;

    encoded.reports().iter().for_each(terminal::warn);
    let is_whole = result.into_whole().map_err(terminal::warn).is_ok();
    Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::from(crate::FLAWED) })
}

fn read(path: &Path) -> anyhow::Result<Collapsed> {
    let json = input::read_document(path)?;
    serde_json::from_slice(&json).context("not a result, as `wirefold collapse` prints one")
}
