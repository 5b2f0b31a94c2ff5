use stream_collapse::{Block, Content, ErrorClass, Kind, Stop};

use super::write_item::{Sort, output, sort};
use super::write_stream::Events;
use crate::dialects::openai_chat::write as chat;
use crate::encode::{
    ANY, Adapted, Citations, ErrorLayout, Form, Layout, Need, Object, Slot, Text, UsageLayout,
    Wording, object, string,
};

pub const LAYOUT: Layout = Layout {
    writer: || Box::<Events>::default(),
    is_serial: true,
    native,
    message: |adapted| Text::or_null(output(adapted)),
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
    members: &["id", "model", "status", "output", "usage", "error"],
    choice_members: None,
    usage: UsageLayout {
        total: &["total_tokens"],
        needs_counts: true,
        needs_details: true,
        ..UsageLayout::of(&super::read::USAGE)
    },
    error: ErrorLayout {
        build: |error| Text::or_null(object! {"code": error.kind, "message": error.message}),
        by_class: |class| {
            let status = Wording::usual_status(class);
            (
                chat::code(class).unwrap_or(if status < 500 {
                    "invalid_prompt"
                } else {
                    "server_error"
                }),
                status,
            )
        },
        // Codex retries any code that it does not know to be final, but for a plain overload.
        in_stream: |class| match class {
            ErrorClass::RateLimit | ErrorClass::Quota | ErrorClass::ContextLength => None,
            _ => Some(if class.is_retryable() { "server_error" } else { "invalid_prompt" }),
        },
        overflow: "Your input exceeds the context window of this model",
        kind: Need::Expected("server_error"),
        keeps_content: true,
        ..ErrorLayout::MESSAGE
    },
};

fn slot(block: &Block, _: Form) -> Option<Slot> {
    let part = Slot { has_typed_id: true, extras: ANY, ..Slot::PLAIN };
    let message = Slot { id: Need::Expected("msg_"), ..part.clone() };
    Some(match &block.content {
        Content::Text { .. } => Slot { citations: Citations::OnBlock, ..message },
        Content::Refusal { .. } => message,
        Content::Reasoning { .. } | Content::RedactedReasoning { .. } => {
            Slot { id: Need::Expected("rs_"), ..part }
        }
        Content::ToolCall { .. } => Slot {
            id: Need::Expected("call_"),
            item_id: Some(match sort(block) {
                Sort::Function => "fc_",
                Sort::Custom => "ctc_",
                _ => "",
            }),
            custom_type: Some("custom_tool_call"),
            extras: ANY,
            ..Slot::PLAIN
        },
        Content::WebSearch { .. } => {
            Slot { id: Need::Optional, extras: &["item_id", "phase"], ..Slot::PLAIN }
        }
        Content::Other { kind, raw }
            if string(raw, "type")? == *kind && !matches!(&**kind, "message" | "reasoning") =>
        {
            Slot { id: Need::Optional, extras: &["item_id", "phase"], ..Slot::PLAIN }
        }
        _ => return None,
    })
}

fn native(adapted: &Adapted) -> Object {
    let status = match &adapted.error {
        Some(error) if adapted.never_started() => return object! {"error": error.value},
        Some(_) => Some("failed"),
        None if adapted.has_finished() => adapted.finish_reason(),
        None => Some("in_progress"),
    };
    finished(adapted, status, &output(adapted))
}

pub fn finished(adapted: &Adapted, status: Option<&str>, items: &[Object]) -> Object {
    let cause = match adapted.choice().and_then(|choice| choice.stop) {
        Some(Stop::Length) => Some("max_output_tokens"),
        Some(Stop::Filtered) => Some("content_filter"),
        _ => None,
    };
    let details = cause.map(|cause| Text::or_null(object! {"reason": cause}));
    response(adapted, status, items).and(object! {
        "error": adapted.error.as_ref().map(|error| &error.value),
        "incomplete_details": adapted.extra.get("incomplete_details").map(Text::or_null).or(details),
        "usage": adapted.usage,
    })
}

/// A result does not keep the request's settings, so those that clients need are the defaults.
pub fn response(adapted: &Adapted, status: Option<&str>, items: &[Object]) -> Object {
    let response = object! {
        "id": adapted.id,
        "object": "response",
        "created_at": 0,
        "status": status,
        "error": Text::null(),
        "incomplete_details": Text::null(),
        "model": adapted.model,
        "output": items,
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": Text::empty_list(),
        "usage": Text::null(),
    };
    response.and(Object::of(&adapted.extra))
}
