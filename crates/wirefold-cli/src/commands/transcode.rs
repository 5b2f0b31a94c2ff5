use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use wirefold::{Collapser, Dialect, Tools};

use crate::input::{self, Input, Reading};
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
    #[arg(long, value_name = "D", value_parser = input::dialect_parser())]
    to: Dialect,
    /// The API format of the input, instead of detecting it
    #[arg(long, value_name = "D", value_parser = input::dialect_parser())]
    dialect: Option<Dialect>,
    /// Parse the reasoning and tool calls that an open model wrote as tags in the text, such as
    /// <think> and <tool_call>
    #[arg(long)]
    markup: bool,
    /// A JSON file with the request's `tools`; with --markup, calls must name one of them, and
    /// their arguments get the types in its schema
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// The model's prompt template ends in a tag such as <think>, so the text starts as reasoning
    #[arg(long, requires = "markup")]
    open_reasoning: bool,
    /// The model's name to write, instead of the provider's
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let tools = args.tools.as_deref().map(input::read_tools).transpose()?;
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
    let builder = Collapser::builder().dialect(args.dialect).markup(args.markup);
    let mut transcoder = (builder.build_transcoder(args.to).with_tools(tools.clone()))
        .with_open_reasoning(args.open_reasoning)
        // Nobody is waiting on a file's output, so the ending can wait until all of it has been
        // read.
        .with_ending_at_finish(args.file != Path::new("-") && args.file.is_file());
    if let Some(model) = &args.model {
        transcoder = transcoder.with_model(model);
    }
    let (mut relay, mut out) = (transcoder.into_relay(), Vec::new());
    let mut reading = Reading::new(builder.build().with_tools(tools), &input, usize::MAX);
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
    let reports = relay.finish(&finished.result, &mut out);
    print(&mut out)?;
    reports.iter().for_each(|report| terminal::warn(format_args!("{name}: {report}")));
    let (complaint, is_whole) = finished.into_complaint();
    complaint.inspect(|complaint| terminal::warn(format_args!("{name}: {complaint}")));
    let has_failed = reports.iter().any(|report| report.path == "error");
    Ok(if is_whole && !has_failed { 0 } else { crate::FLAWED })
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
