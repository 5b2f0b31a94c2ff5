use json_shape::Value;
use stream_collapse::Kind;

use crate::apply::{Accounting, Closing, Counter, Join, Key, Number, Op, Owner, UsageNames};
use crate::dialects::Payload;
use crate::dialects::vocabulary::{Ops, number};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::CacheApart,
    is_fallback: false,
    counters: &[
        (Counter::Input, &["input_tokens"]),
        (Counter::Output, &["output_tokens"]),
        (Counter::Total, &["total_tokens"]),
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
        "content_block_delta" => {
            ops.delta(index(), true, |ops| read_delta(ops.object(json.get("delta")), ops))
        }
        "content_block_start" => read_block(index(), ops.object(json.get("content_block")), ops),
        "content_block_stop" => {
            let is_incomplete = json.get("incomplete").take().is_true();
            ops.close(index(), if is_incomplete { Closing::Withdrawal } else { Closing::Stop });
        }
        "message_start" => read_message(ops.object(json.get("message")), ops),
        "message_delta" => {
            let delta = ops.object(json.get("delta"));
            read_ending(delta, true, ops);
            ops.rest(Owner::Choice, delta);
            read_usage(json.get("usage"), ops);
        }
        "message_stop" => ops.extend([Op::End, Op::EndMarker]),
        "message" if json.get("content").is_array() => {
            read_message(json, ops);
            ops.extend([Op::End, Op::EndMarker]);
        }
        event => return ops.unknown(event),
    }
    ops.signs.needs_start = true;
    ops.rest(Owner::Response, json);
}

fn read_message(message: Value<'_>, ops: &mut Ops) {
    ops.starts();
    ops.identify(message.get("id"), message.get("model"));
    for (number, block) in (0..).map(Number::Fixed).zip(ops.objects(message.get("content"))) {
        read_block(number, block, ops);
        ops.close(number, Closing::Listing);
    }
    read_ending(message, false, ops);
    read_usage(message.get("usage"), ops);
    ops.rest(Owner::Response, message);
}

/// These have the same owners in a body as in a delta.
fn read_ending(ending: Value<'_>, ends_stream: bool, ops: &mut Ops) {
    ops.extra(Owner::Choice, ending.get("stop_sequence"), Join::Never);
    ops.extra(Owner::Choice, ending.get("stop_details"), Join::Never);
    ops.extra(Owner::Response, ending.get("container"), Join::Never);
    ops.finish(ending.get("stop_reason"), ends_stream);
}

fn read_usage(usage: Value<'_>, ops: &mut Ops) {
    let iterations = usage.get("iterations");
    if iterations.has_children() {
        ops.extend(iterations.json().map(Op::Iterations));
    }
    ops.usage(usage, &USAGE);
}

fn read_block(number: Number, block: Value<'_>, ops: &mut Ops) {
    let (key, tag) = (Key::Numbered, block.get("type").tag());
    let kind = match &*tag {
        "text" => Kind::Text,
        "thinking" => Kind::Reasoning,
        "redacted_thinking" => Kind::RedactedReasoning,
        "tool_use" => Kind::ToolCall,
        _ => Kind::Other,
    };
    let id = block.get("id");
    ops.open(
        number,
        &tag,
        Some(id).filter(|_| matches!(kind, Kind::ToolCall | Kind::Other)),
        |ops| {
            match kind {
                Kind::Text => {
                    ops.append(key, kind, block.get("text"));
                    ops.citations(key, block.get("citations"));
                }
                Kind::Reasoning => {
                    ops.append(key, kind, block.get("thinking"));
                    ops.sign(key, kind, block.get("signature"));
                }
                Kind::RedactedReasoning => ops.redacted(key, None, block.get("data")),
                Kind::ToolCall => ops.call(key, id, block.get("name"), block.get("input")),
                _ if block.is_object() => ops.other(key, block),
                _ => {}
            }
            if tag == "fallback" {
                ops.extend(block.get("to").get("model").text().map(Op::Fallback));
            }
            ops.rest(Owner::Block((key, kind)), block);
        },
    );
}

fn read_delta(delta: Value<'_>, ops: &mut Ops) {
    let key = Key::Numbered;
    let mut append = |kind, name| {
        ops.append(key, kind, delta.get(name));
        kind
    };
    let kind = match &*delta.get("type").tag() {
        "text_delta" => append(Kind::Text, "text"),
        "thinking_delta" => append(Kind::Reasoning, "thinking"),
        "input_json_delta" => append(Kind::ToolCall, "partial_json"),
        "signature_delta" => {
            ops.sign(key, Kind::Reasoning, delta.get("signature"));
            Kind::Reasoning
        }
        "citations_delta" => {
            ops.cite(key, delta.get("citation"));
            Kind::Text
        }
        _ if delta.is_object() => return ops.merge(None, delta),
        _ => return,
    };
    ops.rest(Owner::Block((key, kind)), delta);
}
