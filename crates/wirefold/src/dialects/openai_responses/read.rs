use json_shape::Value;
use stream_collapse::{Kind, Stop};

use super::op::{Address, Class, ItemOp, Occasion, Place, Stage};
use super::read_item::{filled, part_text, read_item, read_part};
use crate::apply::{AudioPiece, Join, Number, Op, Owner, Word, failure_of, known_code, stop_of};
use crate::dialects::Payload;
pub use crate::dialects::openai_usage::RESPONSES as USAGE;
use crate::dialects::openai_usage::read_openai_usage;
use crate::dialects::vocabulary::{Ops, entries, number};

/// The request's settings, which a response echoes, and what its events say again.
const ECHOED: &[&str] = &[
    "background",
    "frequency_penalty",
    "include",
    "input",
    "instructions",
    "max_output_tokens",
    "max_tool_calls",
    "metadata",
    "output",
    "parallel_tool_calls",
    "presence_penalty",
    "previous_response_id",
    "prompt",
    "prompt_cache_key",
    "prompt_cache_options",
    "prompt_cache_retention",
    "reasoning",
    "safety_identifier",
    "status",
    "store",
    "stream",
    "stream_options",
    "temperature",
    "text",
    "tool_choice",
    "tools",
    "top_logprobs",
    "top_p",
    "truncation",
    "user",
];

/// Where an event belongs, and what a `.done` event repeats of its item.
const PLACES: &[&str] = &[
    "item_id",
    "output_index",
    "content_index",
    "summary_index",
    "annotation_index",
    "response_id",
    "logprobs",
    "name",
    "call_id",
    "code",
    "arguments",
    "transcript",
    "status",
];

pub fn recognises(payload: Payload<'_>) -> bool {
    payload.event_type("type").starts_with("response.") || is_body(payload.json)
}

fn is_body(json: Value<'_>) -> bool {
    json.get("object").is("response")
        || json.get("output").is_array() && json.get("status").is_string()
}

pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    let json = payload.json;
    let (event, number) = (payload.event_type("type"), json.get("sequence_number"));
    // A keep-alive with no number is no part of the count.
    if number.is_number() || event.starts_with("response.") {
        ops.push(ItemOp::Sequence(number.is_number().then(|| number.json()).flatten()));
    }
    ops.only_choice();
    let Some(name) = event.strip_prefix("response.") else {
        if !is_body(json) {
            return ops.unknown(&event);
        }
        let status = json.get("status").tag();
        ops.starts();
        return read_response(json, &status, !matches!(&*status, "queued" | "in_progress"), ops);
    };
    match (name, name.rsplit_once('.')) {
        ("output_item.added", _) => read_item(index(json), json.get("item"), Occasion::Added, ops),
        ("output_item.done", _) => read_item(index(json), json.get("item"), Occasion::Done, ops),
        ("output_text.annotation.added", _) => {
            select(json, Class::Message, Occasion::Part, ops);
            if let Some(citation) = json.get("annotation").json() {
                ops.extend([ItemOp::Once, ItemOp::Cite(place(json), citation)]);
            }
        }
        ("error", _) => return ops.fail(json),
        ("created" | "queued" | "in_progress", _) => {
            ops.signs.starts = name == "created";
            read_response(json.get("response"), name, false, ops);
        }
        ("completed" | "incomplete" | "failed" | "cancelled" | "done", _) => {
            read_response(ops.object(json.get("response")), name, true, ops)
        }
        // The finished item has all that these say.
        (
            _,
            Some(("shell_call_command" | "shell_call_output_content", "added" | "delta" | "done")),
        ) => {
            for name in ["command", "command_index", "delta", "output"] {
                json.get(name).take();
            }
        }
        ("compaction.compacting" | "image_generation_call.partial_image", _) => {}
        (_, Some((subject, stage))) if read_progress(subject, stage, json, ops) => {}
        _ => return ops.unknown(&event),
    }
    ops.rest_but(Owner::Response, json, PLACES, Join::Never);
}

