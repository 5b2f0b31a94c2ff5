//! When the push parser gives what, and how much it holds.

use markup_lexer::{Ending, ErrorKind, Event, Options, Parser, Tools};
use testkit::every_cut;

use crate::support::Run;

/// The reasoning and prose that `delta` lets out.
fn push(parser: &mut Parser, mut delta: &str) -> String {
    let mut shown = String::new();
    while let Some(event) = parser.next(&mut delta).unwrap() {
        if let Event::Reasoning(piece) | Event::Text(piece) = event {
            shown += piece;
        }
    }
    shown
}

#[test]
fn only_what_is_undecided_is_held_back() {
    let mut parser = Parser::new(Options::new());
    for (delta, shown) in [
        ("<think>a <tool_", "a <tool_"),
        (" </th", ""),
        ("ink>b `<tool_", "b `<tool_"),
        ("` </thi", "` </thi"),
        (" <tool_call> na", ""),
        ("me", ""),
        (" tags [", " <tool_call> name tags"),
        ("TOOL_CALLS]f[ARGS]{} more", ""),
    ] {
        assert_eq!(push(&mut parser, delta), shown, "{delta:?}");
    }
    assert_eq!(
        parser.finish(Ending::Complete).unwrap_err().unsent(),
        " [TOOL_CALLS]f[ARGS]{} more"
    );
}

#[test]
fn a_lone_closing_tag_revises_only_what_was_shown() {
    let outline = |text: &str, options| {
        Run::new(Parser::new(options), &[text.as_bytes()], text, Ending::Complete).outline.join(" ")
    };
    assert_eq!(outline("a</think>b", Options::new()), "text relabel end text end");
    assert_eq!(outline("<tool_call>f</tool_call></think>", Options::new()), "reasoning end");
    assert_eq!(outline("a</think>", Options::new().with_open_reasoning(true)), "reasoning end");
    assert_eq!(outline("a</think>", Options::new().with_reasoning_field("a")), "text retract");
}

#[test]
fn a_structured_call_may_come_late() {
    let mut parser = Parser::new(Options::new());
    assert_eq!(push(&mut parser, "a</tool_call> <tool_call>f</tool_call>"), "a</tool_call>");
    parser.stop_reading_calls();
    let remainder = parser.finish(Ending::Complete).unwrap();
    let events: Vec<_> = remainder.events().collect();
    assert_eq!(events, [Event::Text(" <tool_call>f</tool_call>"), Event::End]);
    assert!(remainder.note().is_some());
}

#[test]
fn the_limit_counts_only_what_is_held() {
    let text = "Prose may be longer than the limit. <tool_call>f</tool_call>";
    for chunks in every_cut(text.as_bytes()) {
        let run = |limit| {
            Run::new(Parser::new(Options::new()).with_limit(limit), &chunks, text, Ending::Complete)
        };
        assert_eq!(run(25).parts.calls.len(), 1);
        let run = run(24);
        assert_eq!(run.error.map(|e| (e.kind(), e.offset())), Some((ErrorKind::LimitExceeded, 35)));
        assert_eq!(run.shown + &run.unsent, text);
    }
}

#[test]
fn input_that_never_ends_meets_the_limit() {
    for (start, unit) in [("a", " "), ("<tool_call>", "a"), ("<tool_call>{", "\"")] {
        let mut parser = Parser::new(Options::new()).with_limit(1000);
        push(&mut parser, start);
        let error = (0..=1000).find_map(|_| parser.next(&mut { unit }).err()).unwrap();
        assert_eq!(error.kind(), ErrorKind::LimitExceeded);
        assert_eq!(parser.finish(Ending::Cut).unwrap_err(), error);
    }
}

#[test]
fn a_parser_and_its_tools_can_cross_threads() {
    let tools = Tools::from_json(r#"[{"name":"f"}]"#).unwrap();
    let shown = std::thread::scope(|scope| {
        let mut parser =
            scope.spawn(|| Parser::new(Options::new().with_tools(tools.clone()))).join().unwrap();
        push(&mut parser, "a")
    });
    assert_eq!(shown, "a");
}

/// If any of these took quadratic time, the test would not end.
#[test]
fn long_runs_that_come_byte_by_byte_are_read_once() {
    let python = "<|tool_call_start|>[f(k=";
    for (start, unit, end, calls) in [
        ("<invoke name=\"", "a", "\"></invoke>", 1),
        ("<invoke name=\"f\">", " ", "</invoke>", 1),
        ("", "<invoke name=\"f\">", "", 0),
        ("<longcat_tool_call>", "a", "</longcat_tool_call>", 1),
        ("", "<longcat_tool_call> ", "", 0),
        (python, "1_", "1)]<|tool_call_end|>", 1),
        (&format!("{python}\"\"\""), "\"\"\\n", "\"\"\")]<|tool_call_end|>", 1),
        (&format!("{python}["), "(1,), ", "])]<|tool_call_end|>", 1),
    ] {
        let text = [start, &unit.repeat(300_000 / unit.len()), end].concat();
        let chunks: Vec<_> = text.as_bytes().chunks(1).collect();
        let run = Run::new(Parser::new(Options::new()), &chunks, &text, Ending::Complete);
        assert_eq!((run.error, run.parts.calls.len()), (None, calls), "{start}{unit}");
    }
}
