//! Escapes untrusted text, so that it cannot send commands to a terminal.

pub mod queue;

use std::borrow::Cow;
use std::fmt::Display;

use unicode_width::UnicodeWidthStr;

/// Writes one line to standard error, with control characters escaped.
pub fn warn(message: impl Display) {
    queue::send(&format!("wirefold: {}", one_line(&message.to_string())));
}

/// Escapes every control character, line breaks included.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape(text, steers, char::escape_default)
}

/// Escapes control characters but keeps line feeds and tabs.
pub fn prose(text: &str) -> Cow<'_, str> {
    escape(text, |c| steers(c) && !matches!(c, '\n' | '\t'), char::escape_default)
}

/// JSON leaves some characters that steer a terminal as they are. This escapes them as JSON does.
pub fn json(json: &str) -> Cow<'_, str> {
    // Below DEL, the only controls left are the line breaks between values.
    escape(json, |c| c >= '\x7f' && steers(c), |c| format!("\\u{:04x}", u32::from(c)))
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

fn escape<S: Display>(
    text: &str,
    unwanted: fn(char) -> bool,
    spell: fn(char) -> S,
) -> Cow<'_, str> {
    if !text.chars().any(unwanted) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if unwanted(c) { escaped += &spell(c).to_string() } else { escaped.push(c) }
    }
    Cow::Owned(escaped)
}

#[cfg(test)]
mod tests {
    #[test]
    fn json_for_a_terminal_is_still_json() {
        assert_eq!(super::json("\"é\u{9b}\u{202e}\x7f\""), r#""é\u009b\u202e\u007f""#);
    }
}
