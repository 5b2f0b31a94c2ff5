//! The file: version 1 of the tape format.

mod frames;
mod request;
mod stored;

use std::io;
use std::time::Duration;

use serde::Deserialize;

use self::stored::Stored;
use crate::body::without_bom;
use crate::{Error, ErrorKind, Summary, Tape};

const VERSION: u64 = 1;

pub fn read(file: &[u8]) -> Result<Tape, Error> {
    let json = without_bom(file);
    let damaged = |error: serde_json::Error| {
        let lines = json.split_inclusive(|&byte| byte == b'\n');
        let before: usize = lines.take(error.line().saturating_sub(1)).map(<[u8]>::len).sum();
        let offset = file.len() - json.len() + before + error.column().saturating_sub(1);
        Error::new(ErrorKind::Damaged, offset, format!("damaged tape: {error}"))
    };
    // The version comes first, since a later one may have changed anything else.
    match serde_json::from_slice::<Version>(json).map_err(damaged)?.wirefold_tape {
        Some(VERSION) => {}
        Some(later) if later > VERSION => {
            let message = format!(
                "this is a version {later} tape, and this release of wirefold reads version {VERSION}"
            );
            return Err(Error::new(ErrorKind::LaterVersion, 0, message));
        }
        _ => {
            let message = "not a tape: it has no \"wirefold_tape\" version";
            return Err(Error::new(ErrorKind::NotATape, 0, message));
        }
    }
    let stored: Stored<'_, _> = serde_json::from_slice(json).map_err(damaged)?;
    stored
        .into_tape()
        .map_err(|why| Error::new(ErrorKind::Damaged, 0, format!("damaged tape: {why}")))
}

pub fn write(tape: &Tape, mut out: impl io::Write) -> io::Result<()> {
    match &tape.summary {
        Some(Summary { result, .. }) if result.dialect.is_some() || result.error.is_some() => {
            serde_json::to_writer_pretty(&mut out, &Stored::of(tape, Some(result)))?;
        }
        _ => {
            serde_json::to_writer_pretty(&mut out, &Stored::of(tape, tape.stored_result.as_ref()))?
        }
    }
    out.write_all(b"\n")
}

pub fn millis(time: Duration) -> u64 {
    u64::try_from(time.as_millis()).unwrap_or(u64::MAX)
}

#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Version {
    wirefold_tape: Option<u64>,
}
