pub(super) mod options;
mod text;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::value::RawValue;
use wirefold::{Collapser, Encoded};

use self::options::Options;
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
    /// Saved responses, tapes from `record` or directories of them, HAR files or VCR cassettes; -
    /// is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
    /// Read the input in chunks of at most this many bytes, to test that the cuts do not matter
    #[arg(long, value_name = "N", default_value = "65536")]
    chunk_size: NonZeroUsize,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Json)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// The message with its usage and any problems, as one line of JSON for each response
    Json,
    /// Only the answer's text (of the first choice), as it arrives
    Text,
    /// The body that the provider would have sent without streaming
    Native,
    /// The assistant's message, ready to add to the next request to the same API
    Message,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (tools, mut worst) = (args.options.read_tools()?, 0);
    for path in &args.files {
        worst = worst.max(input::for_each_response(path, |name, input| {
            print(name, input, args.options.collapser(tools.clone()), &args)
        })?);
    }
    Ok(worst.into())
}

/// Returns this response's exit status. An error is the output's, and ends the command.
fn print(name: &str, mut input: Input, collapser: Collapser, args: &Args) -> anyhow::Result<u8> {
    let mut reading = Reading::new(collapser, &input, args.chunk_size.get());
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
    let mut finished = match reading.finish(&input, |delta| text.take(delta)) {
        Ok(finished) => finished,
        Err(error) => return Ok(input::unusable(name, &error)),
    };
    let Finished { result, notes } = &mut finished;
    match args.format {
        Format::Json => print_json(result)?,
        Format::Text => notes.extend(text.finish(result)?),
        Format::Native => print_encoded(&result.to_native(), name)?,
        Format::Message => print_encoded(&result.to_message(), name)?,
    }
    let (complaint, is_whole) = finished.into_complaint();
    complaint.inspect(|complaint| terminal::warn(format_args!("{name}: {complaint}")));
    Ok(if is_whole { 0 } else { crate::FLAWED })
}

fn print_encoded(encoded: &Encoded, name: &str) -> anyhow::Result<()> {
    print_json(&serde_json::from_slice::<&RawValue>(encoded.bytes())?)?;
    for report in encoded.reports() {
        terminal::warn(format_args!("{name}: {report}"));
    }
    Ok(())
}
