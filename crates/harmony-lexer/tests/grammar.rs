//! A row for each rule and each deviation of the format, run at every cut. The expected values
//! are model-labelled.

#[path = "support/oracle.rs"]
mod oracle;
mod support;

use harmony_lexer::{Ending, Error, ErrorKind, Message, Parser, has_markup, parse};
use support::{Run, call, on_characters, reasoning, text};

/// Spells out the rows' shorthand.
fn expand(row: &str) -> String {
    let row = row
        .replace("[analysis]", "[channel]analysis[message]")
        .replace("[final]", "[channel]final[message]")
        .replace("[f]", "[channel]commentary to=functions.f[message]")
        .replace("[python]", "[channel]analysis to=python[message]");
    ["start", "channel", "constrain", "message", "end", "call", "return"]
        .iter()
        .fold(row, |row, token| row.replace(&format!("[{token}]"), &format!("<|{token}|>")))
}

fn at_every_cut(turn: &str, ending: Ending) -> Result<Vec<Message>, Error> {
    let whole = Run::new(Parser::new(), &[turn], ending);
    for chunks in testkit::every_cut(turn.as_bytes()) {
        let chunks = on_characters(turn, &chunks);
        assert_eq!(Run::new(Parser::new(), &chunks, ending), whole, "{chunks:?}");
    }
    let verdict = whole.verdict();
    assert_eq!(verdict, parse(turn, ending), "{turn}");
    assert_eq!(verdict.clone().ok(), oracle::parse(turn, ending), "{turn}");
    verdict
}

#[track_caller]
fn gives(row: &str, messages: &[Message]) {
    for ending in [Ending::Complete, Ending::Cut] {
        assert_eq!(at_every_cut(&expand(row), ending).as_deref(), Ok(messages));
    }
}

/// `^` marks the byte that the error names.
#[track_caller]
fn deviates(row: &str, kind: ErrorKind) {
    let marked = expand(row);
    let error = at_every_cut(&marked.replace('^', ""), Ending::Complete).unwrap_err();
    assert_eq!((error.kind(), Some(error.offset() as usize)), (kind, marked.find('^')), "{error}");
}

#[test]
fn when_it_applies() {
    for (row, applies) in [
        ("[start]", true),
        ("[channel]anything", true),
        ("So [start] and then [message]", true),
        ("\n[final]", true),
        ("", false),
        ("a < b <| c <|start", false),
        (" [start]", false),
        ("So [channel] is a token", false),
        ("[message] comes after [channel]", false),
        ("[end][call][return][constrain][message]", false),
    ] {
        assert_eq!(has_markup(&expand(row)), applies, "{row}");
        assert_eq!(oracle::has_markup(&expand(row)), applies, "{row}");
    }
}

#[test]
fn prose() {
    gives(" Well, \n[final]a", &[text(" Well, \n"), text("a")]);
    gives(" \r\n\u{a0}[final]a", &[text("a")]);
    gives("to[final]a", &[text("to"), text("a")]);
    gives("to=a b[final]c", &[text("to=a b"), text("c")]);
    gives("to=a<b[final]c", &[text("to=a<b"), text("c")]);
    gives("to=functions.f[channel]commentary[message]{}[call]", &[call("f", "{}")]);
    gives(" to=python\n[analysis]1[call][final]a", &[call("python", "\"1\""), text("a")]);
    gives("to=functions.f[start]assistant[message]{}[call]", &[call("f", "{}")]);
    gives("no markup <|", &[text("no markup <|")]);
    gives(" to=f", &[text(" to=f")]);
    gives("", &[]);
    for token in ["[constrain]", "[message]", "[end]", "[call]", "[return]"] {
        deviates(&format!("é^{token}[final]a"), ErrorKind::UnexpectedToken);
    }
}

