mod text;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::value::RawValue;
use wirefold::{Collapsed, Dialect};

use self::text::LiveText;
use super::check::output::print_json;
use crate::input::{self, Finished, Input, Reading};
use crate::terminal;

/// Turn a streamed response back into its message
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  curl -sN \"$URL\" -d @request.json | wirefold collapse --format text"
)]
pub struct Args {
    /// Saved responses or tapes, or - for standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// The provider's dialect, instead of detecting it
    #[arg(long, value_name = "D", value_parser = input::dialect_parser())]
    dialect: Option<Dialect>,
    /// Push the input in chunks of at most this many bytes
    #[arg(long, value_name = "N", default_value = "65536")]
    chunk_size: NonZeroUsize,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Json)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// The result, on one line for each file
    Json,
    /// The text of choice 0, as it arrives
    Text,
    /// The body that the provider would have sent without streaming
    Native,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut worst = 0;
    for path in &args.files {
        let (complaint, status) = match print(path, &args)?.map(Finished::into_complaint) {
            Ok((complaint, true)) => (complaint, 0),
            Ok((complaint, false)) => (complaint, crate::FLAWED),
            Err(error) => (Some(format!("{error:#}")), crate::UNUSABLE),
        };
        if let Some(complaint) = complaint {
            terminal::warn(format_args!("{}: {complaint}", input::name(path)));
        }
        worst = worst.max(status);
    }
    Ok(worst.into())
}

/// The outer error is the output's, and ends the command. The inner one is only this file's.
fn print(path: &Path, args: &Args) -> anyhow::Result<anyhow::Result<Finished>> {
    let mut input = match Input::open(path) {
        Ok(input) => input,
        Err(error) => return Ok(Err(error)),
    };
    let mut reading = Reading::new(args.dialect, args.chunk_size.get());
    let mut text = LiveText::new();
    while reading.wants_more()
        && let Some(chunk) = input.next_chunk()
    {
        if args.format == Format::Text {
            reading.push_with(chunk.bytes, |delta| text.take(delta));
            text.flush()?;
        } else {
            reading.push(chunk.bytes);
        }
    }
    let mut finished = reading.finish(&input, |delta| text.take(delta));
    if let Ok(Finished { result, notes }) = &mut finished {
        match args.format {
            Format::Json => print_json(result)?,
            Format::Text => notes.extend(text.finish(result)?),
            Format::Native => print_native(result, path)?,
        }
    }
    Ok(finished)
}

fn print_native(result: &Collapsed, path: &Path) -> anyhow::Result<()> {
    let native = result.to_native();
    print_json(&serde_json::from_slice::<&RawValue>(native.bytes())?)?;
    for report in native.reports() {
        terminal::warn(format_args!("{}: {report}", input::name(path)));
    }
    Ok(())
}
