use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};

use crate::input;
use crate::input::archive::{self, Converted, Exchange, Listed};
use crate::tapes::store::{Batch, Filling, Store};
use crate::tapes::{Matching, ScopeName};
use crate::terminal;

/// The extensions of the files that are imported from a directory.
const EXTENSIONS: &[&str] = &["har", "json", "yaml", "yml"];

/// Turn HAR files, or cassettes of VCR.py, Ruby's VCR or go-vcr, into tapes for `replay`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wirefold import tests/cassettes/*.yaml --dir tapes")]
pub struct Args {
    /// The files, or directories of them. Each file's tapes go in a subdirectory (a scope) named
    /// after it
    #[arg(value_name = "HAR_OR_CASSETTE", required = true)]
    paths: Vec<PathBuf>,

    /// The directory to save tapes in
    #[arg(long)]
    dir: PathBuf,

    /// Print only what goes wrong, not each scope that is written
    #[arg(long, short)]
    quiet: bool,

    #[command(flatten)]
    matching: Matching,
}

/// The file that each scope comes from.
type Sources = BTreeMap<ScopeName, PathBuf>;

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut sources = Sources::new();
    for path in &args.paths {
        ensure!(path != "-", "a scope is named after its file, so standard input will not do");
        gather(path, None, &args.dir, &mut sources).with_context(|| input::name(path))?;
    }
    ensure!(!sources.is_empty(), "there is no HAR file or cassette to import");

    let store = Store::replacing(&args.dir, &args.matching);
    let (mut saved, mut is_flawed) = (0, false);
    for (scope, path) in sources {
        let (name, batch) = (input::name(&path), Batch::new(scope));
        let parse = |file: Vec<u8>| Ok((archive::parse(&file)?, expansion_limit(file.len())));
        let exchanges = input::read_document(&path).and_then(parse);
        let report = |error: &_| terminal::warn(format_args!("{name}: {error:#}"));
        let Ok((exchanges, limit)) = exchanges.inspect_err(report) else {
            is_flawed = true;
            continue;
        };
        let (before, mut expanded, mut is_whole) = (saved, 0, true);
        for (number, Listed { exchange, .. }) in (1..).zip(exchanges) {
            if expanded > limit {
                let limit = limit >> 20;
                terminal::warn(format_args!(
                    "{name}#{number}: stopped, as the file expands to over {limit} MiB"
                ));
                (is_flawed, is_whole) = (true, false);
                break;
            }
            let flaw =
                exchange.and_then(|it| save(it, &store, &batch, &args.matching, &mut expanded));
            saved += usize::from(flaw.is_ok());
            if let Some(flaw) = flaw.unwrap_or_else(|error| Some(format!("skipped: {error:#}"))) {
                terminal::warn(format_args!("{name}#{number}: {flaw}"));
                is_flawed = true;
            }
        }
        if store.end(&batch, is_whole).is_ok() && is_whole && !args.quiet {
            let (count, folder) = (saved - before, batch.scope.folder_in(&args.dir));
            let plural = if count == 1 { "" } else { "s" };
            terminal::warn(format_args!("{name}: {count} tape{plural} in {}", folder.display()));
        }
    }
    is_flawed |= !store.close();
    Ok(ExitCode::from(match (is_flawed, saved) {
        (false, _) => 0,
        (true, 0) => crate::UNUSABLE,
        (true, _) => crate::FLAWED,
    }))
}

/// How many bytes of bodies a file of `size` may hold, through aliases and compression together.
/// Real streams shrink some thirty times.
fn expansion_limit(size: usize) -> usize {
    (16 << 20) + size.min(5 << 20) * 100 + size
}

/// Returns the tape's flaw, if it has one, and adds the size of its bodies to `expanded`.
fn save(
    exchange: Exchange,
    store: &Store,
    batch: &Batch,
    matching: &Matching,
    expanded: &mut usize,
) -> anyhow::Result<Option<String>> {
    let mut reserved = None;
    let converted = exchange.into_tape(matching, |request| {
        let asked = format!("{} {}", request.method(), request.path());
        reserved.insert((batch.reserve(matching.key(request)), asked)).0.rank
    });
    if let Some((slot, asked)) = reserved {
        let filling = converted.as_ref().map_or(Filling::Lost, |it| Filling::Tape(&it.tape));
        store.fill(batch, slot, &asked, filling)?;
    }
    let Converted { tape, flaw } = converted?;
    *expanded += tape.body().len() + tape.request().body_json().len();
    Ok(flaw.map(str::to_owned))
}

/// Adds `path`, or the files below it. `parent` is the scope of the directory that it was found in.
fn gather(
    path: &Path,
    parent: Option<&[u8]>,
    dir: &Path,
    sources: &mut Sources,
) -> anyhow::Result<()> {
    let within = |name: Option<&std::ffi::OsStr>| {
        [parent.unwrap_or_default(), b"/", name.unwrap_or_default().as_encoded_bytes()].concat()
    };
    if path.is_dir() && (parent.is_none() || !path.is_symlink()) {
        let scope = if parent.is_some() { within(path.file_name()) } else { Vec::new() };
        for entry in path.read_dir()? {
            let entry = entry?;
            let is_output = entry.path().canonicalize().ok() == dir.canonicalize().ok();
            if !entry.file_name().as_encoded_bytes().starts_with(b".") && !is_output {
                gather(&entry.path(), Some(&scope), dir, sources)?;
            }
        }
        return Ok(());
    }
    let has = |path: &Path, known: &[&str]| {
        path.extension()
            .is_some_and(|found| known.iter().any(|one| found.eq_ignore_ascii_case(one)))
    };
    let unpacked = if has(path, &["gz", "zst"]) { &path.with_extension("") } else { path };
    if parent.is_some() && !has(unpacked, EXTENSIONS) {
        return Ok(());
    }
    let scope = ScopeName::new(&within(unpacked.file_stem()))?;
    match sources.insert(scope.clone(), path.to_owned()) {
        Some(other) if other != path => bail!(
            "{} would be the scope {scope} too; import the directory that holds both",
            other.display()
        ),
        _ => Ok(()),
    }
}
