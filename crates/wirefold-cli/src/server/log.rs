//! The one line that each exchange gets.

use wirefold::Collapsed;
use wirefold_tape::{Ending, Tape};

use crate::terminal;

pub fn exchange(tape: &Tape, file: &str) {
    let result = tape.collapse();
    let tokens = result.usage.as_ref().map(|usage| {
        let count = |count: Option<u64>| count.map_or("?".into(), |count| count.to_string());
        format!(
            "{} tokens in, {} out",
            count(usage.total_input_tokens),
            count(usage.total_output_tokens)
        )
    });
    // Without a dialect, every line of an ordinary body counts as dropped.
    let dropped = result.dialect.and(result.integrity.first_dropped_sample.as_ref());
    let facts = [
        result.dialect.map(|dialect| dialect.to_string()),
        result.model.clone(),
        tokens,
        tape.first_token_at().map(|at| format!("first token at {} ms", at.as_millis())),
        Some(outcome(tape, &result)),
        dropped.map(|dropped| format!("dropped {:?}", dropped.sample)),
        // The outcome quotes the note itself when that is a flaw.
        result.integrity.harmony_note.clone().filter(|_| !result.integrity.harmony_unparsed),
        result.error.as_ref().and_then(|error| error.class).map(|class| format!("class {class}")),
        (result.integrity.unknown_events > 0)
            .then(|| format!("unknown events: {}", result.integrity.unknown_events)),
        result.integrity.markup.as_ref().map(|family| format!("{family} markup in the text")),
        tape.masked().then(|| "a credential in the response is masked".into()),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let (status, request) = (tape.status().as_u16(), tape.request());
    terminal::warn(format_args!(
        "{status} {} {}: {facts} ({file})",
        request.method(),
        request.path()
    ));
}

/// How the exchange went: "complete", or all that is wrong with it.
pub fn outcome(tape: &Tape, result: &Collapsed) -> String {
    let ending = match tape.ending() {
        Ending::Cut => Some("cut by the upstream".to_owned()),
        Ending::Left => Some("left by the client".to_owned()),
        _ => None,
    };
    let content = match (&result.error, result.dialect) {
        (Some(error), None) => Some(format!("error: {error}")),
        (None, None) => (tape.status().as_u16() >= 400).then(|| "error".to_owned()),
        (_, Some(_)) if result.is_whole() => None,
        (_, Some(_)) => result.clone().into_whole().err().map(|flaws| flaws.to_string()),
    };
    let flaws = [ending, content].into_iter().flatten().reduce(|a, b| format!("{a}; {b}"));
    flaws.unwrap_or_else(|| "complete".to_owned())
}
