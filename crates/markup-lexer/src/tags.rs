//! The tags that mean something in reasoning or prose, and which of them stands at a place.

use std::sync::LazyLock;

use crate::Ending;
use crate::cursor::{Class, Cursor};
use crate::spellings::{AFTER_PROSE, AFTER_TURN, BEFORE_PROSE, CALLS, REASONING, REMAINS};
use crate::syntax::Syntax;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Meaning {
    Call(&'static Syntax),
    OpenReasoning { closing: &'static str },
    CloseReasoning,
    BeforeProse,
    AfterProse,
    Remains,
}

pub(crate) enum Sighting {
    Nothing,
    /// Only more text can tell, and more bytes of this class will not.
    Undecided(Option<Class>),
    Tag(&'static str, Meaning),
}

/// Where one tag starts with another, the longer is first.
pub(crate) fn all() -> impl Iterator<Item = (&'static str, Meaning)> {
    let calls = CALLS.iter().map(|syntax| (syntax.tag, Meaning::Call(syntax)));
    let reasoning = REASONING.iter().flat_map(|&[opening, closing]| {
        [(opening, Meaning::OpenReasoning { closing }), (closing, Meaning::CloseReasoning)]
    });
    let wrappers = [
        (BEFORE_PROSE, Meaning::BeforeProse),
        (AFTER_PROSE, Meaning::AfterProse),
        (AFTER_TURN, Meaning::AfterProse),
    ];
    let remains = REMAINS.iter().map(|&tag| (tag, Meaning::Remains));
    calls.chain(reasoning).chain(wrappers).chain(remains)
}

/// The tags that start with each byte.
pub(crate) static BY_FIRST_BYTE: LazyLock<[Vec<(&str, Meaning)>; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        all().filter(|(tag, _)| usize::from(tag.as_bytes()[0]) == byte).collect()
    })
});

/// The tag that `text` starts with, of those that are `wanted`. With no `ending`, the text may go on.
pub(crate) fn sight(
    text: &str,
    ending: Option<Ending>,
    wanted: impl Fn(&str, Meaning) -> bool,
) -> Sighting {
    let Some(&first) = text.as_bytes().first() else { return Sighting::Nothing };
    for &(tag, meaning) in &BY_FIRST_BYTE[usize::from(first)] {
        let agrees = tag.bytes().zip(text.bytes()).all(|(ours, theirs)| ours == theirs);
        if !agrees || !wanted(tag, meaning) {
            continue;
        }
        let sighting = match meaning {
            _ if text.len() < tag.len() && ending.is_none() => Sighting::Undecided(None),
            _ if text.len() < tag.len() => Sighting::Nothing,
            Meaning::Call(syntax) => opening(syntax, &text[tag.len()..], ending),
            _ => Sighting::Tag(tag, meaning),
        };
        if !matches!(sighting, Sighting::Nothing) {
            return sighting;
        }
    }
    Sighting::Nothing
}

/// Whether the first tag of `syntax` opens a call, given the text `after` it.
fn opening(syntax: &'static Syntax, after: &str, ending: Option<Ending>) -> Sighting {
    let mut cursor = Cursor::new(after, 0, 0);
    let opens = match (cursor.read(syntax.needs), ending) {
        (Some(_), _) => true,
        (None, None) if cursor.ran_out => return Sighting::Undecided(cursor.open_run),
        (None, Some(Ending::Length | Ending::Cut)) => cursor.ran_out && syntax.may_be_cut,
        (None, _) => false,
    };
    if opens { Sighting::Tag(syntax.tag, Meaning::Call(syntax)) } else { Sighting::Nothing }
}
