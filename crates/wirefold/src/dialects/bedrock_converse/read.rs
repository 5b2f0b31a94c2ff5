use json_shape::Value;
use stream_collapse::Kind;

use crate::apply::{Accounting, Counter, Key, Op, Owner, UsageNames, Word};
use crate::dialects::Payload;
use crate::dialects::anthropic::read::stop;
use crate::dialects::vocabulary::{Ops, number};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::CacheApart,
    counters: &[
        (Counter::Input, &["inputTokens"]),
        (Counter::Output, &["outputTokens"]),
        (Counter::CacheRead, &["cacheReadInputTokens"]),
        (Counter::CacheRead, &["cacheReadInputTokenCount"]),
        (Counter::CacheWrite, &["cacheWriteInputTokens"]),
        (Counter::CacheWrite, &["cacheWriteInputTokenCount"]),
    ],
};

const EVENTS: [&str; 6] = [
    "contentBlockDelta",
    "contentBlockStart",
    "contentBlockStop",
    "messageStart",
    "messageStop",
    "metadata",
];

/// Whether the numbers on text deltas tell blocks apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Prose {
    Numbered,
    Unnumbered,
}

pub fn recognises(payload: Payload<'_>) -> bool {
    // Other dialects have a `metadata` member too, but not with this in it.
    let is_foreign = |body: Value<'_>| !body.get("usage").get("inputTokens").is_present();
    event(payload).is_some_and(|(name, body)| name != "metadata" || !is_foreign(body))
        || is_body(payload.json)
}

fn is_body(json: Value<'_>) -> bool {
    json.get("output").get("message").is_object()
}

/// The event is named by its frame, or else by a member that wraps it.
fn event(Payload { json, label, .. }: Payload<'_>) -> Option<(&'static str, Value<'_>)> {
    let wrapped = |name| Some((name, json.get(name))).filter(|(_, body)| body.is_object());
    match EVENTS.into_iter().find(|&name| name.as_bytes() == label) {
        Some(name) => wrapped(name).or(Some((name, json))),
        None => EVENTS.into_iter().find_map(wrapped),
    }
}

pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    read_events(payload, Prose::Numbered, ops);
}

pub fn read_events(payload: Payload<'_>, prose: Prose, ops: &mut Ops) {
    ops.only_choice();
    if is_body(payload.json) {
        return read_body(payload.json, ops);
    }
    let Some((name, body)) = event(payload) else { return };
    let index = body.get("contentBlockIndex");
    match name {
        "contentBlockDelta" => read_delta(index, body.get("delta"), prose, ops),
        "contentBlockStart" => read_start(number(index), body.get("start"), ops),
        "contentBlockStop" => ops.close(number(index)),
        "messageStop" => read_stop(body, ops),
        "metadata" => read_metadata(body, ops),
        _ => {}
    }
}

fn read_body(json: Value<'_>, ops: &mut Ops) {
    for (number, block) in (0..).zip(ops.objects(json.get("output").get("message").get("content")))
    {
        let (key, cited, reasoning) =
            (Key::Numbered, block.get("citationsContent"), block.get("reasoningContent"));
        ops.push(Op::Number(number));
        if cited.is_present() {
            ops.objects(cited.get("content"))
                .for_each(|piece| ops.append(key, Kind::Text, piece.get("text")));
            cited.get("citations").items().for_each(|citation| ops.cite(key, citation));
        } else if reasoning.is_present() {
            read_reasoning(key, key, reasoning.get("reasoningText").or(reasoning), ops);
        } else if block.get("text").is_present() {
            ops.append(key, Kind::Text, block.get("text"));
        } else {
            read_start(number, block, ops);
        }
        ops.close(number);
    }
    read_stop(json, ops);
    read_metadata(json, ops);
}

/// A start is a union: its one member is named for its kind.
fn read_start(number: i64, start: Value<'_>, ops: &mut Ops) {
    let Some(block) = start.members().find(|member| member.is_object()) else { return };
    let (key, id) = (Key::Numbered, block.get("toolUseId"));
    ops.open(number);
    if block.name() == "toolUse" && block.get("type").tag() != "server_tool_use" {
        ops.call(key, id, block.get("name"), block.get("input"));
    } else {
        ops.block(
            key,
            Kind::Other,
            id.text(),
            Some(Word::Sent(block.forward_name())),
            block.json(),
        );
    }
}

fn read_delta(index: Value<'_>, delta: Value<'_>, prose: Prose, ops: &mut Ops) {
    let is_text = |member: Value<'_>| member.name() == "text";
    let number =
        if prose == Prose::Unnumbered && delta.members().all(is_text) { 0 } else { number(index) };
    ops.push(Op::Number(number));
    let numbered = Key::Numbered;
    let (key, attach_to) =
        if prose == Prose::Numbered { (numbered, numbered) } else { (Key::Last, Key::Latest) };
    for member in delta.members().filter(|member| member.is_present()) {
        let merge = |field| member.json().map(|value| Op::Merge { field, value });
        match &*member.name() {
            "text" => ops.append(key, Kind::Text, member),
            "toolUse" => ops.append(numbered, Kind::ToolCall, member.get("input")),
            "reasoningContent" => read_reasoning(key, attach_to, member, ops),
            "citation" => ops.cite(attach_to, member),
            "toolResult" => ops.extend(merge(Some("content"))),
            // Merging whole objects would keep only the last piece.
            "image" if let Some(value) = member.get("source").get("bytes").text() => {
                ops.push(Op::Merge { field: Some("bytes"), value });
            }
            _ => ops.extend(merge(None)),
        }
    }
}

fn read_reasoning(key: Key, attach_to: Key, reasoning: Value<'_>, ops: &mut Ops) {
    ops.append(key, Kind::Reasoning, reasoning.get("text"));
    ops.sign(attach_to, Kind::Reasoning, reasoning.get("signature"));
    // Each is base64 on its own, so two cannot be joined.
    ops.redacted(Key::New, None, reasoning.get("redactedContent"));
}

fn read_stop(body: Value<'_>, ops: &mut Ops) {
    ops.extras(Owner::Choice, body, ["additionalModelResponseFields"]);
    ops.finish(body.get("stopReason"), stop, false);
    ops.push(Op::End);
}

fn read_metadata(body: Value<'_>, ops: &mut Ops) {
    ops.extras(Owner::Response, body, ["metrics", "trace", "performanceConfig", "serviceTier"]);
    ops.usage(body.get("usage"), &USAGE);
    ops.push(Op::EndMarker);
}
