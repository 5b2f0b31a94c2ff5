//! The one line that each exchange gets.

use wirefold_tape::{Ending, Tape};

use crate::terminal;

pub fn exchange(tape: &Tape, file: &str) {
    let mut facts = Vec::new();
    facts.push(match tape.ending() {
        Ending::Cut => "cut by the upstream",
        Ending::Left => "left by the client",
        _ => "complete",
    });
    if tape.masked() {
        facts.push("a credential in the response is masked");
    }
    let (status, request) = (tape.status().as_u16(), tape.request());
    let (method, path, facts) = (request.method(), request.path(), facts.join(", "));
    terminal::warn(format_args!("{status} {method} {path}: {facts} ({file})"));
}
