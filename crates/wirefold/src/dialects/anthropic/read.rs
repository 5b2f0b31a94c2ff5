use json_shape::Value;
use stream_collapse::{Kind, Stop};

use crate::apply::{Accounting, Counter, Key, Op, Owner, UsageNames};
use crate::dialects::Payload;
use crate::dialects::vocabulary::{Ops, number};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::CacheApart,
    counters: &[
        (Counter::Input, &["input_tokens"]),
        (Counter::Output, &["output_tokens"]),
        (Counter::CacheRead, &["cache_read_input_tokens"]),
        (Counter::CacheWrite, &["cache_creation_input_tokens"]),
        (Counter::Reasoning, &["output_tokens_details", "thinking_tokens"]),
    ],
};

pub fn recognises(payload: Payload<'_>) -> bool {
    let event = payload.event_type("type");
    let is_body = event == "message" && payload.json.get("content").is_array();
    is_body || event.starts_with("message_") || event.starts_with("content_block_")
}

pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    let json = payload.json;
    let index = || number(json.get("index"));
    ops.only_choice();
    match &*payload.event_type("type") {
        "content_block_delta" => read_delta(index(), json.get("delta"), ops),
        "content_block_start" => read_block(index(), json.get("content_block"), ops),
        "content_block_stop" => ops.close(index()),
        "message_start" => read_message(json.get("message"), ops),
        "message_delta" => {
            read_ending(json.get("delta"), ops);
            ops.extras(Owner::Response, json, ["context_management"]);
            ops.usage(json.get("usage"), &USAGE);
        }
        "message_stop" => ops.push(Op::End),
        "message" if json.get("content").is_array() => {
            read_message(json, ops);
            ops.push(Op::End);
        }
        _ => {}
    }
}

fn read_message(message: Value<'_>, ops: &mut Ops) {
    ops.identify(message.get("id"), message.get("model"));
    for (number, block) in (0..).zip(ops.objects(message.get("content"))) {
        read_block(number, block, ops);
        ops.close(number);
    }
    read_ending(message, ops);
    ops.extras(Owner::Response, message, ["context_management"]);
    ops.usage(message.get("usage"), &USAGE);
}

fn read_ending(ending: Value<'_>, ops: &mut Ops) {
    ops.extras(Owner::Choice, ending, ["stop_sequence", "stop_details"]);
    ops.extras(Owner::Response, ending, ["container"]);
    ops.finish(ending.get("stop_reason"), stop, false);
}

fn read_block(number: i64, block: Value<'_>, ops: &mut Ops) {
    let key = Key::Numbered;
    ops.open(number);
    match &*block.get("type").tag() {
        "text" => {
            ops.append(key, Kind::Text, block.get("text"));
            block.get("citations").items().for_each(|citation| ops.cite(key, citation));
        }
        "thinking" => {
            ops.append(key, Kind::Reasoning, block.get("thinking"));
            ops.sign(key, Kind::Reasoning, block.get("signature"));
        }
        "redacted_thinking" => ops.redacted(key, None, block.get("data")),
        "tool_use" => {
            ops.call(key, block.get("id"), block.get("name"), block.get("input"));
            ops.extras(Owner::CurrentBlock, block, ["caller"]);
        }
        _ if block.is_present() => ops.other(key, block),
        _ => {}
    }
}

fn read_delta(number: i64, delta: Value<'_>, ops: &mut Ops) {
    let key = Key::Numbered;
    ops.push(Op::Number(number));
    match &*delta.get("type").tag() {
        "text_delta" => ops.append(key, Kind::Text, delta.get("text")),
        "thinking_delta" => ops.append(key, Kind::Reasoning, delta.get("thinking")),
        "input_json_delta" => ops.append(key, Kind::ToolCall, delta.get("partial_json")),
        "signature_delta" => ops.sign(key, Kind::Reasoning, delta.get("signature")),
        "citations_delta" => ops.cite(key, delta.get("citation")),
        _ => ops.extend(delta.json().map(|value| Op::Merge { field: None, value })),
    }
}

/// Bedrock and gateways pass other models' words through, so those are known too.
pub fn stop(reason: &str) -> Stop {
    match reason {
        "end_turn" | "stop_sequence" | "stop" | "FINISH" | "FINISHED" | "STOP_CRITERIA_MET" => {
            Stop::End
        }
        "max_tokens" | "model_context_window_exceeded" | "length" | "LENGTH" => Stop::Length,
        "tool_use" | "tool_calls" => Stop::ToolCalls,
        "refusal"
        | "guardrail_intervened"
        | "content_filter"
        | "content_filtered"
        | "CONTENT_FILTERED" => Stop::Filtered,
        _ => Stop::Other,
    }
}
