//! Checks the transcoder's promise for every stream in some folders and every target: whole, byte by
//! byte and in pieces of 7.
//!
//! `cargo run --release -p wirefold --example transcode_all -- FOLDER...`
//!
//! A stream is a file with a `NAME.expected.json` beside it.

#[path = "../tests/transcode/promise.rs"]
mod promise;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, io};

use wirefold::{Collapser, Dialect};

fn main() -> io::Result<ExitCode> {
    let (mut same, mut failed, mut excused) = (0, 0, BTreeMap::new());
    let files = env::args_os().skip(1).flat_map(|it| testkit::files_under(Path::new(&it)));
    for path in files.filter(|path| path.with_extension("expected.json").is_file()) {
        let stream = fs::read(&path)?;
        let cuts = [1, 7].map(|size| stream.chunks(size).collect());
        for &target in Dialect::ALL {
            match promise::check(Collapser::builder(), target, &stream, &cuts) {
                Ok(excuses) if excuses.is_empty() => same += 1,
                Ok(excuses) => {
                    if excuses.iter().any(|it| it.path == "error") && target == Dialect::ALL[0] {
                        println!("ends in an error: {}", path.display());
                    }
                    excused.entry(excuses[0].reason.clone()).or_insert((0, path.clone())).0 += 1;
                }
                Err(difference) => {
                    println!("FAILED {} as {target}: {difference}", path.display());
                    failed += 1;
                }
            }
        }
    }
    for (reason, (count, first)) in &excused {
        println!("{count} reported, such as {}: {reason}", first.display());
    }
    let reported: usize = excused.values().map(|(count, _)| count).sum();
    println!("{same} the same, {reported} different as reported, {failed} failed");
    Ok(ExitCode::from(u8::from(failed > 0 || same == 0)))
}