#[test]
fn headers() {
    for header in [
        "[start]assistant",
        "[start]assistant  ",
        "[start]assistant[channel]final",
        "[channel]commentary",
        "[channel]final code",
        "[channel]final [constrain]json",
    ] {
        gives(&format!("{header}[message]a[end]"), &[text("a")]);
    }
    for header in [
        "[start]assistant to=functions.f",
        "[start]assistant to=functions.f[channel]commentary [constrain]json",
        "[start]assistant[channel]commentary to=functions.f",
        "[channel]analysis to=functions.f code",
        "[channel]commentary to=functions.f   json  ",
        "[channel]commentary to=functions.f[constrain]json",
        "[channel]commentary to=functions.f  [constrain]  json ",
    ] {
        gives(&format!("{header}[message]{{}}[call]"), &[call("f", "{}")]);
    }
    gives("[start]assistant to=functions.é.a=b>[message]{}[call]", &[call("é.a=b>", "{}")]);
    gives("[start]assistant to=functions[message]{}[call]", &[call("functions", "{}")]);
}

#[test]
fn bad_headers() {
    use ErrorKind::*;
    for (header, kind) in [
        ("[channel]^finale", UnknownChannel),
        ("[channel]^commentary??", UnknownChannel),
        ("[channel]^Final", UnknownChannel),
        ("[channel]^ final", UnknownChannel),
        ("[channel]commentary to=functions.f^[channel]commentary", RepeatedChannel),
        ("[start]assistant[channel]final json ^[channel]final", RepeatedChannel),
        ("[start]^user", UnknownRole),
        ("[start]^assistants[channel]final", UnknownRole),
        ("[start]^[channel]final", UnknownRole),
        ("[start]^functions.f to=assistant[channel]commentary", UnknownRole),
        ("[channel]commentary to=^", EmptyName),
        ("[channel]commentary to=^ json", EmptyName),
        ("[channel]commentary to=^functions.", EmptyName),
        (" to=^[channel]commentary", EmptyName),
        ("[channel]final to=^functions.f", RecipientOnFinal),
        ("[start]assistant to=^python[channel]final", RecipientOnFinal),
        ("to=^python[channel]final", RecipientOnFinal),
        ("[start]assistant to=a[channel]commentary to=^a", RepeatedRecipient),
        ("[channel]commentary to=a to=^b", RepeatedRecipient),
        ("to=a[channel]commentary to=^b", RepeatedRecipient),
        ("[channel]commentary to=a^<b", MalformedHeader),
        ("[channel]commentary to=a ^b=c", MalformedHeader),
        ("[channel]commentary  ^to=a", MalformedHeader),
        ("[channel]commentary json ^to=a", MalformedHeader),
        ("[channel]commentary json ^code", MalformedHeader),
        ("[channel]commentary^[constrain]", MalformedHeader),
        ("[channel]commentary^\n", MalformedHeader),
        ("[start]assistant to=a ^[constrain]json", MalformedHeader),
        ("[start]assistant ^[channel]final", MalformedHeader),
    ] {
        deviates(&format!("{header}[message]{{}}[call]"), kind);
    }
    deviates("^[start]", UnfinishedHeader);
    deviates("^[channel]final<|mess", UnfinishedHeader);
    deviates("^[start]assistant[start]assistant[final]a", UnfinishedHeader);
    deviates("[analysis]a[end]^[channel]final I cannot.[return]", UnfinishedHeader);
    deviates("[final]a[end]^[start]assistant", UnfinishedHeader);
}

#[test]
fn reasoning_and_text() {
    for end in ["[end]", "[call]", "[return]"] {
        gives(&format!("[analysis] a\n{end}"), &[reasoning(" a\n")]);
        gives(&format!("[final]a{end} \n[final]b{end}\n"), &[text("a"), text("b")]);
    }
    gives("[analysis]a[end][start]assistant[final]🦀 ", &[reasoning("a"), text("🦀 ")]);
    gives("[analysis][end][final] [end][final]", &[text(" ")]);
    gives("[final]<<|<|x|><|end|<|END|><[end]", &[text("<<|<|x|><|end|<|END|><")]);
    gives("[final]a<|retur", &[text("a<|retur")]);
    deviates("[analysis]^a", ErrorKind::Unterminated);
    deviates("[final]a[end][analysis]^", ErrorKind::Unterminated);
    for token in ["[start]", "[channel]", "[constrain]", "[message]"] {
        deviates(&format!("[final]a^{token}b[end]"), ErrorKind::UnexpectedToken);
        deviates(&format!("[analysis]a^{token}b[end]"), ErrorKind::UnexpectedToken);
        deviates(&format!("[final]{{\"a\":\"^{token}\"}}[end]"), ErrorKind::UnexpectedToken);
    }
}

