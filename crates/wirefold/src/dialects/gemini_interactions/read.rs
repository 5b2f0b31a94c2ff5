use json_shape::Value;
use stream_collapse::{Kind, Stop};

use crate::apply::{Accounting, AudioPiece, Counter, Key, Op, Owner, UsageNames, Word};
use crate::dialects::Payload;
use crate::dialects::vocabulary::{Ops, number};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::ReasoningApart,
    counters: &[
        (Counter::Input, &["total_input_tokens"]),
        (Counter::Output, &["total_output_tokens"]),
        (Counter::CacheRead, &["total_cached_tokens"]),
        (Counter::Reasoning, &["total_thought_tokens"]),
    ],
};

pub fn recognises(payload: Payload<'_>) -> bool {
    let event = payload.event_type("event_type");
    event.starts_with("interaction.") || event.starts_with("step.") || is_body(payload.json)
}

fn is_body(json: Value<'_>) -> bool {
    json.get("object").is("interaction")
        || json.get("steps").is_array() && json.get("status").is_string()
}

pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    let json = payload.json;
    let index = || number(json.get("index"));
    ops.only_choice();
    match &*payload.event_type("event_type") {
        "step.delta" => {
            let delta = json.get("delta");
            ops.push(Op::Number(index()));
            if !read_content(delta, ops) {
                ops.extend(delta.json().map(|value| Op::Merge { field: None, value }));
            }
        }
        "step.start" => read_step(index(), json.get("step"), ops),
        "step.stop" => {
            ops.close(index());
            ops.usage(json.get("usage"), &USAGE);
        }
        "interaction.created" => read_interaction(json.get("interaction"), false, ops),
        "interaction.completed" => read_interaction(json.get("interaction"), true, ops),
        "interaction.status_update" if json.get("status").is("failed") => {
            ops.fail_because(json.get("status"))
        }
        "" if is_body(json) => {
            if json.get("outputs").has_children() && !json.get("steps").is_present() {
                ops.push(Op::Drop("an interaction in the earlier form, with outputs for steps"));
            }
            for (number, step) in (0..).zip(ops.objects(json.get("steps"))) {
                read_step(number, step, ops);
                ops.close(number);
            }
            read_interaction(
                json,
                !matches!(&*json.get("status").tag(), "queued" | "in_progress"),
                ops,
            );
        }
        _ => {}
    }
    let metadata = json.get("metadata");
    ops.usage(metadata.get("total_usage").or(metadata.get("usage")), &USAGE);
}

fn read_interaction(interaction: Value<'_>, is_final: bool, ops: &mut Ops) {
    ops.identify(interaction.get("id"), interaction.get("model"));
    ops.extras(Owner::Response, interaction, ["created", "service_tier"]);
    if is_final {
        let status = interaction.get("status");
        if status.is("failed") {
            interaction
                .get("errors")
                .items()
                .chain([interaction.get("error")])
                .for_each(|error| ops.error(error));
            ops.fail_because(status);
        }
        ops.finish(status, stop, false);
        ops.push(Op::End);
    }
    ops.usage(interaction.get("usage"), &USAGE);
}

fn read_step(number: i64, step: Value<'_>, ops: &mut Ops) {
    let key = Key::Numbered;
    ops.open(number);
    match &*step.get("type").tag() {
        "model_output" => {
            for content in ops.objects(step.get("content")) {
                if !read_content(content, ops) {
                    ops.other(Key::New, content);
                }
            }
            ops.error(step.get("error"));
        }
        "thought" => {
            ops.objects(step.get("summary")).for_each(|summary| read_summary(summary, ops));
            ops.sign(key, Kind::Reasoning, step.get("signature"));
        }
        "function_call" => {
            ops.call(key, step.get("id"), step.get("name"), step.get("arguments"));
            ops.sign(key, Kind::ToolCall, step.get("signature"));
        }
        // A stored interaction lists what was sent to the model too.
        "user_input" | "system_input" => {}
        _ if step.is_present() => ops.other(key, step),
        _ => {}
    }
}

/// Reads a delta, or a piece of a step's content, which has the same form, if its type is known.
fn read_content(content: Value<'_>, ops: &mut Ops) -> bool {
    let key = Key::Numbered;
    let mime_type = || content.get("mime_type").text();
    match &*content.get("type").tag() {
        "text" | "text_annotation_delta" => {
            ops.append(key, Kind::Text, content.get("text"));
            content.get("annotations").items().for_each(|annotation| ops.cite(key, annotation));
        }
        "thought_summary" => read_summary(content.get("content"), ops),
        "thought_signature" => ops.sign(key, Kind::Reasoning, content.get("signature")),
        "arguments_delta" => ops.append(key, Kind::ToolCall, content.get("arguments")),
        "audio" | "image" | "video" | "document" if !content.get("data").has_text() => {
            ops.other(Key::New, content)
        }
        "audio" => {
            let data = ops.token(content.get("data"));
            ops.push(Op::Audio(AudioPiece {
                mime_type: mime_type(),
                data,
                ..AudioPiece::default()
            }));
        }
        "image" | "video" | "document" => {
            ops.block(
                Key::New,
                Kind::Media,
                None,
                mime_type().map(Word::Sent),
                content.get("data").text(),
            );
        }
        _ => return false,
    }
    true
}

fn read_summary(summary: Value<'_>, ops: &mut Ops) {
    let text = summary.get("text");
    if text.is_present() {
        ops.append(Key::Numbered, Kind::Reasoning, text);
    } else if summary.get("type").is("image") {
        ops.other(Key::New, summary);
    }
}

fn stop(status: &str) -> Stop {
    match status {
        "completed" => Stop::End,
        "incomplete" | "budget_exceeded" => Stop::Length,
        "requires_action" => Stop::ToolCalls,
        _ => Stop::Other,
    }
}
