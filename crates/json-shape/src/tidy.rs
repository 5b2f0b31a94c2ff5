//! Puts JSON on one line that any parser takes.

use crate::scan;

/// Removes the whitespace between tokens, and makes half a surrogate pair `\ufffd`. Gives nothing if
/// `json` is tidy already.
pub fn tidy(json: &str) -> Option<String> {
    let (bytes, mut out) = (json.as_bytes(), String::new());
    let (mut at, mut copied) = (0, 0);
    let mut substitute = |start: usize, len: usize, with: &str| {
        out.push_str(&json[copied..start]);
        out.push_str(with);
        copied = start + len;
    };
    while let Some(&byte) = bytes.get(at) {
        if byte.is_ascii_whitespace() {
            let len = bytes[at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            substitute(at, len, "");
            at += len;
        } else if byte == b'"' {
            at = skip_string(bytes, at + 1, |lone| substitute(lone, 6, "\\ufffd"));
        } else {
            at += 1;
        }
    }
    (copied > 0).then(|| out + &json[copied..])
}

/// Gives the position after the closing quote, and reports each lone surrogate on the way.
fn skip_string(bytes: &[u8], mut at: usize, mut on_lone_surrogate: impl FnMut(usize)) -> usize {
    while let Some(rest) = bytes.get(at..).filter(|rest| !rest.is_empty()) {
        at += match (rest[0], surrogate(rest)) {
            (b'"', _) => return at + 1,
            (b'\\', None) => 2,
            (_, None) => scan::plain_len(rest).max(1),
            (_, Some(Half::High)) if surrogate(&rest[6..]) == Some(Half::Low) => 12,
            (_, Some(_)) => {
                on_lone_surrogate(at);
                6
            }
        };
    }
    bytes.len()
}

#[derive(PartialEq)]
enum Half {
    High,
    Low,
}

fn surrogate(bytes: &[u8]) -> Option<Half> {
    let [b'\\', b'u', b'd' | b'D', second, third, fourth, ..] = bytes else { return None };
    match second.to_ascii_lowercase() {
        _ if !third.is_ascii_hexdigit() || !fourth.is_ascii_hexdigit() => None,
        b'8' | b'9' | b'a' | b'b' => Some(Half::High),
        b'c'..=b'f' => Some(Half::Low),
        _ => None,
    }
}
