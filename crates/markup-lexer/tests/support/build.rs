//! Builds well-formed turns from a fuzzer's bytes, and damages them.

use arbitrary::{Result, Unstructured};
use markup_lexer::Family::{self, *};
use serde_json::{Map, Value, json};

use super::support::Parts;
use super::write;

pub const REASONING: &[[&str; 2]] = &[
    ["<think>", "</think>"],
    ["<mm:think>", "</mm:think>"],
    ["<longcat_think>", "</longcat_think>"],
    ["[THINK]", "[/THINK]"],
    ["<|channel>thought", "<channel|>"],
    ["<|open|>think<|sep|>", "<|close|>think<|sep|>"],
];
pub const BEFORE_PROSE: &str = "<|open|>response<|sep|>";

const FAMILIES: &[Family] = &[
    Hermes,
    QwenXml,
    Glm,
    DeepSeekDsml,
    DeepSeekV3,
    KimiK2,
    KimiK3,
    MiniMaxM2,
    MiniMaxM3,
    Mistral,
    Gemma4,
    Lfm2,
    LongCat,
    Invoke,
];
/// Joined with spaces, these never make a tag outside code.
const PROSE: &[&str] = &[
    "a",
    "é🦀",
    "\n",
    "<",
    "[TOOL",
    "<tool_call>!",
    "<function=f>!",
    "<invoke name=\"f\">!",
    "`</think>`",
    "``<tool_call>f</tool_call>`</think>``",
    "\n```\n[TOOL_CALLS]f[ARGS]{}</think>\n```\n",
    "\n~~~~\n~~~\n<|sep|>\n~~~~\n",
];
/// These are data in every family.
const DATA: &[&str] = &[
    "a",
    "7",
    "null",
    "é🦀",
    "\n",
    "`",
    "\"",
    "\\",
    "'",
    "\u{1}",
    "&amp;",
    "}",
    "</think>",
    "<tool_call>",
];
const GAPS: &[&str] = &["", "", "\n", " \t\r\n"];
const DAMAGE: &[&str] = &[
    "`",
    "\n```",
    " ",
    "\"",
    "x",
    "{",
    "<",
    "<think>",
    "</think>",
    "<tool_call>",
    "</tool_call>",
    "[TOOL_CALLS]",
    "<parameter=",
    "(",
    "'''",
    "\\u",
    "<|\"|>",
    BEFORE_PROSE,
    "<|close|>response<|sep|>",
];

/// A turn's text, the parts it was built from, and a list of tools that declares its calls.
pub fn turn(u: &mut Unstructured<'_>) -> Result<(String, Parts, Value)> {
    let (mut text, mut parts) = (String::new(), Parts::default());
    let gap = *u.choose(GAPS)?;
    if u.arbitrary()? {
        let [opening, closing] = u.choose(REASONING)?;
        parts.reasoning = sentence(u)?;
        parts.family = Some(Think);
        text = format!("{}{gap}{}{gap}{closing}\n", u.choose(&[opening, ""])?, parts.reasoning);
    }
    parts.text = sentence(u)?;

    let (family, mut calls, mut tools) = (*u.choose(FAMILIES)?, Vec::new(), Vec::new());
    for index in 0..u.int_in_range(0..=3)? {
        let name = format!("{}{index}", u.choose(&["f", "_a.b-c:", "9"])?);
        let mut arguments = object(u, 2)?;
        // A keyword is one word.
        arguments.retain(|key, _| family != Lfm2 || !key.contains([' ', '&']));
        tools.push(json!({"name": name, "parameters": schema(&arguments.clone().into())}));
        calls.push((name, arguments));
    }
    if calls.is_empty() {
        text += &parts.text;
    } else {
        let style = write::Style { family, gap, is_other_spelling: u.arbitrary()? };
        text += &style.prose_and_calls(&parts.text, &calls);
        parts.family = Some(family);
        let call = |(name, arguments): (String, _)| {
            (style.id(&name), name, Value::Object(arguments).to_string())
        };
        parts.calls = calls.into_iter().map(call).collect();
    }
    Ok((text, parts, tools.into()))
}

/// Cuts `text` short, takes a piece out of it, or puts markup into it.
pub fn damage(u: &mut Unstructured<'_>, text: &mut String) -> Result<()> {
    let start = text.floor_char_boundary(u.int_in_range(0..=text.len())?);
    let end = text.floor_char_boundary(start + *u.choose(&[0, 1, 12, text.len()])?);
    text.replace_range(start..end, if u.arbitrary()? { u.choose(DAMAGE)? } else { "" });
    Ok(())
}

fn sentence(u: &mut Unstructured<'_>) -> Result<String> {
    Ok(if u.ratio(1, 4)? { String::new() } else { format!("So {} on.", words(u, PROSE)?) })
}

fn words(u: &mut Unstructured<'_>, list: &[&str]) -> Result<String> {
    let words = (0..u.int_in_range(0..=4)?).map(|_| u.choose(list).copied());
    Ok(words.collect::<Result<Vec<_>>>()?.join(" "))
}

fn object(u: &mut Unstructured<'_>, depth: u8) -> Result<Map<String, Value>> {
    let member = |_| Ok((u.choose(&["k", "item", "é y", "a&b"])?.to_string(), value(u, depth)?));
    (0..3)
        .map(member)
        .collect::<Result<Map<_, _>>>()
        .and_then(|members| Ok(members.into_iter().take(u.int_in_range(0..=3)?).collect()))
}

fn value(u: &mut Unstructured<'_>, depth: u8) -> Result<Value> {
    Ok(match u.int_in_range(0..=if depth == 0 { 2 } else { 4 })? {
        0 | 1 => words(u, DATA)?.into(),
        2 => u.choose(&[json!(null), json!(true), json!(0), json!(-2.5)])?.clone(),
        // The items are alike, so that one schema fits them all.
        3 => vec![value(u, depth - 1)?; u.int_in_range(0..=2)?].into(),
        _ => object(u, depth - 1)?.into(),
    })
}

fn schema(value: &Value) -> Value {
    match value {
        Value::Null => json!({"type": ["string", "null"]}),
        Value::String(_) => json!({"type": "string"}),
        Value::Array(items) => json!({"type": "array", "items": items.first().map(schema)}),
        Value::Object(members) => {
            let properties: Map<_, _> =
                members.iter().map(|(key, value)| (key.clone(), schema(value))).collect();
            json!({"type": "object", "properties": properties})
        }
        Value::Bool(_) | Value::Number(_) => json!({}),
    }
}
