//! Checks the parser and writer against a folder of test messages, such as smithy-rs's.
//!
//! Each `valid_*` file must decode, and encode back to the same bytes. Each `invalid_*` file must
//! give an error or be cut off, and never give a message.
//!
//!     cargo run -p eventstream --example verdict -- FOLDER

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use eventstream::{Parser, write_message};

fn main() -> ExitCode {
    let Some(folder) = env::args_os().nth(1) else {
        eprintln!("usage: verdict FOLDER");
        return ExitCode::from(2);
    };
    match check_folder(Path::new(&folder)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{}: {error}", folder.display());
            ExitCode::FAILURE
        }
    }
}

fn check_folder(folder: &Path) -> Result<(), Box<dyn Error>> {
    let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let (mut checked, mut wrong) = (0, 0);
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        let check = match name.split_once('_') {
            Some(("valid", _)) => check_valid,
            Some(("invalid", _)) => check_invalid,
            _ => continue,
        };
        let verdict = check(&fs::read(entry.path())?);
        checked += 1;
        wrong += usize::from(verdict.is_err());
        match verdict {
            Ok(why) => println!("ok    {}: {why}", name.escape_debug()),
            Err(why) => println!("WRONG {}: {why}", name.escape_debug()),
        }
    }
    match (checked, wrong) {
        (0, _) => Err("no valid_* or invalid_* files".into()),
        (_, 0) => Ok(()),
        _ => Err(format!("{wrong} of {checked} verdicts are wrong").into()),
    }
}

fn check_valid(bytes: &[u8]) -> Result<String, Box<dyn Error>> {
    let (mut parser, mut input, mut written) = (Parser::new(), bytes, Vec::new());
    while let Some(message) = parser.next(&mut input)? {
        write_message(&mut written, message.headers(), message.payload())?;
    }
    match parser.finish() {
        Some(leftover) => Err(format!("cut off at byte {}", leftover.offset()).into()),
        None if written.is_empty() => Err("no message".into()),
        None if written != bytes => Err("encodes to other bytes".into()),
        None => Ok("round trip".into()),
    }
}

fn check_invalid(mut bytes: &[u8]) -> Result<String, Box<dyn Error>> {
    let mut parser = Parser::new();
    match parser.next(&mut bytes) {
        Err(error) => Ok(error.to_string()),
        Ok(Some(_)) => Err("gave a message".into()),
        Ok(None) => parser.finish().map(|_| "cut off".into()).ok_or("no error".into()),
    }
}
