//! The one line that each exchange gets.

use wirefold_tape::{Request, Tape};

use crate::tapes::outcome;
use crate::terminal;

pub fn exchange(tape: &Tape, file: &str) {
    let summary = tape.summary();
    let result = &summary.result;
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
        summary.first_token_at.map(|at| format!("first token at {} ms", at.as_millis())),
        Some(outcome::describe(tape, result)),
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
    let (status, asked) = (tape.status().as_u16(), asked(tape.request()));
    terminal::warn(format_args!("{status} {asked}: {facts} ({file})"));
}

/// What messages call a request that has been masked. Never the query, which may hold a key.
pub fn asked(request: &Request) -> String {
    format!("{} {}{}", request.method(), request.host().unwrap_or_default(), request.path())
}
