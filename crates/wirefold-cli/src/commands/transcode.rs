use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use wirefold::{Dialect, Tools, Transcoded};

use super::collapse::options::Options;
use super::names::one_of;
use crate::input::{self, Finished, Input, Reading};
use crate::terminal;

/// Convert a response to another API's streaming format, as it arrives
///
/// What that format cannot carry, and what had to be made up, is reported on standard error.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  curl -sN \"$URL\" -d @request.json | wirefold transcode --to anthropic"
)]
pub struct Args {
    /// A saved response, or a tape from `record`; none, or -, is standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    file: PathBuf,
    /// The API format to write
    #[arg(long, value_name = "D", value_parser = one_of(Dialect::ALL))]
    to: Dialect,
    #[command(flatten)]
    options: Options,
    /// The model's name to write, instead of the provider's
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Make the ids that have to be made up the same in every run
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let tools = args.options.read_tools()?;
    let write = |name: &str, input| transcode(name, input, tools.clone(), &args);
    Ok(input::for_each_response(&args.file, write)?.into())
}

/// Returns this response's exit status. An error is the output's, and ends the command.
fn transcode(
    name: &str,
    mut input: Input,
    tools: Option<Tools>,
    args: &Args,
) -> anyhow::Result<u8> {
    let builder = args.options.builder();
    let mut transcoder = (builder.build_transcoder(args.to).with_tools(tools.clone()))
        .with_open_reasoning(args.options.open_reasoning)
        // Nobody is waiting on a file's output, so the ending can wait until all of it has been
        // read.
        .with_ending_at_finish(args.file != Path::new("-") && args.file.is_file());
    if let Some(model) = &args.model {
        transcoder = transcoder.with_model(model);
    }
    if let Some(seed) = args.seed {
        transcoder = transcoder.with_seed(seed);
    }
    let (mut relay, mut out) = (transcoder.into_relay(), Vec::new());
    let mut reading = Reading::new(args.options.collapser(tools), &input, usize::MAX);
    while reading.wants_more()
        && let Some(chunk) = input.next_chunk()
    {
        relay.writing_to(&mut out, |sink| reading.push_to(chunk.bytes, sink));
        print(&mut out)?;
    }
    let finished = match relay.writing_to(&mut out, |sink| reading.finish_to(&input, sink)) {
        Ok(finished) => finished,
        Err(error) => return Ok(input::unusable(name, &error)),
    };
    let Transcoded { result, reports, error, .. } = relay.finish(finished.result, &mut out);
    print(&mut out)?;
    reports.iter().for_each(|report| terminal::warn(format_args!("{name}: {report}")));
    let (complaint, is_whole) = Finished { result, ..finished }.into_complaint();
    complaint.inspect(|complaint| terminal::warn(format_args!("{name}: {complaint}")));
    Ok(if is_whole && error.is_none() { 0 } else { crate::FLAWED })
}

fn print(frames: &mut Vec<u8>) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if out.is_terminal() {
        out.write_all(terminal::prose(&String::from_utf8_lossy(frames)).as_bytes())?;
    } else {
        out.write_all(frames)?;
    }
    frames.clear();
    out.flush()
}