#[test]
fn quoted_terminators() {
    gives("[final]a[end] \nb[call].[return]", &[text("a<|end|> \nb<|call|>.")]);
    gives("[analysis][end]<|sta[end][final]b", &[reasoning("<|end|><|sta"), text("b")]);
    deviates("[final]a[end]b^[return] c", ErrorKind::StrayText);
    deviates("[analysis]a^[end]<|sta", ErrorKind::StrayText);
    deviates("[final]a[end]b^[start]assistant[final]c", ErrorKind::UnexpectedToken);
    deviates("[final]a[end]^[message]b[end]", ErrorKind::UnexpectedToken);
    deviates("[final]a[end]^[return]", ErrorKind::RepeatedTerminator);
    deviates("[final]a[end] ^[end]b[end]", ErrorKind::RepeatedTerminator);
    deviates("[f]{}[call]^[call]", ErrorKind::RepeatedTerminator);
    deviates("[python]{}[call]^[call]", ErrorKind::RepeatedTerminator);
}

#[test]
fn function_calls() {
    gives("[f]{}[call]\n[f] {}\n[call][final]a", &[call("f", "{}"), call("f", " {}\n"), text("a")]);
    let tokens = expand(r#"{"[end]":["\"[call][start]assistant[final][constrain][call][call]"]}"#);
    gives(&format!("[f]{tokens}[call]"), &[call("f", &tokens)]);
    gives(&format!("[f]\n{tokens}[call]"), &[call("f", &format!("\n{tokens}"))]);
    gives(&format!("[python]{tokens}[call][final]a"), &[call("python", &tokens), text("a")]);

    deviates("[f]^[call]", ErrorKind::InvalidArguments);
    deviates("[f]{\"a\":{}^", ErrorKind::InvalidArguments);
    deviates("[f]{\"a\":\"[call]^", ErrorKind::InvalidArguments);
    deviates("[f]{\"a\":^[call]1}[call]", ErrorKind::InvalidArguments);
    deviates("[f]{\"a\":\"\\^[call]\"}[call]", ErrorKind::InvalidArguments);
    deviates("[f]{\"a\":^[message]}[call]", ErrorKind::UnexpectedToken);
    deviates("[f]{}^[final]a", ErrorKind::UnexpectedToken);
    deviates("[f]{}^[end]", ErrorKind::WrongTerminator);
    deviates("[f]{}^[return][final]a", ErrorKind::WrongTerminator);
    deviates("[f]{}^[call] Done.", ErrorKind::StrayText);
    deviates("[f]{}^[call]Done.[call]", ErrorKind::StrayText);
}

#[test]
fn json_is_strict() {
    for object in [
        r#"{ "a" : [ ] , "" : { } , "a" : [ true , false , null , [ 1 ] ] }"#,
        r#"{"a":[0,-0,10,0.5,-1.25e+10,1E-2,0e0,1e999]}"#,
        r#"{"a":"\"\\\/\b\f\n\r\t\u00e9\uD800é"}"#,
    ] {
        gives(&format!("[f]{object}[call]"), &[call("f", object)]);
    }
    let bodies = ["^[]", "^\"a\"", "^1", "{}^{}", "{}^,", "{}^}", "{^a:1}", "{^,}", "^\u{a0}{}"];
    let values = [
        "^",
        "0^1",
        "-^",
        "1.^",
        "^.5",
        "^+1",
        "1e^",
        "1e+^",
        "1 ^2",
        "tru^",
        "null^l",
        "^NaN",
        "^'a'",
        "1,^",
        "[1,^]",
        "[1^",
        "1^]",
        "{\"b\"^}",
        "\"^\n\"",
        r#""\^x""#,
        r#""\u00e^""#,
    ];
    let values = values.map(|value| format!("{{\"a\":{value}}}"));
    for body in values.iter().map(String::as_str).chain(bodies) {
        deviates(&format!("[f]{body}[call]"), ErrorKind::InvalidArguments);
    }
}

#[test]
fn built_in_calls() {
    let python = |arguments| call("python", arguments);
    gives("[start]assistant to=browser.search[message]{}[call]", &[call("browser.search", "{}")]);
    gives("[python]print(\"é\\\")\n\u{1b}[call]", &[python(r#""print(\"é\\\")\n\u001b""#)]);
    gives("[python][call]", &[python(r#""""#)]);
    gives("[python][1][call]", &[python(r#""[1]""#)]);
    gives("[python]a[call] b[call]", &[python(r#""a<|call|> b""#)]);
    deviates("[python]a^[end]", ErrorKind::WrongTerminator);
    deviates("[python]{\"[start]\":1}^[end]", ErrorKind::WrongTerminator);
    deviates("[python]a^[call] Done.", ErrorKind::StrayText);
    deviates("[python]{}^[call] Done.", ErrorKind::StrayText);
    deviates("[python]\"^[start]\"[call]", ErrorKind::UnexpectedToken);
}

#[test]
fn built_in_bodies_that_only_start_like_json() {
    let python = |arguments| call("python", arguments);
    gives("[python]{1, 2}[call]", &[python(r#""{1, 2}""#)]);
    gives("[python]{}.keys()[call]", &[python(r#""{}.keys()""#)]);
    gives("[python]{}[call]a[call]", &[python(r#""{}<|call|>a""#)]);
    gives("[python]{\"[end]\"}[call]", &[python(r#""{\"<|end|>\"}""#)]);
    gives("[python]{\"[call][final]a", &[python(r#""{\"""#), text("a")]);
    gives(
        "[python]{\"[call][python]{\"[end]\":1}[call]",
        &[python(r#""{\"""#), python(r#"{"<|end|>":1}"#)],
    );
    gives(
        "[python]{\"a\":\"[call][channel]final \"}[message]b",
        &[python(r#""{\"a\":\"""#), text("b")],
    );
    deviates("[python]{\"^[start]\"}[call]", ErrorKind::UnexpectedToken);
    deviates("[python]{\"^[message]\":1} + 1[call]", ErrorKind::UnexpectedToken);
}

#[test]
fn a_swallowed_call_token() {
    for (header, name) in [("[f]", "f"), ("[python]", "python")] {
        for body in ["{}", "{\"a\":\"<|call|>\"}\n"] {
            let turn = expand(header) + body;
            assert_eq!(at_every_cut(&turn, Ending::Complete), Ok(vec![call(name, body)]));
            let error = at_every_cut(&turn, Ending::Cut).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unterminated);
        }
    }
    deviates("[python]^print(1)", ErrorKind::Unterminated);
    deviates("[python]^{\"a\":1", ErrorKind::Unterminated);
    deviates("[f]{}^<|cal", ErrorKind::InvalidArguments);
}

#[test]
fn notes_say_what_and_where() {
    let note = |row: &str| parse(&expand(row), Ending::Complete).unwrap_err().to_string();
    assert_eq!(
        note("[channel]finale[message]a"),
        r#"at byte 11 of the text, the channel is "finale", not analysis, commentary or final"#
    );
    assert_eq!(
        note(&format!("[start]\u{1b}{}[message]", "é".repeat(1000))),
        format!(
            r#"at byte 9 of the text, the role is "\u{{1b}}{}"..., not assistant"#,
            "é".repeat(39)
        )
    );
}
