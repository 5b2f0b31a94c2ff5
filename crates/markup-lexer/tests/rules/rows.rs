//! Lets a test say a text and its verdict in one line. Each is checked at every cut.

use markup_lexer::{Ending, Options};
use testkit::every_cut;

use crate::support::agree;

/// A verdict is `family|reasoning|prose`, then `|id=name{arguments}` for each call, then `|note` if
/// there is one. That of a deviation is `Kind@offset`.
pub fn verdict(text: &str, ending: Ending, options: &Options) -> String {
    let parts = match agree(text, ending, options, every_cut(text.as_bytes())) {
        Ok(parts) => parts,
        Err(error) => return format!("{:?}@{}", error.kind(), error.offset()),
    };
    let family = parts.family.map_or("", |family| family.as_str());
    let mut fields = vec![family.to_owned(), parts.reasoning, parts.text];
    fields.extend(parts.calls.into_iter().map(|(id, name, arguments)| {
        id.map(|id| id + "=").unwrap_or_default() + &name + &arguments
    }));
    fields.extend(parts.has_note.then(|| "note".to_owned()));
    fields.join("|")
}

#[track_caller]
pub fn check_with(ending: Ending, options: &Options, rows: &[(&str, &str)]) {
    for (text, expected) in rows {
        assert_eq!(verdict(text, ending, options), *expected, "{text:?}");
    }
}

#[track_caller]
pub fn check(rows: &[(&str, &str)]) {
    check_with(Ending::Complete, &Options::new(), rows);
}

/// None of these has markup.
#[track_caller]
pub fn check_prose(texts: &[&str]) {
    for text in texts {
        check(&[(text, &format!("||{text}"))]);
    }
}
