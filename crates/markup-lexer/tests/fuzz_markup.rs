//! The body of the `markup` fuzz target. After the cuts, the input is read twice: as a text, and as
//! the choices that build a well-formed turn and then damage it.

#[path = "support/build.rs"]
mod build;
#[path = "support/mod.rs"]
mod support;
#[path = "support/write.rs"]
mod write;

use arbitrary::Unstructured;
use markup_lexer::{Ending, ErrorKind, Options, Parser, Tools, has_markup};
use serde_json::value::RawValue;
use support::{Parts, Run, agree};
use testkit::Cuts;

const ENDINGS: [Ending; 3] = [Ending::Complete, Ending::Length, Ending::Cut];

/// Panics if the crate breaks a promise on `data`.
pub fn check(data: &[u8]) {
    let mut u = Unstructured::new(data);
    let cuts: Cuts = u.arbitrary().unwrap();
    let text = String::from_utf8_lossy(data.get(4..).unwrap_or_default());
    let ending = ENDINGS[data.len() % ENDINGS.len()];
    verdict(&text, cuts, ending, &Options::new());
    // It must not panic, whatever it makes of the text.
    let stray_tools = Tools::from_json(&*text).ok();

    let (mut text, parts, tools) = build::turn(&mut u).unwrap();
    let options = Options::new().with_tools(Tools::from_json(tools.to_string()).unwrap());
    assert_eq!(verdict(&text, cuts, ending, &options).as_ref(), Some(&parts), "{text:?}");

    build::damage(&mut u, &mut text).unwrap();
    verdict(&text, cuts, ending, &options);

    let (read_calls, has_field, is_open) = u.arbitrary().unwrap();
    let options = Options::new()
        .with_tools(stray_tools)
        .with_calls(read_calls)
        .with_reasoning_field(if has_field { &parts.reasoning } else { "" })
        .with_open_reasoning(is_open);
    let turn = agree(&text, ending, &options, [cuts.split(text.as_bytes())]);
    assert!(read_calls || turn.is_err() || turn.is_ok_and(|parts| parts.calls.is_empty()));
}

/// The parts of `text`, which must be the same whole, chunked and under a limit that it keeps to.
fn verdict(text: &str, cuts: Cuts, ending: Ending, options: &Options) -> Option<Parts> {
    let chunks = cuts.split(text.as_bytes());
    let verdict = agree(text, ending, options, [chunks.clone()]);
    let is_prose = verdict.as_ref().is_ok_and(|parts| parts.family.is_none());
    assert!(is_prose || has_markup(text), "{text:?}");
    for (_, _, arguments) in verdict.iter().flat_map(|parts| &parts.calls) {
        let json: &RawValue = serde_json::from_str(arguments).unwrap();
        assert!(json.get().starts_with('{'), "{text:?}");
    }

    let run = |chunks: &[&[u8]], limit| {
        Run::new(Parser::new(options.clone()).with_limit(limit), chunks, text, ending)
    };
    let limited = run(&chunks, text.len() % 64);
    assert_eq!(limited, run(&[text.as_bytes()], text.len() % 64), "{text:?}");
    if limited.error.as_ref().is_none_or(|error| error.kind() != ErrorKind::LimitExceeded) {
        assert_eq!(limited.error.as_ref(), verdict.as_ref().err(), "{text:?}");
    }
    check_nothing_is_lost(text, &limited);
    if verdict.is_err() {
        check_nothing_is_lost(text, &run(&chunks, usize::MAX));
    }
    verdict.ok()
}

/// After a deviation, the pieces and the unsent rest are the text. Only the tags around a part that
/// was shown, with their whitespace, may be missing.
fn check_nothing_is_lost(text: &str, run: &Run) {
    if run.error.is_none() {
        return;
    }
    let read = text.strip_suffix(&run.unsent).unwrap();
    let tags = || build::REASONING.as_flattened().iter().chain([&build::BEFORE_PROSE]);
    if !tags().any(|tag| read.contains(tag)) {
        return assert_eq!(run.shown, read);
    }
    let around_reasoning = read.strip_suffix(&run.parts.text).unwrap();
    let is_markup = |part: &str| {
        tags().fold(part.to_owned(), |rest, tag| rest.replace(tag, "")).trim().is_empty()
    };
    let reasoning = &run.parts.reasoning;
    let is_all_there = (0..=around_reasoning.len()).any(|at| {
        let Some((before, rest)) = around_reasoning.split_at_checked(at) else { return false };
        rest.strip_prefix(reasoning).is_some_and(|after| is_markup(before) && is_markup(after))
    });
    assert!(is_all_there, "{run:?} lost some of {text:?}");
}

#[test]
fn built_and_damaged_turns() {
    testkit::run_seeded(3000, &[], check);
}

#[test]
fn texts_made_of_markup() {
    let words = "<think>|</think>|<tool_call>|</tool_call>|<function=f>|</function>|<parameter=k>|\
                 </parameter>|[TOOL_CALLS]f[ARGS]{}|{\"name\":\"f\"}|f|\"|`|\n```|\n| |<";
    let words: Vec<_> = words.split('|').map(str::as_bytes).collect();
    testkit::run_seeded(3000, &words, check);
}
