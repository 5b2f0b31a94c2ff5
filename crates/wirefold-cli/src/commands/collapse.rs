use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use wirefold::{Collapser, Delta, Dialect, Field, Outcome};

use crate::terminal;

/// Turn a streamed response back into its message
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  curl -sN \"$URL\" -d @request.json | wirefold collapse --format text"
)]
pub struct Args {
    /// Response bodies; none, or -, is standard input
    files: Vec<PathBuf>,
    /// The provider's dialect, instead of detecting it
    #[arg(long)]
    dialect: Option<Dialect>,
    /// Push the input in chunks of at most this many bytes
    #[arg(long, value_name = "N", default_value = "65536")]
    chunk_size: NonZeroUsize,
    #[arg(long, value_enum, default_value_t = Format::Json)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// The result, on one line for each file
    Json,
    /// The text of choice 0, as it arrives
    Text,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let stdin = [PathBuf::from("-")];
    let mut status = ExitCode::SUCCESS;
    for path in if args.files.is_empty() { &stdin[..] } else { &args.files } {
        if !collapse(path, &args).with_context(|| path.display().to_string())? {
            status = ExitCode::from(crate::FLAWED);
        }
    }
    Ok(status)
}

/// Tells whether the stream was whole.
fn collapse(path: &Path, args: &Args) -> anyhow::Result<bool> {
    let mut input: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut collapser = Collapser::builder().dialect(args.dialect).build();
    let (mut buffer, mut out) = (vec![0; 65536], io::stdout().lock());
    let mut text = String::new();
    let collect = |delta: Delta<'_>, text: &mut String| {
        if let Delta::Append { choice: 0, field: Field::Text, text: piece, .. } = delta
            && args.format == Format::Text
        {
            text.push_str(&if io::stdout().is_terminal() {
                terminal::prose(piece)
            } else {
                piece.into()
            });
        }
    };
    while let len @ 1.. = input.read(&mut buffer)? {
        for chunk in buffer[..len].chunks(args.chunk_size.get()) {
            collapser.push_with(chunk, |delta| collect(delta, &mut text));
        }
        out.write_all(std::mem::take(&mut text).as_bytes())?;
        out.flush()?;
    }
    let result = collapser.finish_with(|delta| collect(delta, &mut text));
    if result.dialect.is_none() && result.outcome() != Outcome::Error {
        bail!("not a response in any known dialect");
    }
    if args.format == Format::Json {
        serde_json::to_writer(&mut out, &result)?;
    }
    writeln!(out, "{text}")?;
    Ok(result.into_whole().map_err(terminal::warn).is_ok())
}
