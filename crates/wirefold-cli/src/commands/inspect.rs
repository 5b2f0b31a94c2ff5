mod diagnostic;
mod excerpt;
mod frame;
mod meaning;
mod page;
mod summary;
mod table;
mod timing;
mod walk;

use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::process::ExitCode;

use wirefold::Dialect;

use self::page::Page;
use self::table::Table;
use self::walk::Walk;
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
    #[arg(long, value_name = "D", value_parser = input::dialect_parser())]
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
    let mut page = Page::new(BufWriter::new(io::stdout().lock()));
    let mut reading = Reading::frame_by_frame(args.dialect, &input);
    let mut walk = Walk::new(input.origin(), input.tape().is_some(), !args.all);
    let mut table = Table::new(name, &input, !args.all);

    while reading.wants_more()
        && let Some(chunk) = input.next_chunk()
    {
        for row in walk.push(chunk.bytes, chunk.at, &mut reading) {
            if let Some(dialect) = reading.confirmed_dialect() {
                table.start(&mut page, Some(dialect), walk.framing())?;
            }
            table.add(&mut page, row)?;
        }
        page.flush()?;
    }

    let (finished, last_row) = match walk.finish(reading, &input) {
        Ok(finished) => finished,
        Err(error) => return Ok(input::unusable(name, &error)),
    };
    let result = &finished.result;
    table.start(&mut page, result.dialect, walk.framing())?;
    table.finish(&mut page, last_row)?;
    summary::write_message(&mut page, result)?;
    if let Some(tape) = input.timed_tape() {
        walk.timing().write(&mut page, tape, result)?;
    }
    for diagnostic in walk.into_diagnostics(&finished) {
        diagnostic.write(&mut page, name)?;
    }
    summary::write_verdict(&mut page, result)?;
    page.flush()?;

    let (Some(complaint), false) = finished.into_complaint() else { return Ok(0) };
    terminal::warn(format_args!("{name}: {complaint}"));
    Ok(crate::FLAWED)
}
