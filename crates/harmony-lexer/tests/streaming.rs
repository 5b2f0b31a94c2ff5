//! What a proxy relies on: prompt, borrowed events, the limit, and inputs built to be slow.

mod support;

use harmony_lexer::{Ending, ErrorKind, Event, Parser};
use support::{Run, call, on_characters, reasoning, text};

const ANALYSIS: &str = "<|channel|>analysis<|message|>";
const FUNCTION: &str = "<|start|>assistant to=functions.f<|message|>";
const PYTHON: &str = "<|start|>assistant to=python<|message|>";

fn after(start: &str, mut parser: Parser) -> Parser {
    let mut input = start;
    while parser.next(&mut input).unwrap().is_some() {}
    parser
}

#[test]
fn pieces_are_forwarded_at_once_and_not_copied() {
    for start in ["Hello", ANALYSIS, &format!("{FUNCTION}{{\""), &format!("{PYTHON}print")] {
        let mut parser = after(start, Parser::new());
        let delta = "a <b> <|en";
        let Ok(Some(Event::Text(piece) | Event::Reasoning(piece) | Event::Arguments(piece))) =
            parser.next(&mut { delta })
        else {
            panic!("nothing after {start}");
        };
        assert_eq!((piece, piece.as_ptr()), ("a <b> ", delta.as_ptr()));
    }
}

#[test]
fn the_limit_is_exact_at_every_cut() {
    // Each start ends with `held` bytes held, and spaces add to them.
    for (start, held, end) in [
        ("", 0, "a"),
        ("<|channel|>final", 16, "<|message|>"),
        ("<|channel|>final<|message|>a<|end|>", 0, ""),
        (&format!("{PYTHON}{{}}"), 2, ""),
    ] {
        let turn = format!("{start}{}{end}", " ".repeat(50 - held));
        for chunks in testkit::every_cut(turn.as_bytes()) {
            let chunks = on_characters(&turn, &chunks);
            let run = |limit| Run::new(Parser::new().with_limit(limit), &chunks, Ending::Complete);
            assert_eq!(run(50).error, None);
            let error = run(49).error.unwrap();
            let expected = (ErrorKind::LimitExceeded, (start.len() - held) as u64);
            assert_eq!((error.kind(), error.offset()), expected);
        }
    }
}

#[test]
fn endless_input_meets_the_limit() {
    for (start, filler) in [
        ("to=", "a"),
        ("<|start|>", "<|channel|>"),
        (&format!("{ANALYSIS}<|end|>"), "\n"),
        (&format!("{PYTHON}{{\""), "<|call|>"),
        (&format!("{FUNCTION}{{\"a\":"), "["),
    ] {
        let mut chunks = vec![filler; 2000];
        chunks[0] = start;
        let run = Run::new(Parser::new().with_limit(1000), &chunks, Ending::Cut);
        assert_eq!(run.error.unwrap().kind(), ErrorKind::LimitExceeded, "{start}");
    }
}

/// At these sizes a quadratic parser would not finish, and a recursive one would overflow its stack.
#[test]
fn hostile_inputs_are_read_in_full() {
    const N: usize = 20_000;
    let calls = format!("{{\"a\":\"{}\"}}", "<|call|><|start|>".repeat(N));
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(5 * N), "]".repeat(5 * N));
    let prefixes = "<|".repeat(5 * N);
    let blanks = " ".repeat(10 * N);
    for (turn, messages) in [
        (format!("{FUNCTION}{calls}<|call|>"), vec![call("f", &calls)]),
        (format!("{PYTHON}{calls}<|call|>"), vec![call("python", &calls)]),
        (format!("{PYTHON}{deep}"), vec![call("python", &deep)]),
        (format!("{ANALYSIS}{prefixes}<|end|>{blanks}"), vec![reasoning(&prefixes)]),
        (format!("{blanks}a"), vec![text(&format!("{blanks}a"))]),
        // Each body looks like the start of an object whose string holds the messages after it.
        (format!("{PYTHON}{{\"<|call|>").repeat(N / 4), vec![call("python", r#""{\"""#); N / 4]),
        (
            format!("{PYTHON}{{\":\":\":<|call|>").repeat(N / 4),
            vec![call("python", r#""{\":\":\":""#); N / 4],
        ),
    ] {
        for size in [1, turn.len()] {
            let chunks = on_characters(&turn, &Vec::from_iter(turn.as_bytes().chunks(size)));
            let verdict = Run::new(Parser::new(), &chunks, Ending::Complete).verdict();
            assert!(verdict.as_ref() == Ok(&messages), "{}", &turn[..60]);
        }
    }
}
