//! The calls of `lfm2`, whose values are Python's literals.

use markup_lexer::{Ending, ErrorKind, Options, Tools, parse};

use crate::rows::{check, check_with, verdict};

fn list(calls: &str) -> String {
    format!("<|tool_call_start|>[{calls}]<|tool_call_end|>")
}

#[test]
fn a_list_holds_one_call_or_more() {
    check(&[
        (&list("f(), a.b( from = 1, größe=2, ),"), r#"lfm2|||f{}|a.b{"from":1,"größe":2}"#),
        (&(list("f()") + "\n" + &list("g()")), "lfm2|||f{}|g{}"),
        (&list(r#"{"name": "f", "arguments": {"k": 1}}"#), r#"lfm2|||f{"k": 1}"#),
        (&list(""), "MalformedCall@20"),
        (&list("f(1)"), "MalformedCall@23"),
        (&list("f(k=1, k=2)"), "RepeatedKey@29"),
        (&list("f() g()"), "MalformedCall@24"),
        (&(list("f()") + "Done."), "StrayText@41"),
    ]);
}

#[test]
fn literals_become_json() {
    for (python, json) in [
        ("[True, False, None, true, false, null]", "[true,false,null,true,false,null]"),
        (
            "[1.50, -0, 1E+3, 123456789012345678901234567890]",
            "[1.50,-0,1E+3,123456789012345678901234567890]",
        ),
        ("[+1, 1_000, 0xfF, -0o17, 0b11, .5, -1., 1.e3]", "[1,1000,255,-15,3,0.5,-1.0,1.0e3]"),
        ("[(), (1), (1,), (1, ','), (',')]", r#"[[],1,[1],[1,","],","]"#),
        ("{'a': {\"b\": [],}, '': ''}", r#"{"a":{"b":[]},"":""}"#),
        (r#"'it\'s "so"'"#, r#""it's \"so\"""#),
        ("\"\"\"a \"b\"\nc\"\"\"", r#""a \"b\"\nc""#),
        ("'a\nb\\\nc'", r#""a\nbc""#),
        (r"'\n\t\\\x41\101\u00e9\U0001F980\ud83e\udd80'", r#""\n\t\\AAé🦀🦀""#),
        (r"['\d\/', r'\n\'', u'é']", r#"["\\d\\/","\\n\\'","é"]"#),
        ("')]<|tool_call_end|>'", r#"")]<|tool_call_end|>""#),
    ] {
        check(&[(&list(&format!("f(k={python})")), &format!("lfm2|||f{{\"k\":{json}}}"))]);
    }
}

#[test]
fn what_is_no_literal_is_never_guessed_at() {
    let numbers = ["007", "1j", "1+2", "--1", "0x", "0x+1", ".", "_1", "inf", "1.2.3"];
    let strings = ["'a' 'b'", "'it's'", "b'a'", "f'{a}'", r"'\x4'", r"'\ud83e'", r"'\N{BEE}'"];
    for value in numbers.iter().chain(&strings).chain(&["", "Oslo", "g()", "{1, 2}", "{1: 2}"]) {
        let verdict = verdict(&list(&format!("f(k={value})")), Ending::Complete, &Options::new());
        assert!(verdict.contains('@') && !verdict.starts_with("lfm2"), "{value}: {verdict}");
    }
}

#[test]
fn a_literal_keeps_its_type_whatever_the_schema_says() {
    let tools = r#"[{"name":"f","parameters":{"properties":{"k":{"type":"number"}}}}]"#;
    let options = Options::new().with_tools(Tools::from_json(tools).unwrap());
    let rows =
        [(&list("f(k='1')")[..], r#"lfm2|||f{"k":"1"}"#), (&list("g()"), "UndeclaredTool@20")];
    check_with(Ending::Complete, &options, &rows);
}

#[test]
fn a_list_that_is_cut_anywhere_is_unfinished() {
    let text = list(r"f(a='x\u00e9\ud83e\udd80', b=[1.5, (None,)], c={'k': r'''y'''}), g()");
    for len in "<|tool_call_start|>".len()..text.len() {
        let error = parse(&text[..len], Ending::Length, Options::new()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnfinishedCall, "{len}: {error}");
    }
}

#[test]
fn nesting_has_a_limit() {
    for [open, close] in [["[", "]"], ["(", ",)"], ["{'k':", "}"]] {
        let nested = |depth| {
            let text = list(&format!("f(k={}1{})", open.repeat(depth), close.repeat(depth)));
            parse(&text, Ending::Complete, Options::new()).err().map(|error| error.kind())
        };
        assert_eq!(
            [127, 128, 100_000].map(nested),
            [None, Some(ErrorKind::TooDeep), Some(ErrorKind::TooDeep)]
        );
    }
}
