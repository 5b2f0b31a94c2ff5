use json_shape::Value;
use stream_collapse::Kind;

use crate::apply::{Accounting, Closing, Counter, Join, Key, Number, Op, Owner, UsageNames};
use crate::dialects::Payload;
use crate::dialects::rest::take_if_spent;
use crate::dialects::vocabulary::{Ops, number};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::CacheApart,
    is_fallback: false,
    counters: &[
        (Counter::Input, &["inputTokens"]),
        (Counter::Output, &["outputTokens"]),
        (Counter::Total, &["totalTokens"]),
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
    let Some((name, body)) = event(payload) else {
        return ops.unknown(&payload.event_type("type"));
    };
    let index = body.get("contentBlockIndex").take();
    match name {
        "contentBlockDelta" => {
            let delta = ops.object(body.get("delta"));
            let is_token =
                prose == Prose::Unnumbered && delta.members().all(|it| it.name() == "text");
            let number = if is_token { Number::Fixed(0) } else { number(index) };
            ops.delta(number, false, |ops| read_delta(delta, prose, ops));
        }
        "contentBlockStart" => read_start(number(index), ops.object(body.get("start")), ops),
        "contentBlockStop" => {
            // Text has no start event, so its stop is all that an empty block has.
            ops.delta(number(index), false, |ops| ops.push(Op::Close(Closing::Stop)))
        }
        "messageStart" => ops.starts(),
        "messageStop" => read_stop(body, ops),
        _ => read_metadata(body, ops),
    }
    (ops.signs.needs_start, ops.signs.has_loose_numbers) = (true, prose == Prose::Unnumbered);
    ops.rest(Owner::Response, body);
    ops.rest(Owner::Response, payload.json);
}

fn read_body(json: Value<'_>, ops: &mut Ops) {
    let message = json.get("output").get("message");
    ops.starts();
    for (number, block) in (0..).map(Number::Fixed).zip(ops.objects(message.get("content"))) {
        let (key, cited, reasoning) =
            (Key::Numbered, block.get("citationsContent"), block.get("reasoningContent"));
        let text = Owner::Block((key, Kind::Text));
        ops.push(Op::Number(number));
        if cited.is_present() {
            for piece in ops.objects(cited.get("content")) {
                ops.append(key, Kind::Text, piece.get("text"));
                ops.rest(text, piece);
            }
            ops.citations(key, cited.get("citations"));
            ops.rest(text, cited);
        } else if reasoning.is_present() {
            read_reasoning(key, key, reasoning.get("reasoningText"), ops);
            read_reasoning(key, key, reasoning, ops);
        } else if block.get("text").is_present() {
            ops.append(key, Kind::Text, block.get("text"));
        } else {
            read_start(number, block, ops);
        }
        ops.rest(Owner::CurrentBlock, block);
        ops.close(number, Closing::Listing);
    }
    ops.rest(Owner::Choice, message);
    ops.rest(Owner::Response, json.get("output"));
    read_stop(json, ops);
    read_metadata(json, ops);
    ops.rest(Owner::Response, json);
}

/// A start is a union: its one member is named for its kind.
fn read_start(number: Number, start: Value<'_>, ops: &mut Ops) {
    let call = Some(ops.object(start.get("toolUse"))).filter(|call| call.is_object());
    if let Some(block) = call.or_else(|| start.members().find(|member| member.is_object())) {
        let (key, id) = (Key::Numbered, block.get("toolUseId"));
        ops.open(number, &block.name(), Some(id), |ops| {
            if call.is_some() && block.get("type").tag() != "server_tool_use" {
                ops.call(key, id, block.get("name"), block.get("input"));
                ops.rest(Owner::CurrentBlock, block);
            } else {
                ops.block(key, Kind::Other, id.text(), Some(block.forward_name()), block.json());
            }
        });
    }
    ops.rest(Owner::CurrentBlock, start);
}

fn read_delta(delta: Value<'_>, prose: Prose, ops: &mut Ops) {
    let numbered = Key::Numbered;
    let (key, attach_to) =
        if prose == Prose::Numbered { (numbered, numbered) } else { (Key::Last, Key::Latest) };
    let mut is_known = false;
    for member in delta.members().filter(|member| member.is_present()) {
        match &*member.name() {
            "text" => ops.append(key, Kind::Text, member),
            "toolUse" => {
                let input = ops.object(member).get("input");
                ops.append(numbered, Kind::ToolCall, input);
                ops.rest(Owner::CurrentBlock, member);
            }
            "reasoningContent" => read_reasoning(key, attach_to, member, ops),
            "citation" => ops.cite(attach_to, member),
            "toolResult" => ops.merge(Some("content"), member),
            // Merging whole objects would keep only the last piece.
            "image" if member.get("source").get("bytes").has_text() => {
                ops.merge(Some("bytes"), member.get("source").get("bytes"));
                take_if_spent(member);
            }
            _ => continue,
        }
        is_known = true;
    }
    if is_known {
        ops.rest(Owner::CurrentBlock, delta);
    } else {
        let members = delta.take().members().filter(|member| member.is_present());
        members.for_each(|member| {
            if member.is_object() {
                ops.merge(None, member)
            } else {
                ops.extra(Owner::Choice, member, Join::ListsAndStrings)
            }
        });
    }
}

fn read_reasoning(key: Key, attach_to: Key, reasoning: Value<'_>, ops: &mut Ops) {
    let text = ops.object(reasoning).get("text");
    ops.append(key, Kind::Reasoning, text);
    ops.sign(attach_to, Kind::Reasoning, reasoning.get("signature"));
    // Each is base64 on its own, so two cannot be joined.
    ops.redacted(Key::New, None, reasoning.get("redactedContent"));
    ops.rest(Owner::CurrentBlock, reasoning);
}

fn read_stop(body: Value<'_>, ops: &mut Ops) {
    ops.extra(Owner::Choice, body.get("additionalModelResponseFields"), Join::Never);
    ops.finish(body.get("stopReason"), false);
    ops.push(Op::End);
}

fn read_metadata(body: Value<'_>, ops: &mut Ops) {
    ops.usage(body.get("usage"), &USAGE);
    ops.push(Op::EndMarker);
}
