mod criteria;
mod response;

use std::cmp::Reverse;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use serde::Serialize;
use wirefold_tape::{Key, Tape};

use self::criteria::Criteria;
use self::response::{Losses, Response};
use crate::input::MAX_BYTES;
use crate::tapes;
use crate::terminal;

/// Print recorded tapes as one fixture file for the aimock mock server
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wirefold export tapes > fixtures.json")]
pub struct Args {
    /// Tapes, or directories of them; - is standard input
    #[arg(value_name = "TAPE_OR_DIR", default_value = "-")]
    paths: Vec<PathBuf>,
}

#[derive(Serialize)]
struct File {
    fixtures: Vec<Fixture>,
    #[serde(rename = "_warnings", skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    /// How many were read, with those that were skipped.
    #[serde(skip)]
    tapes: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Fixture {
    #[serde(rename = "match")]
    criteria: Criteria,
    response: Response,
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded_timings: Option<Timings>,
    #[serde(skip)]
    source: Source,
}

struct Source {
    name: String,
    request: Key,
    rank: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Timings {
    ttft_ms: u128,
    inter_chunk_delays_ms: Vec<u128>,
    total_duration_ms: u128,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut export = File { fixtures: Vec::new(), warnings: Vec::new(), tapes: 0 };
    for path in args.paths {
        if !path.is_dir() {
            export.add(&path.display().to_string(), &read(&path)?);
            continue;
        }
        for file in tapes::list(&path)? {
            file.read()?.inspect(|tape| export.add(&file.name(), tape));
        }
    }
    ensure!(export.tapes > 0, "there are no tapes to export");
    export.arrange();
    export.warnings.iter().for_each(terminal::warn);
    writeln!(io::stdout(), "{}", terminal::json(&serde_json::to_string_pretty(&export)?))?;
    let skipped = export.fixtures.len() < export.tapes;
    Ok(if skipped { ExitCode::from(crate::FLAWED) } else { ExitCode::SUCCESS })
}

fn read(file: &Path) -> anyhow::Result<Tape> {
    if file != Path::new("-") {
        return tapes::read(file);
    }
    let mut json = Vec::new();
    io::stdin().take(MAX_BYTES as u64 + 1).read_to_end(&mut json)?;
    ensure!(
        json.len() <= MAX_BYTES,
        "standard input: it is over the limit of {} MiB",
        MAX_BYTES >> 20
    );
    Tape::from_json(&json).context("standard input")
}

impl File {
    fn add(&mut self, name: &str, tape: &Tape) {
        self.tapes += 1;
        let mut losses = Losses::new();
        let criteria = Criteria::of(tape.request()).ok_or_else(|| "it is no chat request".into());
        match criteria.and_then(|criteria| Ok((criteria, Response::of(tape, &mut losses)?))) {
            Ok((mut criteria, response)) => {
                if criteria.forget_digest() {
                    self.warnings.push(format!(
                        "{name}: the user's message was too large to keep, so any message matches"
                    ));
                }
                let request = tape.request().key(&[]);
                let source = Source { name: name.to_owned(), request, rank: tape.rank() };
                let recorded_timings = Timings::of(tape);
                self.fixtures.push(Fixture { criteria, response, recorded_timings, source });
                let lost =
                    losses.iter().map(|what| format!("{name}: aimock will not replay {what}"));
                self.warnings.extend(lost);
            }
            Err::<_, String>(why) => self.warnings.push(format!("skipped {name}: {why}")),
        }
    }

    /// aimock serves the first fixture whose text is part of the request's, so the longest go
    /// first. Those it cannot tell apart are served in turn, and the last repeats.
    fn arrange(&mut self) {
        self.fixtures.sort_by_cached_key(|Fixture { criteria, source, .. }| {
            (Reverse(criteria.strictness()), criteria.clone(), source.rank)
        });
        for alike in self.fixtures.chunk_by_mut(|a, b| a.criteria == b.criteria) {
            let first = &alike[0].source;
            if let Some(other) = alike.iter().find(|other| other.source.request != first.request) {
                self.warnings.push(format!(
                    "aimock cannot tell {} from {}, and serves them in turn",
                    first.name, other.source.name
                ));
            }
            for index in 0..alike.len() - 1 {
                alike[index].criteria.sequence_index = Some(index);
            }
        }
    }
}

impl Timings {
    fn of(tape: &Tape) -> Option<Self> {
        let [first, .., last] = tape.frames() else { return None };
        let gaps = tape.frames().windows(2).map(|pair| (pair[1].at - pair[0].at).as_millis());
        Some(Self {
            ttft_ms: first.at.as_millis(),
            inter_chunk_delays_ms: gaps.collect(),
            total_duration_ms: last.at.as_millis(),
        })
    }
}
