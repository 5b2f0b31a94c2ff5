//! How arguments that are not JSON become JSON.

use markup_lexer::{Ending, ErrorKind, Options, Tools, parse};

use crate::rows::verdict;

/// The value of the parameter `a` of `f`, or the kind of the deviation.
fn value(text: &str, schema: &str) -> String {
    let tools = format!(r#"[{{"name":"f","parameters":{{"properties":{{"a":{schema}}}}}}}]"#);
    let options = Options::new().with_tools(Tools::from_json(tools).unwrap());
    let verdict = verdict(text, Ending::Complete, &options);
    match verdict.split_once(r#"|||f{"a":"#) {
        Some((_, value)) => value.strip_suffix('}').unwrap().to_owned(),
        None => verdict.split('@').next().unwrap().to_owned(),
    }
}

fn glm(value: &str) -> String {
    format!("<tool_call>f<arg_key>a</arg_key><arg_value>{value}</arg_value></tool_call>")
}

fn qwen(value: &str) -> String {
    format!("<function=f><parameter=a>{value}</parameter></function>")
}

fn minimax(value: &str) -> String {
    format!(r#"<tool_call><invoke name="f"><a>{value}</a></invoke></tool_call>"#)
        .replace('<', "]<]minimax[>[<")
}

fn gemma(value: &str) -> String {
    format!("<|tool_call>call:f{{a:{value}}}<tool_call|>").replace('\'', "<|\"|>")
}

#[track_caller]
fn check(write: fn(&str) -> String, schema: &str, rows: &[(&str, &str)]) {
    for (written, expected) in rows {
        assert_eq!(value(&write(written), schema), *expected, "{written:?}");
    }
}

#[test]
fn guesses() {
    check(glm, "{}", &[("-1.50E+3", "-1.50E+3"), ("{ \"b\": [ ] }", r#"{"b":[]}"#)]);
    check(glm, "{}", &[("True", r#""True""#), ("\n1", r#""\n1""#), ("&lt;", r#""&lt;""#)]);
    check(qwen, "{}", &[("\nFalse\n", "false"), ("\n\n1\n\n", r#""\n1\n""#), ("\n", r#""""#)]);
}

#[test]
fn declared_types() {
    check(glm, r#"{"type":"STRING"}"#, &[("null", r#""null""#), (" 1", r#"" 1""#)]);
    check(glm, r#"{"type":"integer"}"#, &[(" 1\n", "1"), ("[]", "[]"), ("", "InvalidArguments")]);
    let nullable = r#"{"oneOf":[{"type":"null"},{"anyOf":[{"type":"string"}]}]}"#;
    check(qwen, nullable, &[("None", "null"), ("null ", r#""null ""#), ("1", r#""1""#)]);
    let referred = r##"{"anyOf":[{"$ref":"#/$defs/colour"},{"type":"null"}]}"##;
    check(glm, referred, &[("red", r#""red""#), ("null", "null")]);
}

#[test]
fn keys_and_lost_tags() {
    check(glm, "{}", &[("1<arg_key>b</arg_key><arg_value>2", "UnclosedValue")]);
    check(qwen, "{}", &[("1</parameter><parameter=a>2", "RepeatedKey")]);
    for key in ["", "b\"", "b\nc", "<b"] {
        check(qwen, "{}", &[(&format!("1</parameter><parameter={key}>2"), "MalformedCall")]);
    }
}

#[test]
fn elements() {
    let rows = [
        ("\n<item>1</item>\n<item></item>\n", r#"[1,""]"#),
        ("<item>1</item><a><a> x</a></a>", r#"{"item":1,"a":{"a":" x"}}"#),
        ("<b>1</b><b>2</b>", "RepeatedKey"),
        ("1<b>2</b>", "UnclosedValue"),
        ("<b>1</c>", "UnclosedValue"),
        ("<b>1</b>x", "MalformedCall"),
    ];
    check(minimax, "{}", &rows);
    let schema = r#"{"items":{"properties":{"b":{"type":"string"},"c":{"type":"object"}}}}"#;
    check(minimax, schema, &[("<item><b>1</b><c></c></item>", r#"[{"b":"1","c":{}}]"#)]);
    check(minimax, r#"{"type":["array","string"]}"#, &[("", r#""""#)]);
}

#[test]
fn unescaped_strings() {
    let rows = [
        ("{ b c : [ 1.0 , None ] , 'd:e' : '\\n\"' }", r#"{"b c":[1.0,null],"d:e":"\\n\""}"#),
        ("[1,]", "MalformedCall"),
        ("{ :1}", "MalformedCall"),
        ("\"b\"", "MalformedCall"),
        ("True", "InvalidArguments"),
        ("1,a:2", "RepeatedKey"),
        ("'b", "UnfinishedCall"),
    ];
    check(gemma, r#"{"type":"string"}"#, &rows);
}

#[test]
fn arguments_nest_128_deep() {
    let arrays = |depth: usize| "[".repeat(depth - 1) + &"]".repeat(depth - 1);
    let writers: [&dyn Fn(usize) -> String; 5] = [
        &|depth| glm(&arrays(depth)),
        &|depth| gemma(&arrays(depth)),
        &|depth| minimax(&("<b>".repeat(depth - 1) + &"</b>".repeat(depth - 1))),
        &|depth| format!(r#"[TOOL_CALLS]f[ARGS]{{"a":{}}}"#, arrays(depth)),
        &|depth| format!(r#"<tool_call>{{"name":"f","arguments":{{"a":{}}}}}"#, arrays(depth)),
    ];
    for write in writers {
        let kind =
            |depth| parse(&write(depth), Ending::Complete, Options::new()).err().map(|e| e.kind());
        assert_eq!(
            [128, 129, 100_000].map(kind),
            [None, Some(ErrorKind::TooDeep), Some(ErrorKind::TooDeep)]
        );
    }
}

#[test]
fn tools_come_in_several_forms() {
    let schema = r#"{"properties":{"a":{"type":"string"}}}"#;
    for tool in [
        format!(r#"{{"type":"function","function":{{"name":"f","parameters":{schema}}}}}"#),
        format!(
            r#"{{"type":"web_search"}},{{"type":"function","name":"f","parameters":{schema}}}"#
        ),
        format!(r#"{{"name":"f","input_schema":{schema}}}"#),
    ] {
        for json in [format!("\u{feff}[{tool}]"), format!(r#"{{"model":"m","tools":[{tool}]}}"#)] {
            let options = Options::new().with_tools(Tools::from_json(&json).unwrap());
            assert_eq!(verdict(&glm("1"), Ending::Complete, &options), r#"glm|||f{"a":"1"}"#);
            let other = "a <tool_call>g</tool_call>";
            assert_eq!(verdict(other, Ending::Complete, &options), "UndeclaredTool@13");
        }
    }
}

#[test]
fn tools_that_cannot_be_read_say_why() {
    let error = |json| Tools::from_json(json).unwrap_err().to_string();
    assert_eq!(error("[1,]"), "the tools cannot be read: invalid JSON at byte 3");
    assert_eq!(error("{}"), r#"expected a list of tools, or a request whose "tools" is one"#);
    assert_eq!(error(r#"[{"name":"f"},{"type":"function"}]"#), "tools[1] has no name");
}
