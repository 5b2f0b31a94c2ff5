use std::mem;

use stream_collapse::{Block, Content, Kind, Stop};

use super::write_item::{Item, Sort, items};
use crate::encode::{
    Citations, ErrorLayout, Fitted, Form, Frames, Layout, Need, Object, Slot, Text, UsageLayout,
    object, string,
};

pub const LAYOUT: Layout = Layout {
    stream,
    native,
    family: "openai-responses",
    slot,
    id: Need::Expected("resp_"),
    model: Need::Expected("unknown"),
    has_choices: false,
    has_logprobs: |blocks| blocks.iter().any(|block| block.kind() == Kind::Text),
    ends_by_finishing: false,
    finish_reasons: &[
        (Stop::End, "completed"),
        (Stop::Length, "incomplete"),
        (Stop::ToolCalls, "completed"),
        (Stop::Filtered, "incomplete"),
    ],
    other_finish_reason: Some("incomplete"),
    extras: &["created_at", "service_tier", "incomplete_details", "citations"],
    choice_extras: &[],
    usage: UsageLayout {
        total: &["total_tokens"],
        needs_details: true,
        ..UsageLayout::of(&super::read::USAGE)
    },
    error: ErrorLayout {
        build: |message, kind| Text::or_null(object! {"code": kind, "message": message}),
        kind: Need::Expected("server_error"),
        keeps_content: true,
        ..ErrorLayout::MESSAGE
    },
};

fn slot(block: &Block, _: Form) -> Option<Slot> {
    let message = Slot { id: Need::Expected("msg_"), extras: &["phase"], ..Slot::PLAIN };
    Some(match &block.content {
        Content::Text { .. } => Slot { citations: Citations::OnBlock, ..message },
        Content::Refusal { .. } => message,
        Content::Reasoning { .. } | Content::RedactedReasoning { .. } => {
            Slot { id: Need::Expected("rs_"), ..Slot::PLAIN }
        }
        Content::ToolCall { .. } => {
            Slot { id: Need::Expected("call_"), extras: &["namespace", "item_id"], ..Slot::PLAIN }
        }
        Content::WebSearch { .. } => Slot { id: Need::Optional, ..Slot::PLAIN },
        Content::Other { kind, raw }
            if string(raw, "type")? == *kind && !matches!(&**kind, "message" | "reasoning") =>
        {
            Slot { id: Need::Optional, ..Slot::PLAIN }
        }
        _ => return None,
    })
}

fn stream(fitted: &Fitted, out: &mut Frames) {
    let items = items(fitted, Form::Stream);
    if !fitted.never_started() {
        // With no ending to come, the usage has nowhere else to go.
        let usage = fitted.usage.as_ref().filter(|_| !fitted.has_finished());
        let response = response(fitted, Some("in_progress"), &[]).with("usage", &usage);
        send("response.created", object! {"response": response}, out);
        send("response.in_progress", object! {"response": response}, out);
    }
    for (index, item) in items.iter().enumerate() {
        // Some content is only ever sent in a finished item.
        let is_streamed = |block: &Block| {
            matches!(block.kind(), Kind::Text | Kind::Reasoning | Kind::Refusal | Kind::ToolCall)
        };
        let breaks_off = !fitted.has_finished() && index + 1 == items.len();
        let is_done = !(breaks_off && item.blocks.iter().all(is_streamed));
        stream_item(index, item, is_done, out);
    }

    let status = fitted.finish_reason();
    if let Some(error) = fitted.error.as_ref().filter(|_| status != Some("failed")) {
        // The reference has the error's members at the top, and the service nests them.
        let event = object! {
            "code": Text::or_null(&error.kind),
            "message": error.message,
            "param": Text::null(),
            "error": error.value,
        };
        send("error", event, out);
    }
    if fitted.has_finished() {
        let name = match status {
            Some("failed") => "response.failed",
            Some("completed") | None => "response.completed",
            Some(_) => "response.incomplete",
        };
        send(name, object! {"response": finished(fitted, status, &items)}, out);
    }
}

fn send(name: &str, event: Object, out: &mut Frames) {
    out.typed(name, object! {"sequence_number": out.count()}.and(event));
}