/// Tells whether the event is known.
fn read_progress(subject: &str, stage: &str, json: Value<'_>, ops: &mut Ops) -> bool {
    let stage = match stage {
        "delta" => Stage::Delta,
        "done" => Stage::Done,
        "added" => Stage::Added,
        "in_progress" | "searching" | "interpreting" | "generating" | "completed" | "failed" => {
            return subject.ends_with("_call") || subject == "mcp_list_tools";
        }
        _ => return false,
    };
    match subject {
        "output_text" => read_text(Kind::Text, "text", stage, json, ops),
        "reasoning_summary_text" | "reasoning_text" | "reasoning" => {
            read_text(Kind::Reasoning, "text", stage, json, ops)
        }
        "refusal" => read_text(Kind::Refusal, "refusal", stage, json, ops),
        "function_call_arguments" => read_text(Kind::ToolCall, "arguments", stage, json, ops),
        "custom_tool_call_input" => read_text(Kind::ToolCall, "input", stage, json, ops),
        "content_part" | "reasoning_part" | "reasoning_summary_part" => {
            let part = ops.object(json.get("part"));
            // Any other part comes with its finished item.
            let Some((kind, _)) = part_text(part) else { return part.take().is_present() };
            select(json, Class::of(kind), Occasion::Part, ops);
            read_part(
                place(json),
                part,
                if stage == Stage::Done { stage } else { Stage::Added },
                false,
                ops,
            );
        }
        "audio" | "audio.transcript" if stage == Stage::Delta => {
            let piece = ops.token(json.get("delta"));
            let (data, transcript) = if subject == "audio" { (piece, None) } else { (None, piece) };
            ops.push(ItemOp::Once);
            ops.push(Op::Audio(AudioPiece { data, transcript, ..AudioPiece::default() }));
        }
        "audio" | "audio.transcript" => {}
        "code_interpreter_call_code" => merge("code", stage, json, ops),
        "mcp_call_arguments" => merge("arguments", stage, json, ops),
        _ => return false,
    }
    true
}

/// A `.done` event has all of the text, in the member `whole`.
fn read_text(kind: Kind, whole: &str, stage: Stage, json: Value<'_>, ops: &mut Ops) {
    let to = if kind == Kind::ToolCall { Place::Part(Number::Fixed(0)) } else { place(json) };
    let (why, text) = match stage {
        Stage::Delta => (Occasion::Delta, ops.piece(kind, json.get("delta"))),
        _ => (Occasion::Part, filled(json.get(whole))),
    };
    select(json, Class::of(kind), why, ops);
    match text {
        Some(text) => ops.push(ItemOp::Text { to, kind, stage, text }),
        None if (kind, stage) == (Kind::ToolCall, Stage::Delta) => ops.push(ItemOp::Expect),
        None => {}
    }
    if stage == Stage::Delta {
        ops.extend(
            entries(json.get("logprobs")).filter_map(|entry| entry.json().map(ItemOp::Logprob)),
        );
    }
}

/// Keeps the progress of a tool that the server runs, for when the stream is cut before it is done.
fn merge(field: &'static str, stage: Stage, json: Value<'_>, ops: &mut Ops) {
    if let Some(value) = ops.token(json.get("delta")).filter(|_| stage == Stage::Delta) {
        select(json, Class::Tool, Occasion::Delta, ops);
        ops.extend([ItemOp::Once, ItemOp::Progress { field, value }]);
    }
}

fn select(json: Value<'_>, class: Class, why: Occasion, ops: &mut Ops) {
    let item = Address {
        index: index(json),
        id: json.get("item_id").text(),
        call_id: None,
        json: None,
        class,
    };
    ops.push(ItemOp::Select { item, why, steps: 0 });
}

fn index(json: Value<'_>) -> Option<Number> {
    Some(json.get("output_index")).filter(|index| index.is_present()).map(number)
}

fn place(json: Value<'_>) -> Place<Number> {
    let summary = json.get("summary_index");
    Place::Part(if summary.is_present() {
        !number(summary)
    } else {
        number(json.get("content_index"))
    })
}

fn read_response(response: Value<'_>, event: &str, is_final: bool, ops: &mut Ops) {
    ops.identify(response.get("id"), response.get("model"));
    if is_final {
        let output = response.get("output");
        let ids = output.items().flat_map(|item| [item.get("id"), item.get("call_id")]);
        ops.extend(ids.filter_map(|id| id.text().map(ItemOp::Reserve)));
        for (position, item) in (0..).map(Number::Fixed).zip(ops.objects(output)) {
            read_item(Some(position), item, Occasion::Recap, ops);
        }
    }
    ops.error(response.get("error"));
    if is_final {
        read_status(response, event, ops);
        ops.push(Op::End);
    }
    read_openai_usage(response.get("usage"), &USAGE, ops);
    ops.rest_but(Owner::Response, response, ECHOED, Join::Never);
}

/// The `event` that ends a response stands in for a status that it lacks.
fn read_status(response: Value<'_>, event: &str, ops: &mut Ops) {
    let (status, cause) =
        (response.get("status"), response.get("incomplete_details").get("reason"));
    let stop = match stop_of(&cause.tag()) {
        stop @ (Stop::Length | Stop::Filtered) => stop,
        _ if event == "incomplete" => Stop::Other,
        _ => stop_of(&status.tag()),
    };
    let reason = status.text().filter(|_| !status.tag().trim().is_empty()).map(Word::Sent);
    let reason = reason.or((event == "incomplete").then_some(Word::Fixed("")));
    ops.extend(reason.map(|reason| Op::Finish { reason, stop, ends_stream: false }));
    ops.check_reason(cause);
    ops.check_reason(status);
    if let Some(word) = known_code(event).filter(|word| failure_of(word).is_some()) {
        ops.push(Op::Failed(Word::Fixed(word)));
        ops.failed = true;
    }
}
