//! A slow, plain reading of the grammar over a whole text. It shares no code with the crate, tries
//! each terminator in turn, and leaves JSON to serde_json.

use harmony_lexer::{Ending, Message};
use serde_json::value::RawValue;

const OPENERS: [&str; 2] = ["<|start|>", "<|channel|>"];
const STRUCTURAL: [&str; 4] = ["<|start|>", "<|channel|>", "<|constrain|>", "<|message|>"];
pub const TERMINATORS: [&str; 3] = ["<|end|>", "<|call|>", "<|return|>"];

pub fn has_markup(text: &str) -> bool {
    find(text, &OPENERS).is_some_and(|at| at == 0 || text[at..].contains("<|message|>"))
}

pub fn parse(text: &str, ending: Ending) -> Option<Vec<Message>> {
    let (prose, mut rest) = text.split_at(find(text, &OPENERS).unwrap_or(text.len()));
    require(!has_token(prose))?;
    let mut messages = Vec::new();
    let mut leading = None;
    match prose.trim().strip_prefix("to=").filter(|name| split_name(name).1.is_empty()) {
        _ if rest.is_empty() => messages.push(Message::Text(prose.into())),
        Some(name) => leading = Some(name),
        None if prose.trim().is_empty() => {}
        None => messages.push(Message::Text(prose.into())),
    }

    while !rest.is_empty() {
        let (head, after) = rest.split_once("<|message|>")?;
        let (channel, recipient) = header(head, leading.take())?;
        let json = recipient.and_then(|_| ends(after).find(|end| is_object(end.body)));
        let end = json.or_else(|| ends(after).next().filter(is_plain))?;
        rest = end.rest;
        messages.push(match recipient {
            None if channel == "analysis" => {
                end.terminator?;
                Message::Reasoning(end.body.into())
            }
            None => Message::Text(end.body.into()),
            Some(recipient) => {
                let may_be_swallowed = json.is_some() && ending == Ending::Complete;
                require(end.terminator.map_or(may_be_swallowed, |token| token == "<|call|>"))?;
                let function = recipient.strip_prefix("functions.");
                let name = function.unwrap_or(recipient);
                require(!name.is_empty() && channel != "final")?;
                let arguments = match (json, function) {
                    (Some(_), _) => end.body.into(),
                    (None, None) => serde_json::to_string(end.body).unwrap(),
                    (None, Some(_)) => return None,
                };
                Message::Call { name: name.into(), arguments }
            }
        });
    }
    messages.retain(|m| !matches!(m, Message::Text(b) | Message::Reasoning(b) if b.is_empty()));
    Some(messages)
}

pub fn has_token(text: &str) -> bool {
    find(text, &STRUCTURAL).or(find(text, &TERMINATORS)).is_some()
}

/// The channel (empty if there is none) and the recipient.
fn header<'a>(mut head: &'a str, leading: Option<&'a str>) -> Option<(&'a str, Option<&'a str>)> {
    let mut recipients = Vec::from_iter(leading);
    if let Some(role) = field(&mut head, "<|start|>") {
        require(role == "assistant")?;
        recipients.extend(field(&mut head, " to="));
    }
    let channel = field(&mut head, "<|channel|>");
    if let Some(channel) = channel {
        require(["analysis", "commentary", "final"].contains(&channel))?;
        recipients.extend(field(&mut head, " to="));
        if !head.trim_matches(' ').is_empty() {
            let constrained = head.trim_start_matches(' ').strip_prefix("<|constrain|>");
            let word;
            (word, head) = split_name(constrained.or(head.strip_prefix(' '))?.trim_matches(' '));
            require(!word.is_empty() && !word.contains('='))?;
        }
    }
    require(head.trim_matches(' ').is_empty() && recipients.len() < 2)?;
    Some((channel.unwrap_or(""), recipients.pop()))
}

fn field<'a>(head: &mut &'a str, marker: &str) -> Option<&'a str> {
    let name;
    (name, *head) = split_name(head.strip_prefix(marker)?);
    Some(name)
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| c.is_whitespace() || c == '<').unwrap_or(text.len()))
}

#[derive(Clone, Copy)]
struct End<'a> {
    body: &'a str,
    terminator: Option<&'static str>,
    rest: &'a str,
}

/// Every place where a body could end: each real terminator, then the end of the text.
fn ends(text: &str) -> impl Iterator<Item = End<'_>> {
    let terminated = text.match_indices('<').filter_map(|(at, _)| {
        let terminator = starting(&text[at..], &TERMINATORS)?;
        let rest = text[at + terminator.len()..].trim_start();
        require(rest.is_empty() || starting(rest, &OPENERS).is_some())?;
        Some(End { body: &text[..at], terminator: Some(terminator), rest })
    });
    terminated.chain([End { body: text, terminator: None, rest: "" }])
}

/// Whether a body is sound when no token in it is data.
fn is_plain(end: &End<'_>) -> bool {
    let after_quoted = TERMINATORS.iter().flat_map(|token| {
        end.body.match_indices(token).map(|(at, _)| end.body[at + token.len()..].trim_start())
    });
    find(end.body, &STRUCTURAL).is_none()
        && after_quoted.into_iter().all(|after| {
            end.terminator.is_some() && !after.is_empty() && starting(after, &TERMINATORS).is_none()
        })
}

fn is_object(body: &str) -> bool {
    serde_json::from_str::<&RawValue>(body).is_ok_and(|value| value.get().starts_with('{'))
}

fn find(text: &str, tokens: &[&str]) -> Option<usize> {
    tokens.iter().filter_map(|token| text.find(token)).min()
}

fn starting(text: &str, tokens: &[&'static str]) -> Option<&'static str> {
    tokens.iter().copied().find(|token| text.starts_with(token))
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
