//! Keeps other people's text from steering a terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

/// Writes one line to standard error, with control characters escaped.
pub fn warn(message: impl Display) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "wirefold: {}", one_line(&message.to_string()));
}

/// Escapes every control character, line breaks included.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape(text, steers)
}

/// Escapes control characters but keeps line feeds and tabs.
pub fn prose(text: &str) -> Cow<'_, str> {
    escape(text, |c| steers(c) && !matches!(c, '\n' | '\t'))
}

/// Controls, and the marks that reorder what is shown.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, unwanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.chars().any(&unwanted) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if unwanted(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    Cow::Owned(escaped)
}
