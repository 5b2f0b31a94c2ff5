//! The conversation, message by message.

use std::mem;

use json_shape::Value;

use super::content::{Part, Parts, block_text, is_type};
use super::output::{Json, Rope, join_lines};
use super::report::Reports;
use super::turn::Turn;
use crate::lookup::Lookup;

const LEFT_EMPTY: &str = "omitted: nothing is left of the message";

pub(super) fn convert<'a>(
    system: Option<Value<'a>>,
    messages: Value<'a>,
    reports: &mut Reports,
) -> Json<'a> {
    let mut output = Vec::from_iter(system_message(system, reports));
    let mut turn = Turn::default();
    let messages: Vec<_> = messages.items().collect();
    for run in messages.chunk_by(|&a, &b| is_assistant(a) && is_assistant(b)) {
        let message = run[0];
        match message.get_str("role").as_deref() {
            Some("assistant") => {
                mem::take(&mut turn).finish(&mut output, reports);
                output.extend(assistant(run, &mut turn, reports));
            }
            Some("user") => user(message, &mut turn, reports),
            Some("system") => match system_message(content(message, reports), reports) {
                Some(system) => turn.add_message(system),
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

fn system_message<'a>(content: Option<Value<'a>>, reports: &mut Reports) -> Option<Json<'a>> {
    let lines = texts(content, reports, |block, reports| {
        reports.add(block, "dropped: a system message holds only text");
    });
    (!lines.is_empty()).then(|| Json::message("system", Json::String(join_lines(lines))))
}

/// Merges consecutive assistant messages, and tells `turn` of their calls.
fn assistant<'a>(
    run: &[Value<'a>],
    turn: &mut Turn<'a>,
    reports: &mut Reports,
) -> Option<Json<'a>> {
    let (mut lines, mut calls) = (Vec::new(), Vec::new());
    for &message in run {
        lines.extend(texts(content(message, reports), reports, |block, reports| {
            match tool_call(block, turn, reports) {
                Some(call) => calls.push(call),
                None => reports.add(block, "dropped: OpenAI Chat has no counterpart"),
            }
        }));
    }
    if lines.is_empty() && calls.is_empty() {
        run.iter().for_each(|&message| reports.add(message, LEFT_EMPTY));
        return None;
    }
    let text =
        if lines.is_empty() { Json::Literal("null") } else { Json::String(join_lines(lines)) };
    let mut members = vec![("role", Json::word("assistant")), ("content", text)];
    if !calls.is_empty() {
        members.push(("tool_calls", Json::Array(calls)));
    }
    Some(Json::Object(members))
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
        ("id", Json::word(id.raw())),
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

/// The texts of a string or a list of blocks that are not empty. Other blocks go to `other`.
fn texts<'a>(
    content: Option<Value<'a>>,
    reports: &mut Reports,
    mut other: impl FnMut(Value<'a>, &mut Reports),
) -> Vec<Rope<'a>> {
    let mut texts = Vec::from_iter(content.and_then(Value::string));
    if texts.is_empty() {
        for block in reports.list(content) {
            match block_text(block, reports) {
                Some(text) => texts.push(text),
                None => other(block, reports),
            }
        }
    }
    texts.into_iter().filter(|text| !text.is_empty()).map(|text| vec![text.raw()]).collect()
}
