//! Checks that every stream in some folders survives being collapsed, encoded and collapsed again.
//!
//! `cargo run -p wirefold --example round_trip -- FOLDER...`
//!
//! A stream is a file with a `NAME.expected.json` beside it.

#[path = "../tests/encode/round_trip.rs"]
mod round_trip;

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, io};

fn main() -> io::Result<ExitCode> {
    let (mut same, mut rearranged, mut failed) = (0, 0, 0);
    for path in env::args_os().skip(1).flat_map(|it| round_trip::streams_under(Path::new(&it))) {
        match round_trip::check(&round_trip::collapse(None, &fs::read(&path)?)) {
            Ok(None) => same += 1,
            Ok(Some(report)) => {
                println!("rearranged {}: {report}", path.display());
                rearranged += 1;
            }
            Err(difference) => {
                println!("FAILED {}: {difference}", path.display());
                failed += 1;
            }
        }
    }
    println!("{same} the same, {rearranged} rearranged in the native form, {failed} failed");
    Ok(ExitCode::from(u8::from(failed > 0 || same == 0)))
}
