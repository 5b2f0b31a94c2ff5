//! The body of the `harmony` fuzz target. After the cuts, the input is read twice: as a text, and
//! as the choices that build a well-formed turn and then damage it.

#[path = "support/build.rs"]
mod build;
#[path = "support/oracle.rs"]
mod oracle;
#[path = "support/mod.rs"]
mod support;

use arbitrary::Unstructured;
use harmony_lexer::{Ending, ErrorKind, Lexeme, Lexer, Message, Parser, has_markup, parse};
use support::{Run, on_characters};
use testkit::Cuts;

/// Panics if the crate breaks a promise on `data`.
pub fn check(data: &[u8]) {
    let mut u = Unstructured::new(data);
    let cuts: Cuts = u.arbitrary().unwrap();
    let text = String::from_utf8_lossy(data.get(4..).unwrap_or_default());
    agree(&text, cuts, Ending::Complete);
    agree(&text, cuts, Ending::Cut);

    let ending = *u.choose(&[Ending::Complete, Ending::Cut]).unwrap();
    let (mut text, messages) = build::turn(&mut u, ending).unwrap();
    assert!(has_markup(&text), "{text:?}");
    assert_eq!(agree(&text, cuts, ending), Some(messages), "{text:?}");
    for _ in 0..2 {
        build::damage(&mut u, &mut text).unwrap();
        agree(&text, cuts, ending);
    }
}

/// The messages of `text`, on which the oracle and the parser, whole and chunked, must agree.
fn agree(text: &str, cuts: Cuts, ending: Ending) -> Option<Vec<Message>> {
    let chunks = on_characters(text, &cuts.split(text.as_bytes()));
    assert_eq!(relex(&chunks), text);
    assert_eq!(has_markup(text), oracle::has_markup(text), "{text:?}");

    let run = |limit| {
        let run = Run::new(Parser::new().with_limit(limit), &chunks, ending);
        assert_eq!(run, Run::new(Parser::new().with_limit(limit), &[text], ending), "{text:?}");
        run.verdict()
    };
    let verdict = run(usize::MAX);
    assert_eq!(verdict, parse(text, ending), "{text:?}");
    // On failure this leaves the caller no message, only its own text.
    assert_eq!(verdict.clone().ok(), oracle::parse(text, ending), "{text:?} gave {verdict:?}");
    if let Err(error) = &verdict {
        assert!(text.is_char_boundary(error.offset() as usize), "{text:?}: {error}");
        assert!(!error.to_string().contains(char::is_control), "{text:?}: {error:?}");
    }

    match run(text.len() % 64) {
        Err(error) if error.kind() == ErrorKind::LimitExceeded => {}
        limited => assert_eq!(limited, verdict, "{text:?}"),
    }
    verdict.ok()
}

/// Joins the lexemes again, checking that no token hides in a literal run.
fn relex(chunks: &[&str]) -> String {
    let mut lexer = Lexer::new();
    let (mut joined, mut run_start) = (String::new(), 0);
    for mut chunk in chunks.iter().copied() {
        while let Some(lexeme) = lexer.next(&mut chunk) {
            if let Lexeme::Token(token) = lexeme {
                assert!(!oracle::has_token(&joined[run_start..]), "{chunks:?}");
                run_start = joined.len() + token.as_str().len();
            }
            joined += lexeme.as_str();
        }
    }
    joined.extend(lexer.finish());
    assert!(!oracle::has_token(&joined[run_start..]), "{chunks:?}");
    joined
}

#[test]
fn built_and_damaged_turns() {
    testkit::run_seeded(1500, &[], check);
}

#[test]
fn texts_made_of_markup() {
    let words: &[&[u8]] = &[
        b"<|channel|>final<|message|>",
        b"<|call|><|start|>assistant to=python<|message|>",
        b"<|call|><|channel|>analysis to=python<|message|>{\"",
        b"<|end|><|channel|>commentary to=functions.f<|message|>{}",
        b"\":\"",
        b"\"}",
        b"<|call|>",
        b" ",
        b"<|",
    ];
    testkit::run_seeded(1000, words, check);
}
