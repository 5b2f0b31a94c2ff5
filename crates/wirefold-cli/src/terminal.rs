//! Keeps other people's text from steering a terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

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

/// Escapes like [`one_line`], and shortens the text to at most `max` columns.
pub fn clip(text: &str, max: usize) -> String {
    let (mut clipped, mut used, mut fitting) = (String::new(), 0, 0);
    for c in text.chars() {
        let mut buffer = [0; 4];
        let shown = one_line(c.encode_utf8(&mut buffer));
        // Marks of no width count too, so that no run of them is endless.
        used += shown.width().max(1);
        if used > max {
            clipped.truncate(fitting);
            clipped.push('…');
            break;
        }
        clipped += &shown;
        if used < max {
            fitting = clipped.len();
        }
    }
    clipped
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
