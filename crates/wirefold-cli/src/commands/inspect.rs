mod diagnostic;
mod excerpt;
mod frame;
mod meaning;
mod page;
mod summary;
mod table;
mod timing;
mod walk;

use std::path::PathBuf;
use std::process::ExitCode;

use wirefold::Dialect;

use self::frame::Framing;
use self::walk::Walk;
use super::names::one_of;
use crate::input::{self, Input, Reading};
use crate::terminal;

/// List the events in a stream, and show where and why it broke
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wirefold inspect response.sse")]
pub struct Args {
    /// A saved response, a tape from `record` or a directory of them, a HAR file or a VCR cassette;
    /// - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The API format of the input, instead of detecting it
    #[arg(long, value_name = "D", value_parser = one_of(Dialect::ALL))]
    dialect: Option<Dialect>,
    /// Give every event a line of its own, instead of one line for a run of similar events
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    Ok(input::for_each_response(&args.file, |name, input| report(name, input, &args))?.into())
}

/// Returns this response's exit status.
fn report(name: &str, mut input: Input, args: &Args) -> anyhow::Result<u8> {
    let mut reading = Reading::frame_by_frame(args.dialect, &input);
    let mut walk = Walk::new(name, &input, !args.all);
    while reading.wants_more()
        && let Some(chunk) = input.next_chunk()
    {
        walk.push(chunk.bytes, chunk.at, &mut reading);
        // Nothing is printed for a file that is in no dialect.
        match reading.confirmed_dialect() {
            None => walk.table.page.hold_back(),
            known => walk.table.page.print(|| heading(name, &input, known, walk.frame.framing))?,
        }
    }

    let finished = match walk.finish(reading, &input) {
        Ok(finished) => finished,
        Err(error) => return Ok(input::unusable(name, &error)),
    };
    let diagnostics = walk.take_diagnostics(&finished);
    let (page, result) = (&mut walk.table.page, &finished.result);
    summary::write_message(page, result);
    input.timed_tape().inspect(|tape| walk.timing.write(page, tape, result));
    diagnostics.into_iter().for_each(|diagnostic| page.diagnostic(diagnostic));
    summary::write_verdict(page, result);
    page.print(|| heading(name, &input, result.dialect, walk.frame.framing))?;

    let (Some(complaint), false) = finished.into_complaint() else { return Ok(0) };
    terminal::warn(format_args!("{name}: {complaint}"));
    Ok(crate::FLAWED)
}

/// Names the dialect, the framing, and what was around the body.
fn heading(name: &str, input: &Input, dialect: Option<Dialect>, framing: Framing) -> String {
    let framing = match framing {
        Framing::Sse => "server-sent events",
        Framing::JsonLines | Framing::JsonDocuments => "JSON",
        Framing::JsonArray => "a JSON array",
        Framing::EventStream => "AWS EventStream",
    };
    let request = input.tape().map(|tape| tape.request());
    let tape =
        request.map(|it| format!("a tape of {} {}", it.method(), terminal::clip(it.path(), 100)));
    let status = input.status().map(|status| format!("HTTP {}", status.as_u16()));
    let layers = input.layers().iter().map(|&layer| layer.to_owned());
    let around = Vec::from_iter(tape.into_iter().chain(status).chain(layers)).join(", ");
    let around = if around.is_empty() { around } else { format!(" ({around})") };
    format!("{name}: {}, as {framing}{around}", dialect.map_or("an error", Dialect::name))
}
