use json_shape::Value;
use stream_collapse::{Kind, Stop};

use crate::apply::{Accounting, Counter, Key, Op, UsageNames, Word};
use crate::dialects::Payload;
use crate::dialects::vocabulary::{Ops, number};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::Inclusive,
    counters: &[
        (Counter::Input, &["tokens", "input_tokens"]),
        (Counter::Output, &["tokens", "output_tokens"]),
        (Counter::CacheRead, &["cached_tokens"]),
        (Counter::Reasoning, &["tokens", "reasoning_tokens"]),
    ],
};

pub fn recognises(payload: Payload<'_>) -> bool {
    let event = payload.event_type("type");
    let subjects = ["message-", "content-", "tool-plan-", "tool-call-", "citation-"];
    subjects.iter().any(|subject| event.starts_with(subject)) || is_body(payload.json)
}

fn is_body(json: Value<'_>) -> bool {
    json.get("message").is_object() && json.get("finish_reason").is_string()
}

pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    let json = payload.json;
    let (number, delta) = (number(json.get("index")), json.get("delta"));
    let message = delta.get("message");
    ops.only_choice();
    match &*payload.event_type("type") {
        "content-delta" => read_text(number, message.get("content"), ops),
        "content-start" => read_content(number, message.get("content"), ops),
        "content-end" => ops.close(number),
        "tool-plan-delta" => ops.append(Key::Last, Kind::Reasoning, message.get("tool_plan")),
        "tool-call-start" => read_call(number, only_call(message), ops),
        "tool-call-delta" => {
            let arguments = only_call(message).get("function").get("arguments");
            ops.push(Op::Number(call_number(number)));
            ops.append(Key::Numbered, Kind::ToolCall, arguments);
        }
        "tool-call-end" => ops.close(call_number(number)),
        "citation-start" => read_citation(message.get("citations"), ops),
        "message-start" => ops.identify(json.get("id"), json.get("model")),
        "message-end" => read_ending(delta, ops),
        "" if is_body(json) => return read_body(json, ops),
        _ => {}
    }
    ops.logprob(json.get("logprobs"));
}

/// Calls are numbered apart from content, so they take the negative numbers.
fn call_number(index: i64) -> i64 {
    !index
}

/// An event holds one call, which some gateways put in a list.
fn only_call(message: Value<'_>) -> Value<'_> {
    let calls = message.get("tool_calls");
    calls.items().next().unwrap_or(calls)
}

fn read_body(json: Value<'_>, ops: &mut Ops) {
    let message = json.get("message");
    ops.identify(json.get("id"), json.get("model"));
    ops.append(Key::Last, Kind::Reasoning, message.get("tool_plan"));
    for (number, content) in (0..).zip(ops.objects(message.get("content"))) {
        read_content(number, content, ops);
    }
    for (number, call) in (0..).zip(ops.objects(message.get("tool_calls"))) {
        read_call(number, call, ops);
    }
    message.get("citations").items().for_each(|citation| read_citation(citation, ops));
    json.get("logprobs").items().for_each(|entry| ops.logprob(entry));
    read_ending(json, ops);
}

fn read_content(number: i64, content: Value<'_>, ops: &mut Ops) {
    ops.open(number);
    match &*content.get("type").tag() {
        "" | "text" | "thinking" => read_text(number, content, ops),
        _ => ops.other(Key::Numbered, content),
    }
}

fn read_text(number: i64, content: Value<'_>, ops: &mut Ops) {
    ops.push(Op::Number(number));
    ops.append(Key::Numbered, Kind::Reasoning, content.get("thinking"));
    ops.append(Key::Numbered, Kind::Text, content.get("text"));
}

fn read_call(index: i64, call: Value<'_>, ops: &mut Ops) {
    let (number, function) = (call_number(index), call.get("function"));
    ops.open(number);
    ops.block(
        Key::Numbered,
        Kind::ToolCall,
        call.get("id").text(),
        function.get("name").text().map(Word::Sent),
        None,
    );
    ops.append(Key::Numbered, Kind::ToolCall, function.get("arguments"));
}

fn read_citation(citation: Value<'_>, ops: &mut Ops) {
    let content = citation.get("content_index");
    ops.push(Op::Number(number(content)));
    ops.cite(if content.is_present() { Key::NumberedOrLatest } else { Key::Latest }, citation);
}

fn read_ending(ending: Value<'_>, ops: &mut Ops) {
    ops.error(ending.get("error"));
    ops.finish(ending.get("finish_reason"), stop, false);
    ops.usage(ending.get("usage"), &USAGE);
    ops.push(Op::End);
}

fn stop(reason: &str) -> Stop {
    match reason {
        "COMPLETE" | "STOP_SEQUENCE" => Stop::End,
        "MAX_TOKENS" => Stop::Length,
        "TOOL_CALL" => Stop::ToolCalls,
        "ERROR_TOXIC" => Stop::Filtered,
        _ => Stop::Other,
    }
}
