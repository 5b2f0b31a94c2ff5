//! Reasoning, prose and code.

use markup_lexer::{Ending, Options};

use crate::rows::{check, check_prose, check_with};

#[test]
fn whitespace() {
    check_prose(&["", " \n", "\n a \n", "\u{a0}<think>a"]);
    check(&[
        (" \n<think>\t a b\r\n</think>\r\n\n c \n", "think|a b| c \n"),
        ("<think>\u{a0}</think> \n ", "think|\u{a0}|"),
        ("\n a \n<tool_call>f</tool_call>\n", "glm||\n a|f{}"),
    ]);
}

#[test]
fn reasoning_runs_to_the_closing_tag_of_its_pair() {
    check(&[
        ("[THINK]a</think>b[/THINK]c", "think|a</think>b|c"),
        ("<think>a </think>b</think><think>", "think|a|b</think><think>"),
        ("<think><tool_call>{</tool_call></think>", "think|<tool_call>{</tool_call>|"),
        ("<|open|>think<|sep|>a<|close|>think<|sep|>b", "think|a|b"),
        (" <think>a", "UnclosedReasoning@1"),
    ]);
    check_with(Ending::Cut, &Options::new(), &[("<think>a", "UnclosedReasoning@0")]);
    check_with(Ending::Length, &Options::new(), &[("<think>a </thi", "think|a </thi|")]);
}

#[test]
fn a_lone_closing_tag() {
    check(&[
        (" a\n</think>\nb", "think|a|b"),
        ("</mm:think>b", "think||b"),
        ("`<think>`a<channel|>b", "think|`<think>`a|b"),
        ("\"</think>'", "think|\"|'"),
        ("'</think>", "think|'|"),
        ("a</tool_call></think>b", "think|a</tool_call>|b"),
    ]);
    check_prose(&["a\t</think>", "\"</think>\"", "'</think>'", "a[THINK]</think>"]);
    check_prose(&["only the first </think> counts\n</think>"]);
}

#[test]
fn calls_before_a_lone_closing_tag_are_drafts() {
    check(&[
        ("[TOOL_CALLS]f[ARGS]{\"`\":1}</think>b", "think|[TOOL_CALLS]f[ARGS]{\"`\":1}|b"),
        ("[TOOL_CALLS]f[ARGS]{} </think>", "StrayText@22"),
        ("[TOOL_CALLS]f[ARGS]{]\n</think>", "InvalidArguments@20"),
        ("[TOOL_CALLS]f[ARGS]{}<think></think>", "StrayText@21"),
        ("<function=f></function>\n</think>", "think|<function=f></function>|"),
    ]);
    let no_tools = Options::new().with_tools(markup_lexer::Tools::from_json("[]").unwrap());
    let draft = ("a<tool_call>f</tool_call></think>", "think|a<tool_call>f</tool_call>|");
    check_with(Ending::Complete, &no_tools, &[draft]);
}

#[test]
fn beside_a_reasoning_field() {
    let rows = [
        ("<think> a b\n</think>c", "think||c"),
        ("<think>a</think>c", "think|a|c"),
        ("<think>a b c</think>", "think|a b c|"),
        ("\na b\n</think>c", "think||c"),
        ("\n</think>c", "think||c"),
        ("a</think>c", "||a</think>c"),
        ("a b", "||a b"),
    ];
    let options = Options::new().with_reasoning_field("\na b ");
    check_with(Ending::Complete, &options, &rows);
    check_with(Ending::Complete, &options.with_open_reasoning(true), &rows);

    let options = Options::new().with_reasoning_field("a <tool_call>f</tool_call>");
    check_with(Ending::Complete, &options, &[("a <tool_call>f</tool_call></think>b", "think||b")]);
}

#[test]
fn reasoning_that_the_prompt_opened() {
    let options = Options::new().with_open_reasoning(true);
    let rows = [
        ("a <tool_call>{ [/THINK]b", "think|a <tool_call>{|b"),
        ("\n<think>a[/THINK]</think>b", "think|a[/THINK]|b"),
        ("a<think></think>", "think|a<think>|"),
        ("a", "UnclosedReasoning@0"),
        ("\n", "||\n"),
    ];
    check_with(Ending::Complete, &options, &rows);
    check_with(Ending::Length, &options, &[("a ", "think|a|")]);
}

#[test]
fn beside_a_structured_call() {
    let rows = [
        ("<think>a</think>\nb <tool_call>{ ", "think|a|b <tool_call>{ |note"),
        ("<tool_call>f</tool_call>a</think>b", "think|<tool_call>f</tool_call>a|b"),
        ("<tool_call>{</think>", "||<tool_call>{</think>|note"),
        ("a</tool_call>", "||a</tool_call>"),
        ("<|open|>response<|sep|>a", "||<|open|>response<|sep|>a"),
    ];
    check_with(Ending::Complete, &Options::new().with_calls(false), &rows);
}

#[test]
fn code_is_text() {
    check_prose(&[
        " \t~~~\n</think>",
        "````\n```\n</think>",
        "```\n~~~\n</think>",
        "```\n```a\n</think>",
        "```\na```\n</think>",
        "``` ```</think>",
        "a ```</think>",
        "`` ` </think>",
        "` `` x</think>",
    ]);
    check(&[
        ("~~~\n ~~~~</think>", "think|~~~\n ~~~~|"),
        ("a ```\n</think>", "think|a ```|"),
        ("~~\na ~~~</think>", "think|~~\na ~~~|"),
        ("```\r\n```\r\n</think>", "think|```\r\n```|"),
        ("<think>~~~\n</think>", "UnclosedReasoning@0"),
        ("a</think>~~~\n</tool_call>", "think|a|~~~\n</tool_call>"),
    ]);
}

#[test]
fn remains_of_a_call() {
    let remains = "</tool_call> </minimax:tool_call> ]<]minimax[>[ ｜DSML｜ <｜tool▁ <|tool_call \
                   <tool_call|> <|sep|>";
    for tag in remains.split(' ') {
        check(&[(&format!("é {tag}."), "RemainsOfCall@3")]);
        check_prose(&[&format!("`{tag}`")]);
    }
}

#[test]
fn the_tags_around_kimi_k3_prose() {
    check(&[
        ("\n<|open|>response<|sep|>\na ", "kimi-k3||\na "),
        ("a <|close|>response<|sep|>\n", "kimi-k3||a "),
        ("a<|close|>message<|sep|>", "kimi-k3||a"),
        ("a<|close|>response<|sep|>b", "StrayText@25"),
        ("a<|open|>response<|sep|>", "RemainsOfCall@17"),
        ("<|open|>response<|sep|><tool_call>f</tool_call>", "MixedFamilies@23"),
    ]);
}
