//! Builds well-formed turns from a fuzzer's bytes, and damages them.

use arbitrary::{Result, Unstructured};
use harmony_lexer::{Ending, Message};
use serde_json::{Map, Value};

use super::oracle::{TERMINATORS, has_token};
use super::support::{call, reasoning, text};

const TOKENS: &[&str] = &[
    "<|start|>",
    "<|channel|>",
    "<|constrain|>",
    "<|message|>",
    "<|end|>",
    "<|call|>",
    "<|return|>",
    "<|call|><|channel|>final<|message|>",
    "<|call|><|channel|>analysis to=python<|message|>{",
];
const WORDS: &[&str] = &[
    "a",
    " ",
    "\n",
    "\u{a0}",
    "é",
    "🦀",
    "<",
    "<|",
    "<|en",
    "<|call|",
    "<|x|>",
    "{",
    "}",
    "[",
    "]",
    "\"",
    "\\",
    ":",
    ",",
    "0",
    "-1.5e3",
    "null",
    "\u{1}",
    " to=",
    "=",
    "functions.",
];
const BLANKS: &[&str] = &["", "", " ", "\r\n", "\t\u{2028} "];
const SPACES: &[&str] = &["", " ", "  "];

/// A turn's text and the messages it was built from.
pub fn turn(u: &mut Unstructured<'_>, ending: Ending) -> Result<(String, Vec<Message>)> {
    let mut written = u.choose(BLANKS)?.to_string();
    let mut messages = Vec::new();
    if u.ratio(1, 4)? {
        written += &format!("So{}", words(u, &[WORDS])?);
        messages.push(text(&written));
    }

    let count = u.int_in_range(1..=4)?;
    for index in 1..=count {
        let mut terminator = *u.choose(&TERMINATORS)?;
        let (channel, recipient, body, message, needs_terminator);
        match u.int_in_range(0..=3)? {
            0 => {
                (channel, recipient, body) = ("analysis", None, plain_body(u)?);
                (message, needs_terminator) = (reasoning(&body), true);
            }
            1 => {
                channel = u.choose(&["final", "commentary", ""])?;
                (recipient, body) = (None, plain_body(u)?);
                (message, needs_terminator) = (text(&body), has_token(&body));
            }
            kind => {
                channel = u.choose(&["analysis", "commentary", ""])?;
                terminator = "<|call|>";
                let name = *u.choose(&["load", "browser.search", "é=1", "functions"])?;
                recipient = Some(if kind == 2 { format!("functions.{name}") } else { name.into() });
                if kind == 2 || u.arbitrary()? {
                    let object = object(u, 3)?;
                    body =
                        if u.arbitrary()? { format!(" {object:#}\n") } else { object.to_string() };
                    (message, needs_terminator) = (call(name, &body), ending == Ending::Cut);
                } else {
                    // Each start rules out JSON, whatever comes after.
                    body = format!("{}{}", u.choose(&["x", "{1", "{\"\n", "[]"])?, plain_body(u)?);
                    let arguments = Value::from(body.as_str()).to_string();
                    (message, needs_terminator) = (call(name, &arguments), true);
                }
            }
        }

        let is_first = written.trim().is_empty();
        written += &header(u, channel, recipient, is_first)?;
        written += &body;
        if index < count || needs_terminator || u.arbitrary()? {
            written += terminator;
            written += u.choose(BLANKS)?;
        }
        messages.extend((!body.is_empty()).then_some(message));
    }
    Ok((written, messages))
}

/// Replaces a short run of `text` with a token, a word or nothing, or cuts the text off there.
pub fn damage(u: &mut Unstructured<'_>, text: &mut String) -> Result<()> {
    let start = text.floor_char_boundary(u.int_in_range(0..=text.len())?);
    let len = *u.choose(&[0, 0, 1, 2, 7, 8, 11, text.len()])?;
    let choices = *u.choose(&[TOKENS, WORDS, BLANKS])?;
    text.replace_range(start..text.floor_char_boundary(start + len), u.choose(choices)?);
    Ok(())
}

fn header(
    u: &mut Unstructured<'_>,
    channel: &str,
    recipient: Option<String>,
    is_first: bool,
) -> Result<String> {
    let mut recipient = recipient.map(|name| format!(" to={name}"));
    let mut header = String::new();
    if is_first && u.arbitrary()? {
        header.extend(recipient.take());
    }
    if channel.is_empty() || u.arbitrary()? {
        header += "<|start|>assistant";
        if channel.is_empty() || u.arbitrary()? {
            header.extend(recipient.take());
        }
    }
    if !channel.is_empty() {
        header += &format!("<|channel|>{channel}{}", recipient.unwrap_or_default());
        header += &match u.int_in_range(0..=2)? {
            0 => String::new(),
            1 => format!(" {}code", u.choose(SPACES)?),
            _ => format!("{}<|constrain|>{}json", u.choose(SPACES)?, u.choose(SPACES)?),
        };
    }
    Ok(header + u.choose(SPACES)? + "<|message|>")
}

/// Words, and terminators that are quoted because more text follows them.
fn plain_body(u: &mut Unstructured<'_>) -> Result<String> {
    let mut body = words(u, &[WORDS])?;
    for _ in 0..u.int_in_range(0..=5_u8)?.saturating_sub(3) {
        body +=
            &format!("{}{}.{}", u.choose(&TERMINATORS)?, u.choose(BLANKS)?, words(u, &[WORDS])?);
    }
    Ok(body)
}

fn words(u: &mut Unstructured<'_>, lists: &[&[&'static str]]) -> Result<String> {
    let word = |u: &mut Unstructured<'_>| {
        let list = *u.choose(lists)?;
        u.choose(list).copied()
    };
    (0..u.int_in_range(0..=5)?).map(|_| word(u)).collect()
}

fn object(u: &mut Unstructured<'_>, depth: u8) -> Result<Value> {
    let entries = (0..u.int_in_range(0..=2)?).map(|_| Ok((string(u)?, value(u, depth)?)));
    entries.collect::<Result<Map<_, _>>>().map(Value::Object)
}

fn value(u: &mut Unstructured<'_>, depth: u8) -> Result<Value> {
    Ok(match u.int_in_range(0..=if depth == 0 { 3 } else { 5 })? {
        0 => string(u)?.into(),
        1 => u.arbitrary::<Option<bool>>()?.into(),
        2 => u.arbitrary::<i8>()?.into(),
        3 => u.arbitrary::<f32>()?.into(),
        4 => object(u, depth - 1)?,
        _ => (0..u.int_in_range(0..=2)?).map(|_| value(u, depth - 1)).collect::<Result<_>>()?,
    })
}

fn string(u: &mut Unstructured<'_>) -> Result<String> {
    words(u, &[WORDS, TOKENS])
}
