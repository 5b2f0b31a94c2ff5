use json_shape::Value;
use stream_collapse::{Kind, Stop};

use super::ListedStep;
use crate::apply::{
    Accounting, AudioPiece, BlockType, Closing, Counter, Join, Key, Number, Op, Owner, UsageNames,
    Word,
};
use crate::dialects::rest::take_if_spent;
use crate::dialects::vocabulary::{Ops, number};
use crate::dialects::{Payload, Step};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::ReasoningApart,
    is_fallback: false,
    counters: &[
        (Counter::Input, &["total_input_tokens"]),
        (Counter::Output, &["total_output_tokens"]),
        (Counter::Total, &["total_tokens"]),
        (Counter::ToolPrompts, &["total_tool_use_tokens"]),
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
        || json.get("steps").or(json.get("outputs")).is_array() && json.get("status").is_string()
}

/// Positions in the stream, and what repeats the request or another event.
const NOISE: &[&str] = &[
    "event_id",
    "generation_config",
    "input",
    "interaction_id",
    "previous_interaction_id",
    "response_format",
    "response_mime_type",
    "response_modalities",
    "status",
    "system_instruction",
    "tools",
];

pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    let json = payload.json;
    let index = || number(json.get("index"));
    ops.only_choice();
    match &*payload.event_type("event_type") {
        "step.delta" => ops.delta(index(), true, |ops| {
            let delta = ops.object(json.get("delta"));
            if delta.is_object() && !read_content(delta, ops) {
                let name = delta.get("type").text();
                ops.extend(delta.json().map(|value| Op::Keep { name, value }));
            }
        }),
        "step.start" => read_step(index(), ops.object(json.get("step")), ops),
        "step.stop" => {
            ops.close(index(), Closing::Stop);
            ops.usage(json.get("usage"), &USAGE);
        }
        "interaction.created" => {
            ops.starts();
            read_interaction(json.get("interaction"), false, ops);
        }
        "interaction.completed" => {
            read_final_steps(json.get("interaction").get("steps"), ops);
            read_interaction(json.get("interaction"), true, ops)
        }
        "interaction.status_update" => ops.check_reason(json.get("status")),
        "interaction.in_progress" | "interaction.requires_action" => {}
        "" if is_body(json) => read_body(json, ops),
        event => return ops.unknown(event),
    }
    let metadata = json.get("metadata");
    ops.usage(metadata.get("total_usage").or(metadata.get("usage")), &USAGE);
    take_if_spent(metadata);
    ops.rest_but(Owner::Response, json, NOISE, Join::Never);
}

fn read_body(json: Value<'_>, ops: &mut Ops) {
    ops.starts();
    // The earlier form lists `outputs`, where content stands beside the other steps.
    for (number, step) in
        (0..).map(Number::Fixed).zip(ops.objects(json.get("steps").or(json.get("outputs"))))
    {
        ops.push(Op::Number(number));
        if !read_content(step, ops) {
            read_step(number, step, ops);
        }
        ops.close(number, Closing::Listing);
    }
    read_interaction(json, !matches!(&*json.get("status").tag(), "queued" | "in_progress"), ops);
}

fn read_interaction(interaction: Value<'_>, is_final: bool, ops: &mut Ops) {
    ops.identify(interaction.get("id"), interaction.get("model"));
    if is_final {
        let status = interaction.get("status");
        if status.is("failed") {
            let errors = interaction.get("errors").items().chain([interaction.get("error")]);
            errors.for_each(|error| ops.error(error));
            take_if_spent(interaction.get("errors"));
        }
        // In this API the word means that a limit was reached.
        match status.text().filter(|_| status.is("incomplete")).map(Word::Sent) {
            Some(reason) => ops.push(Op::Finish { reason, stop: Stop::Length, ends_stream: false }),
            None => ops.finish(status, false),
        }
        ops.push(Op::End);
    }
    ops.usage(interaction.get("usage"), &USAGE);
    ops.rest_but(Owner::Response, interaction, NOISE, Join::Never);
}

fn read_final_steps(list: Value<'_>, ops: &mut Ops) {
    for step in ops.objects(list).filter(|step| !step.get("type").is("user_input")) {
        let (own_type, kind) = (BlockType::named(&step.get("type").tag()), kind_of(step));
        ops.group(
            |steps| Step::Interactions(ListedStep { own_type, kind, steps }),
            |ops| {
                read_step_content(step, ops);
                ops.push(Op::Close(Closing::Listing));
            },
        );
    }
}

fn kind_of(step: Value<'_>) -> Kind {
    match &*step.get("type").tag() {
        "model_output" => Kind::Text,
        "thought" => Kind::Reasoning,
        "function_call" => Kind::ToolCall,
        _ => Kind::Other,
    }
}

fn read_step(number: Number, step: Value<'_>, ops: &mut Ops) {
    let id = Some(step.get("id")).filter(|_| !kind_of(step).is_prose());
    ops.open(number, &step.get("type").tag(), id, |ops| read_step_content(step, ops));
}

fn read_step_content(step: Value<'_>, ops: &mut Ops) {
    let (key, kind) = (Key::Numbered, kind_of(step));
    match kind {
        Kind::Text => {
            for content in ops.objects(step.get("content")) {
                if !read_content(content, ops) {
                    ops.other(Key::New, content);
                }
            }
            ops.error(step.get("error"));
        }
        Kind::Reasoning => {
            ops.objects(step.get("summary")).for_each(|summary| read_summary(summary, ops))
        }
        Kind::ToolCall => ops.call(key, step.get("id"), step.get("name"), step.get("arguments")),
        _ if step.is_object() => return ops.other(key, step),
        _ => return,
    }
    ops.sign(key, kind, step.get("signature"));
    ops.rest_but(Owner::Block((key, kind)), step, &["status"], Join::Never);
}

/// Reads a delta, or a piece of a step's content, which has the same form, if its type is known.
fn read_content(content: Value<'_>, ops: &mut Ops) -> bool {
    let key = Key::Numbered;
    let mime_type = || content.get("mime_type").text();
    let mut of = Owner::CurrentBlock;
    match &*content.get("type").tag() {
        "text" | "text_annotation_delta" => {
            ops.append(key, Kind::Text, content.get("text"));
            ops.citations(key, content.get("annotations"));
            of = Owner::Block((key, Kind::Text));
        }
        "thought_summary" => read_summary(ops.object(content.get("content")), ops),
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
            ops.block(Key::New, Kind::Media, None, mime_type(), content.get("data").text());
        }
        _ => return false,
    }
    ops.rest(of, content);
    true
}

fn read_summary(summary: Value<'_>, ops: &mut Ops) {
    if summary.get("text").is_present() || matches!(&*summary.get("type").tag(), "" | "text") {
        ops.append(Key::Numbered, Kind::Reasoning, summary.get("text"));
        ops.rest(Owner::Block((Key::Numbered, Kind::Reasoning)), summary);
    } else {
        ops.other(Key::New, summary);
    }
}
