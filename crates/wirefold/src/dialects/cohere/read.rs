use json_shape::Value;
use stream_collapse::Kind;

use crate::apply::{Accounting, Closing, Counter, Key, Number, Op, Owner, UsageNames};
use crate::dialects::Payload;
use crate::dialects::vocabulary::{Ops, entries, number};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::Inclusive,
    is_fallback: false,
    counters: &[
        (Counter::Input, &["tokens", "input_tokens"]),
        (Counter::Output, &["tokens", "output_tokens"]),
        (Counter::CacheRead, &["cached_tokens"]),
        (Counter::Reasoning, &["tokens", "reasoning_tokens"]),
    ],
};

const BILLED: UsageNames = UsageNames {
    accounting: Accounting::Inclusive,
    is_fallback: true,
    counters: &[
        (Counter::Input, &["billed_units", "input_tokens"]),
        (Counter::Output, &["billed_units", "output_tokens"]),
    ],
};

const EVENTS: [&str; 12] = [
    "content-delta",
    "tool-plan-delta",
    "tool-call-delta",
    "content-start",
    "content-end",
    "tool-call-start",
    "tool-call-end",
    "citation-start",
    "citation-end",
    "message-start",
    "message-end",
    "debug",
];

pub fn recognises(payload: Payload<'_>) -> bool {
    let event = payload.event_type("type");
    EVENTS.contains(&&*event) && event != "debug" || is_body(payload.json)
}

fn is_body(json: Value<'_>) -> bool {
    json.get("message").is_object() && json.get("finish_reason").is_string()
}

pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    let (json, event) = (payload.json, payload.event_type("type"));
    ops.only_choice();
    if event.is_empty() && is_body(json) {
        return read_body(json, ops);
    } else if !EVENTS.contains(&&*event) {
        return ops.unknown(&event);
    }
    let (number, delta) = (number(json.get("index")), ops.object(json.get("delta")));
    let message = ops.object(delta.get("message"));
    match &*event {
        "content-delta" => {
            ops.delta(number, true, |ops| read_text(ops.object(message.get("content")), ops))
        }
        "content-start" => read_content(number, ops.object(message.get("content")), ops),
        "content-end" => ops.close(number, Closing::Stop),
        "tool-plan-delta" => ops.append(Key::Last, Kind::Reasoning, message.get("tool_plan")),
        "tool-call-start" => read_call(number, only_call(message, ops), ops),
        "tool-call-delta" => {
            ops.delta(call_number(number), true, |ops| read_arguments(only_call(message, ops), ops))
        }
        "tool-call-end" => ops.close(call_number(number), Closing::Stop),
        "citation-start" => read_citation(message.get("citations"), ops),
        "message-start" => {
            ops.starts();
            ops.identify(json.get("id"), json.get("model"));
        }
        "message-end" => {
            ops.identify(json.get("id"), json.get("model"));
            read_ending(delta, ops);
        }
        _ => {}
    }
    ops.signs.needs_start = true;
    ops.logprob(json.get("logprobs"));
    ops.rest(Owner::Choice, message);
    ops.rest(Owner::Choice, delta);
    ops.rest(Owner::Response, json);
}

/// Calls are numbered apart from content, so they take the negative numbers.
fn call_number(index: Number) -> Number {
    !index
}

/// An event holds one call, which some gateways put in a list.
fn only_call<'a>(message: Value<'a>, ops: &mut Ops) -> Value<'a> {
    let calls = message.get("tool_calls");
    let mut listed = entries(calls);
    let call = listed.next().unwrap_or(calls);
    if listed.next().is_some() {
        ops.push(Op::Drop("several calls in one event"));
    }
    ops.object(call)
}

fn read_body(json: Value<'_>, ops: &mut Ops) {
    let message = json.get("message");
    ops.starts();
    ops.identify(json.get("id"), json.get("model"));
    ops.append(Key::Last, Kind::Reasoning, message.get("tool_plan"));
    for (number, content) in (0..).map(Number::Fixed).zip(ops.objects(message.get("content"))) {
        read_content(number, content, ops);
    }
    for (number, call) in (0..).map(Number::Fixed).zip(ops.objects(message.get("tool_calls"))) {
        read_call(number, call, ops);
        ops.close(call_number(number), Closing::Listing);
    }
    entries(message.get("citations")).for_each(|citation| read_citation(citation, ops));
    entries(json.get("logprobs")).for_each(|entry| ops.logprob(entry));
    read_ending(json, ops);
    ops.rest(Owner::Choice, message);
    ops.rest(Owner::Response, json);
}

fn read_content(number: Number, content: Value<'_>, ops: &mut Ops) {
    let own_type = content.get("type").tag();
    ops.open(number, &own_type, None, |ops| match &*own_type {
        "" | "text" | "thinking" => read_text(content, ops),
        _ => ops.other(Key::Numbered, content),
    });
}

fn read_text(content: Value<'_>, ops: &mut Ops) {
    let thinking = content.get("thinking");
    ops.append(Key::Numbered, Kind::Reasoning, thinking);
    ops.append(Key::Numbered, Kind::Text, content.get("text"));
    let kind = if thinking.is_present() { Kind::Reasoning } else { Kind::Text };
    ops.rest(Owner::Block((Key::Numbered, kind)), content);
}

fn read_call(index: Number, call: Value<'_>, ops: &mut Ops) {
    let (id, name) = (call.get("id"), call.get("function").get("name"));
    ops.open(call_number(index), "call", Some(id), |ops| {
        ops.block(Key::Numbered, Kind::ToolCall, id.text(), name.text(), None);
        read_arguments(call, ops);
    });
}

fn read_arguments(call: Value<'_>, ops: &mut Ops) {
    let (function, of) =
        (ops.object(call.get("function")), Owner::Block((Key::Numbered, Kind::ToolCall)));
    ops.append(Key::Numbered, Kind::ToolCall, function.get("arguments"));
    ops.rest(of, function);
    ops.rest(of, call);
}

fn read_citation(citation: Value<'_>, ops: &mut Ops) {
    let content = citation.get("content_index");
    ops.push(Op::Number(number(content)));
    ops.cite(if content.is_present() { Key::NumberedOrLatest } else { Key::Latest }, citation);
}

fn read_ending(ending: Value<'_>, ops: &mut Ops) {
    ops.error(ending.get("error"));
    ops.finish(ending.get("finish_reason"), false);
    ops.usage(ending.get("usage"), &USAGE);
    ops.counters(ending.get("usage"), &BILLED);
    ops.push(Op::End);
}
