//! What opens a call, and what each family's calls look like.

use markup_lexer::{Ending, Options};

use crate::rows::{check, check_prose, check_with};

#[test]
fn common_tags_open_a_call_only_before_the_right_thing() {
    check_prose(&["<tool_call>f g", "<tool_call>-f<arg_key>", "[TOOL_CALLS][1]", "<function=f>x"]);
    for undecided in ["<tool_call>", "<tool_call> f </tool", "<tool_call><fun", "[TOOL_CALLS] ["] {
        check_prose(&[undecided]);
        let cut = format!("UnfinishedCall@{}", undecided.len());
        check_with(Ending::Length, &Options::new(), &[(undecided, &cut)]);
        check_with(Ending::Cut, &Options::new(), &[(undecided, &cut)]);
    }
    let rows = [("<tool_cal", "||<tool_cal"), ("<function=f>", "||<function=f>")];
    check_with(Ending::Cut, &Options::new(), &rows);
}

#[test]
fn envelopes() {
    let hermes =
        |json: &str, verdict| check(&[(&format!("<tool_call>{json}</tool_call>"), verdict)]);
    hermes(r#"{"id":"7","arguments":{ "a": 1.0 },"name":"f"}"#, r#"hermes|||7=f{ "a": 1.0 }"#);
    hermes(r#"{"name":"a.b-c:d","arguments":"{\"a\": 1}"}"#, r#"hermes|||a.b-c:d{"a": 1}"#);
    hermes(r#"{"name":"f"}"#, "hermes|||f{}");
    hermes("{}", "MalformedCall@11");
    hermes(r#"{"name":"f g"}"#, "MalformedCall@19");
    hermes(r#"{"name":"f","id":7}"#, "MalformedCall@28");
    hermes(r#"{"name":"f","arguments":"[]"}"#, "MalformedCall@35");
    hermes(r#"{"name":"f","arguments":null}"#, "MalformedCall@35");
    hermes(r#"{"name":"f","name":"g"}"#, "RepeatedKey@30");
    hermes(r#"{"name":"f"}<tool_call>{"name":"g"}"#, "MalformedCall@23");
    check(&[
        (r#"[TOOL_CALLS] [ {"name":"f"} , {"name":"g"} ]"#, "mistral|||f{}|g{}"),
        (r#"[TOOL_CALLS][{"name":"f"},]"#, "InvalidArguments@26"),
        (r#"[TOOL_CALLS][{"name":"f"}"#, "UnfinishedCall@25"),
    ]);
}

#[test]
fn nothing_but_calls_of_the_family_follows_a_call() {
    check(&[
        ("<tool_call>f</tool_call>`a`", "StrayText@24"),
        ("<tool_call>f</tool_call><tool_call>", "StrayText@24"),
        (r#"<tool_call>f</tool_call> <tool_call>{"name":"g"}"#, "MixedFamilies@25"),
        (
            r#"[TOOL_CALLS] f [CALL_ID] 1 [ARGS] {}[TOOL_CALLS][{"name":"g"}]"#,
            "mistral|||1=f{}|g{}",
        ),
        ("<minimax:tool_call></minimax:tool_call>", "MalformedCall@19"),
        ("[TOOL_CALLS]f[ARGS][]", "InvalidArguments@19"),
    ]);
}

#[test]
fn each_outer_tag_of_qwen_is_optional() {
    check(&[
        ("<function=f></function>", "qwen-xml|||f{}"),
        ("<tool_call><function=f></function><function=g></function>", "qwen-xml|||f{}|g{}"),
        ("<tool_call><function= f></function>", "MalformedCall@21"),
    ]);
}

#[test]
fn dsml_keeps_to_one_spelling() {
    let call = |outer: &str, inner: &str, close: &str| {
        format!(r#"<{outer}><{inner}invoke name="f"></{inner}invoke></{close}>"#)
    };
    for marker in ["｜DSML｜", "｜DSML｜ ", "｜｜DSML｜｜", "｜｜DSML｜｜ "] {
        for name in ["function_calls", "tool_calls", "calls"] {
            let outer = format!("{marker}{name}");
            check(&[(&call(&outer, marker, &outer), "deepseek-dsml|||f{}")]);
        }
    }
    check(&[
        (&call("｜DSML｜calls", "｜DSML｜ ", "｜DSML｜calls"), "MalformedCall@17"),
        (&call("｜DSML｜calls", "｜DSML｜", "｜DSML｜tool_calls"), "MalformedCall@63"),
    ]);
}

#[test]
fn a_deepseek_tool_may_be_named_function() {
    let text = "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>{}\
                <｜tool▁call▁end｜><｜tool▁calls▁end｜>";
    check(&[(text, "deepseek-v3|||function{}")]);
}

#[test]
fn kimi_k2_has_the_name_in_the_id() {
    let call = |id: &str| {
        format!(
            "<|tool_calls_section_begin|><|tool_call_begin|> {id} <|tool_call_argument_begin|>{{}}\
             <|tool_call_end|><|tool_calls_section_end|>"
        )
    };
    check(&[
        (&call("a:b:12"), "kimi-k2|||a:b:12=a:b{}"),
        (&call("functions.f"), "MalformedCall@48"),
        (&call("functions.:0"), "MalformedCall@48"),
    ]);
}

#[test]
fn kimi_k3_arguments() {
    let call = |inside: &str| {
        format!(
            "<|open|>tools<|sep|><|open|>call tool=\"f\" index=\"1\"<|sep|>{inside}\
             <|close|>call<|sep|><|close|>tools<|sep|>"
        )
    };
    let argument = |key: &str, value: &str| {
        call(&format!(
            "<|open|>argument key=\"{key}\" type=\"array\"<|sep|>{value}<|close|>argument<|sep|>"
        ))
    };
    let as_json = call("<|open|>json type=\"object\"<|sep|>{\"a\": 1}<|close|>json<|sep|>");
    check(&[
        (&argument("&quot;&amp;quot;", " [1, 2e0] "), r#"kimi-k3|||f{"\"&quot;":[1,2e0]}"#),
        (&argument("a", "one"), "InvalidArguments@102"),
        (&as_json, r#"kimi-k3|||f{"a": 1}"#),
    ]);
}

#[test]
fn longcat_is_hermes_or_glm_under_other_tags() {
    let json = r#"<longcat_tool_call>{"name":"f","arguments":{"k": 1}}"#;
    let tagged = "<longcat_tool_call>g\n<longcat_arg_key>k</longcat_arg_key>\n\
                  <longcat_arg_value><arg_key>1</arg_value></longcat_arg_value>\n</longcat_tool_call>";
    let both = format!("{json}</longcat_tool_call>{tagged}");
    check(&[
        (json, r#"longcat|||f{"k": 1}"#),
        (&both, r#"longcat|||f{"k": 1}|g{"k":"<arg_key>1</arg_value>"}"#),
        ("a</longcat_think><longcat_tool_call>f</longcat_tool_call>", "longcat|a||f{}"),
        (&format!("{json}</tool_call>"), "MalformedCall@52"),
        ("<longcat_tool_call>f g</longcat_tool_call>", "RemainsOfCall@22"),
        ("<tool_call>f</tool_call><longcat_tool_call>f</longcat_tool_call>", "MixedFamilies@24"),
    ]);
    check_prose(&["<longcat_tool_call> is a tag", "<longcat_tool_call>f"]);
    check_with(Ending::Length, &Options::new(), &[("<longcat_tool_call>f", "UnfinishedCall@20")]);
}

#[test]
fn invoke_opens_a_call_only_before_its_inside() {
    let call = "<invoke name=\"f\">\n<parameter name=\"k\">1</parameter>\n</invoke>";
    check(&[
        (&format!("So.\n{call}\n<invoke name=\"g\"></invoke>"), r#"invoke||So.|f{"k":1}|g{}"#),
        (&format!("<minimax:tool_call>{call}</minimax:tool_call>"), r#"minimax-m2|||f{"k":1}"#),
        (&format!("<function_calls>{call}</function_calls>"), "StrayText@77"),
        ("<invoke name=\"f\"><parameter=k>1</parameter></invoke>", "MalformedCall@17"),
        ("<invoke name=\"f\"><parameter", "UnfinishedCall@27"),
    ]);
    check_prose(&[
        "<invoke name=\"f\"> runs f",
        "<invoke name=\"f g\"></invoke>",
        "<invoke name=\"f\">",
    ]);
    check_prose(&["`<invoke name=\"f\"></invoke>`", "<invoke name=\"f\" id=\"1\"></invoke>"]);
}
