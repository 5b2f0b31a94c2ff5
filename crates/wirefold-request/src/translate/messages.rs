//! The conversation, message by message.

use std::mem;

use json_shape::Value;

use super::call_id;
use super::content::{Part, Parts, block_text, is_type};
use super::output::{Json, Rope, join_lines, rope};
use super::report::Reports;
use super::turn::Turn;
use crate::Target;
use crate::lookup::Lookup;
use crate::text::Text;

const LEFT_EMPTY: &str = "omitted: nothing is left of the message";

/// It changes with every request, and so would defeat a server's prefix cache.
const BILLING_HEADER: &str = "x-anthropic-billing-header:";

pub(super) fn convert<'a>(request: Value<'a>, target: Target, reports: &mut Reports) -> Json<'a> {
    let system = system_text(request.given("system"), reports);
    let mut output = Vec::from_iter(system.map(|text| Json::message("system", text)));
    let mut turn = Turn::default();
    let messages: Vec<_> = request.get("messages").items().collect();
    for run in messages.chunk_by(|&a, &b| is_assistant(a) && is_assistant(b)) {
        let message = run[0];
        match message.get_str("role").as_deref() {
            Some("assistant") => {
                mem::take(&mut turn).finish(&mut output, reports);
                output.extend(assistant(run, target, &mut turn, reports));
            }
            Some("user") => user(message, &mut turn, reports),
            Some("system") => match system_text(content(message, reports), reports) {
                Some(text) if target == Target::Compatible => {
                    let reason = "made a user message: many servers take no second system message";
                    reports.add(message, reason);
                    turn.add_message(Json::message("user", text));
                }
                Some(text) => turn.add_message(Json::message("system", text)),
                None => reports.add(message, LEFT_EMPTY),
            },
            _ => reports.add(message, "dropped: its role is not user, assistant or system"),
        }
    }
    turn.finish(&mut output, reports);
    Json::Array(output)
}

fn is_assistant(message: Value<'_>) -> bool {
    message.get_str("role").as_deref() == Some("assistant")
}

fn content<'a>(message: Value<'a>, reports: &mut Reports) -> Option<Value<'a>> {
    reports.other_keys(message, &["role", "content"]);
    message.given("content")
}

fn system_text<'a>(content: Option<Value<'a>>, reports: &mut Reports) -> Option<Json<'a>> {
    let lines = texts(content, reports, |block, reports| {
        let head = block.get_text("text").unwrap_or_default().head(BILLING_HEADER.len());
        if head.starts_with(BILLING_HEADER) {
            reports.add(block, "dropped: a billing header would defeat prefix caching");
            return None;
        }
        let text = block_text(block, reports);
        if text.is_none() {
            reports.add(block, "dropped: a system message holds only text");
        }
        text
    });
    (!lines.is_empty()).then(|| Json::String(join_lines(lines)))
}

/// Merges consecutive assistant messages, and tells `turn` of their calls.
fn assistant<'a>(
    run: &[Value<'a>],
    target: Target,
    turn: &mut Turn<'a>,
    reports: &mut Reports,
) -> Option<Json<'a>> {
    let (mut lines, mut thoughts, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    for &message in run {
        lines.extend(texts(content(message, reports), reports, |block, reports| {
            if let Some(text) = block_text(block, reports) {
                return Some(text);
            } else if let Some(call) = tool_call(block, turn, reports) {
                calls.push(call);
            } else if let Some(thought) = thinking(block, target, reports) {
                thoughts.push(thought);
            } else {
                reports.add(block, "dropped: only an assistant's text and tool calls are kept");
            }
            None
        }));
    }
    // Some servers demand the key beside calls, so a thought whose text was withheld still gives it.
    let has_thought = !thoughts.is_empty();
    let thoughts = non_empty(thoughts);
    if lines.is_empty() && calls.is_empty() && thoughts.is_empty() {
        run.iter().for_each(|&message| reports.add(message, LEFT_EMPTY));
        return None;
    }
    let only_calls = lines.is_empty() && !calls.is_empty();
    let text = if only_calls { Json::Literal("null") } else { Json::String(join_lines(lines)) };
    let mut members = vec![("role", Json::word("assistant")), ("content", text)];
    if has_thought {
        members.push(("reasoning_content", Json::String(join_lines(thoughts))));
    }
    if !calls.is_empty() {
        members.push(("tool_calls", Json::Array(calls)));
    }
    Some(Json::Object(members))
}

/// The text of a thinking block, if the target takes it. Only Anthropic can use its signature.
fn thinking<'a>(block: Value<'a>, target: Target, reports: &mut Reports) -> Option<Text<'a>> {
    let is_taken = target == Target::Compatible && is_type(block, "thinking");
    let text = block.get_text("thinking").filter(|_| is_taken)?;
    reports.other_keys(block, &["type", "thinking", "signature"]);
    Some(text)
}

fn tool_call<'a>(block: Value<'a>, turn: &mut Turn<'a>, reports: &mut Reports) -> Option<Json<'a>> {
    let id = block.get_text("id").filter(|_| is_type(block, "tool_use"))?;
    let name = block.get_text("name")?;
    reports.other_keys(block, &["type", "id", "name", "input"]);
    let arguments = block.given("input").map_or_else(
        || {
            reports.add(block, "invented empty arguments: the call has no input");
            Json::word("{}")
        },
        Json::Quoted,
    );
    turn.add_call(id, block);
    let function = vec![("name", Json::word(name.raw())), ("arguments", arguments)];
    Some(Json::Object(vec![
        ("id", Json::word(call_id::original(id))),
        ("type", Json::word("function")),
        ("function", Json::Object(function)),
    ]))
}

fn user<'a>(message: Value<'a>, turn: &mut Turn<'a>, reports: &mut Reports) {
    let content = content(message, reports);
    if let Some(text) = content.and_then(Value::string).filter(|text| !text.is_empty()) {
        return turn.add_message(Json::message("user", Json::word(text.raw())));
    }
    let (mut parts, mut has_results) = (Vec::new(), false);
    for block in content.into_iter().flat_map(Value::items) {
        if is_type(block, "tool_result") {
            has_results = true;
            turn.add_result(block, reports);
        } else {
            parts.extend(Parts::of_block(block, reports).into_iter().map(Part::into_json));
        }
    }
    if !parts.is_empty() {
        turn.add_message(Json::message("user", Json::Array(parts)));
    } else if !has_results {
        reports.add(message, LEFT_EMPTY);
    }
}

/// The texts that are not empty: a string, or what `read` gives for each of a list of blocks.
fn texts<'a>(
    content: Option<Value<'a>>,
    reports: &mut Reports,
    mut read: impl FnMut(Value<'a>, &mut Reports) -> Option<Text<'a>>,
) -> Vec<Rope<'a>> {
    non_empty(match content.and_then(Value::string) {
        Some(text) => vec![text],
        None => reports.list(content).filter_map(|block| read(block, reports)).collect(),
    })
}

fn non_empty(texts: Vec<Text<'_>>) -> Vec<Rope<'_>> {
    texts.into_iter().filter(|text| !text.is_empty()).map(|text| rope([text.raw()])).collect()
}
