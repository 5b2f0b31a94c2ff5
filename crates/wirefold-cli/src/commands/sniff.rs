use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::ensure;
use media_sniff::{Attachment, MediaType, Progress};
use serde::Serialize;

use super::check::output;
use crate::input;
use crate::terminal;

/// Tell what each file really is: an image and its size, text and its encoding, or binary
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wirefold sniff shot.png notes.txt report.pdf")]
pub struct Args {
    /// Print one JSON object per file, with the decoded text
    #[arg(long)]
    json: bool,
    /// The files, or - for standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
}

#[derive(Default, Serialize)]
struct Output<'a> {
    file: Cow<'a, str>,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    mime: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    width: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    height: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    guessed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

/// Enough to settle nearly every file that is not text.
const FIRST_READ: usize = 8192;

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    for path in &args.files {
        let mut bytes = Vec::new();
        match classify(path, &mut bytes) {
            Ok(attachment) if args.json => output::print_json(&to_json(path, &attachment))?,
            Ok(attachment) => {
                let line = describe(&input::name(path), &attachment);
                writeln!(io::stdout(), "{}", terminal::one_line(&line))?;
            }
            Err(error) => {
                terminal::warn(format_args!("cannot read {}: {error:#}", input::name(path)));
                status = ExitCode::from(crate::UNUSABLE);
            }
        }
    }
    Ok(status)
}

/// Reads into `bytes` no more of the file than it takes to tell.
fn classify<'a>(path: &Path, bytes: &'a mut Vec<u8>) -> anyhow::Result<Attachment<'a>> {
    let mut file = input::open(path)?;
    loop {
        let wanted = bytes.len().max(FIRST_READ).min(input::MAX_BYTES + 1 - bytes.len());
        if file.by_ref().take(wanted as u64).read_to_end(bytes)? < wanted {
            return Ok(media_sniff::classify(path, bytes));
        }
        if let Progress::Done(attachment) = media_sniff::classify_prefix(path, bytes) {
            return Ok(attachment);
        }
        ensure!(bytes.len() <= input::MAX_BYTES, "it is over {} MiB", input::MAX_BYTES >> 20);
    }
}

fn describe(name: &str, attachment: &Attachment<'_>) -> String {
    match attachment {
        Attachment::Image { media_type, dimensions: Some(size), .. } => {
            format!("{name}: {media_type}, {size}")
        }
        Attachment::Image { media_type, .. } => format!("{name}: {media_type}"),
        Attachment::Text { encoding, text, .. } => {
            let guess = if encoding.is_guess() { " (a guess)" } else { "" };
            let chars = text.chars().count();
            let plural = if chars == 1 { "" } else { "s" };
            format!("{name}: text, {encoding}{guess}, {chars} character{plural}")
        }
        Attachment::Binary { hint, .. } => format!("Skipped binary file {name}: {hint}"),
        _ => format!("Skipped binary file {name}"),
    }
}

fn to_json<'a>(path: &'a Path, attachment: &'a Attachment<'_>) -> Output<'a> {
    let base = Output { file: path.to_string_lossy(), kind: "binary", ..Output::default() };
    match attachment {
        Attachment::Image { media_type, dimensions, .. } => Output {
            kind: "image",
            mime: Some(media_type.mime()),
            width: dimensions.map(|size| size.width),
            height: dimensions.map(|size| size.height),
            ..base
        },
        Attachment::Text { encoding, text, .. } => Output {
            kind: "text",
            encoding: Some(encoding.name()),
            guessed: encoding.is_guess(),
            text: Some(text),
            ..base
        },
        Attachment::Binary { media_type, hint, .. } => {
            Output { mime: media_type.map(MediaType::mime), hint: Some(hint), ..base }
        }
        _ => base,
    }
}
