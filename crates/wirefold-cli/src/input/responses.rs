//! The responses that a path holds: one in most files, and many in an archive or a folder of tapes.

use std::path::Path;

use anyhow::anyhow;
use hyper::Method;
use hyper::header::CONTENT_TYPE;
use wirefold_tape::Tape;

use super::archive::{self, Exchanges, Listed};
use super::body::Input;
use super::file::name;
use crate::tapes::{self, Matching};
use crate::terminal;

/// What to call a response in a message, and the response or why it cannot be read.
type Named = (String, anyhow::Result<Tape>);

/// Gives `take` each response in turn, and returns the worst of the exit statuses. What cannot be
/// read is reported, and does not stop the rest. An error from `take` does.
pub fn for_each_response(
    path: &Path,
    mut take: impl FnMut(&str, Input) -> anyhow::Result<u8>,
) -> anyhow::Result<u8> {
    let name = name(path);
    let (tapes, is_empty): (Box<dyn Iterator<Item = Named>>, _) = match open(path) {
        Ok(Holds::One(input)) => return take(&name, *input),
        Ok(Holds::Archive(listed)) => (Box::new(of_archive(&name, listed)), "it has no exchange"),
        Ok(Holds::Folder(files)) => {
            (Box::new(of_folder(files)), "this is a directory with no tape")
        }
        Err(error) => return Ok(unusable(&name, &error)),
    };
    let (mut statuses, mut others) = (Vec::new(), 0);
    for (name, tape) in tapes {
        match tape {
            Ok(tape) if is_for_a_model(&tape) => statuses.push(take(&name, Input::of_tape(tape))?),
            Ok(_) => others += 1,
            Err(error) => statuses.push(unusable(&name, &error)),
        }
    }
    let (Some(&best), Some(&worst)) = (statuses.iter().min(), statuses.iter().max()) else {
        return Ok(unusable(&name, &anyhow!("{is_empty} that holds an answer of a model")));
    };
    if others > 0 {
        terminal::warn(format_args!("{name}: passed over {others} that no model answered"));
    }
    // Only a path that gave no output at all is unusable.
    Ok(if best == crate::UNUSABLE { best } else { worst.min(crate::FLAWED) })
}

/// Reports a response that gives no output.
pub fn unusable(name: &str, error: &anyhow::Error) -> u8 {
    terminal::warn(format_args!("{name}: {error:#}"));
    crate::UNUSABLE
}

enum Holds {
    One(Box<Input>),
    Archive(Exchanges),
    Folder(Vec<tapes::TapeFile>),
}

fn open(path: &Path) -> anyhow::Result<Holds> {
    if path != "-" && path.is_dir() {
        return tapes::list(path).map(Holds::Folder);
    }
    let mut input = Input::open(path)?;
    let is_bare = input.tape().is_none() && input.head.is_none();
    let exchanges = if is_bare { archive::read(&mut input.source)? } else { None };
    Ok(exchanges.map_or_else(|| Holds::One(input.into()), Holds::Archive))
}

fn of_archive(name: &str, exchanges: Exchanges) -> impl Iterator<Item = Named> {
    (1..).zip(exchanges).filter_map(move |(number, Listed { is_post, exchange })| {
        let converted =
            exchange.and_then(|exchange| exchange.into_tape(&Matching::default(), |_| 0));
        // A browser's log is full of downloads that were cancelled, or whose bodies it dropped.
        let tape = Some(converted.map(|converted| converted.tape));
        Some((format!("{name}#{number}"), tape.filter(|tape| tape.is_ok() || is_post)?))
    })
}

fn of_folder(files: Vec<tapes::TapeFile>) -> impl Iterator<Item = Named> {
    files
        .into_iter()
        .filter_map(|file| Some((file.name(), tapes::read_if_tape(&file.path).transpose()?)))
}

/// A recording also holds lists of models, uploads, and all that a browser fetched.
fn is_for_a_model(tape: &Tape) -> bool {
    let media_type = tape.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let is = |word| media_type.is_some_and(|media_type| media_type.contains(word));
    let result = tape.collapse();
    let has_failed =
        tape.status().as_u16() >= 400 && (is("json") || tape.upstream_name().is_some());
    result.dialect.is_some()
        || tape.request().method() == Method::POST
            && (result.error.is_some() || has_failed || is("event-stream") || is("eventstream"))
}