fn stream_item(index: usize, item: &Item<'_>, is_done: bool, out: &mut Frames) {
    send("response.output_item.added", object! {"output_index": index, "item": item.added()}, out);
    let mut logprobs = item.logprobs;
    let place = object! {"item_id": item.id(), "output_index": index};
    for (position, (block, part)) in item.blocks.iter().zip(item.parts()).enumerate() {
        let is_done = is_done || position + 1 < item.blocks.len();
        let (subject, key, text) = match (&block.content, item.sort) {
            (Content::Text { text, .. }, _) => ("output_text", "text", text),
            (Content::Refusal { text }, _) => ("refusal", "refusal", text),
            (Content::Reasoning { text }, _) => ("reasoning_summary_text", "text", text),
            (Content::ToolCall { arguments, .. }, Sort::Function) => {
                ("function_call_arguments", "arguments", arguments)
            }
            (Content::ToolCall { arguments, .. }, Sort::Custom) => {
                ("custom_tool_call_input", "input", arguments)
            }
            (_, Sort::Message) => ("", "", &String::new()),
            _ => continue,
        };
        let (holder, numbering) = match item.sort {
            Sort::Reasoning => ("reasoning_summary_part", "summary_index"),
            _ => ("content_part", "content_index"),
        };
        let place = place.clone().with(numbering, &part.as_ref().map(|_| position));
        let emit = |subject: &str, stage: &str, event: Object, out: &mut Frames| {
            send(&format!("response.{subject}.{stage}"), place.clone().and(event), out);
        };
        let no_logprobs = (block.kind() == Kind::Text).then(Text::empty_list);

        if let Some(part) = &part {
            let blank = object! {"annotations": no_logprobs, "logprobs": no_logprobs, key: ""};
            let part = if key.is_empty() { part.clone() } else { part.clone().and(blank) };
            emit(holder, "added", object! {"part": part}, out);
        }
        for piece in out.pieces(text) {
            let logprobs = no_logprobs.as_ref().map(|_| mem::take(&mut logprobs));
            emit(subject, "delta", object! {"delta": piece, "logprobs": logprobs}, out);
        }
        if let Content::Text { citations, .. } = &block.content {
            for (index, citation) in citations.iter().enumerate() {
                let event = object! {"annotation_index": index, "annotation": citation};
                emit("output_text.annotation", "added", event, out);
            }
        }
        if is_done && !key.is_empty() {
            let name = block.as_tool_call().map(|call| call.name);
            emit(subject, "done", object! {"name": name, key: text, "logprobs": no_logprobs}, out);
        }
        if is_done && part.is_some() {
            emit(holder, "done", object! {"part": part}, out);
        }
    }
    if is_done {
        send(
            "response.output_item.done",
            object! {"output_index": index, "item": item.done()},
            out,
        );
    }
}

fn native(fitted: &Fitted) -> Object {
    let status = match &fitted.error {
        Some(error) if fitted.never_started() => return object! {"error": error.value},
        Some(_) => Some("failed"),
        None if fitted.has_finished() => fitted.finish_reason(),
        None => Some("in_progress"),
    };
    finished(fitted, status, &items(fitted, Form::Native))
}

fn finished(fitted: &Fitted, status: Option<&str>, items: &[Item<'_>]) -> Object {
    let cause = match fitted.choice().and_then(|choice| choice.stop) {
        Some(Stop::Length) => Some("max_output_tokens"),
        Some(Stop::Filtered) => Some("content_filter"),
        _ => None,
    };
    let details = cause.map(|cause| Text::or_null(object! {"reason": cause}));
    response(fitted, status, items).and(object! {
        "error": fitted.error.as_ref().map(|error| &error.value),
        "incomplete_details": fitted.extra.get("incomplete_details").map(Text::or_null).or(details),
        "usage": fitted.usage,
    })
}

/// A result does not keep the request's settings, so those that clients need are the defaults.
fn response(fitted: &Fitted, status: Option<&str>, items: &[Item<'_>]) -> Object {
    let response = object! {
        "id": fitted.id,
        "object": "response",
        "created_at": 0,
        "status": status,
        "error": Text::null(),
        "incomplete_details": Text::null(),
        "model": fitted.model,
        "output": items.iter().map(Item::done).collect::<Vec<_>>(),
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": Text::empty_list(),
        "usage": Text::null(),
    };
    response.and(Object::of(&fitted.extra))
}
