use stream_collapse::{Block, Content, Stop};

use crate::encode::{
    Citations, ErrorLayout, Fitted, Form, Frames, Layout, Need, Object, Slot, Text, UsageLayout,
    embed, object, string,
};

pub const LAYOUT: Layout = Layout {
    stream,
    native,
    family: "anthropic",
    slot,
    id: Need::Expected("msg_"),
    model: Need::Expected("unknown"),
    has_choices: false,
    has_logprobs: |_| false,
    ends_by_finishing: false,
    finish_reasons: &[
        (Stop::End, "end_turn"),
        (Stop::End, "stop_sequence"),
        (Stop::Length, "max_tokens"),
        (Stop::Length, "model_context_window_exceeded"),
        (Stop::ToolCalls, "tool_use"),
        (Stop::Filtered, "refusal"),
    ],
    other_finish_reason: None,
    extras: &["container", "context_management"],
    choice_extras: &["stop_sequence", "stop_details"],
    usage: UsageLayout { is_required: true, ..UsageLayout::of(&super::read::USAGE) },
    error: ErrorLayout {
        build: |message, kind| Text::or_null(object! {"type": kind, "message": message}),
        kind: Need::Expected("api_error"),
        ..ErrorLayout::MESSAGE
    },
};

fn slot(block: &Block, form: Form) -> Option<Slot> {
    let is_understood =
        |kind| matches!(kind, "text" | "thinking" | "redacted_thinking" | "tool_use");
    Some(match &block.content {
        Content::Text { .. } => Slot { citations: Citations::OnBlock, ..Slot::PLAIN },
        Content::Reasoning { .. } => Slot { signature: true, ..Slot::PLAIN },
        Content::RedactedReasoning { .. } => Slot::PLAIN,
        Content::ToolCall { .. } => Slot {
            id: Need::Required("toolu_"),
            extras: &["caller"],
            parses_arguments: form == Form::Native,
            ..Slot::PLAIN
        },
        Content::Other { kind, raw } if string(raw, "type")? == *kind && !is_understood(kind) => {
            Slot { id: Need::Optional, ..Slot::PLAIN }
        }
        _ => return None,
    })
}

fn stream(fitted: &Fitted, out: &mut Frames) {
    events(fitted, object! {}, out);
    if let Some(error) = &fitted.error {
        out.typed("error", object! {"error": error.value});
    }
}

/// Everything but the error. `last` holds more members for `message_stop`.
pub fn events(fitted: &Fitted, last: Object, out: &mut Frames) {
    if fitted.never_started() {
        return;
    }
    let usage = fitted.usage.clone().unwrap_or_default();
    let start = message(fitted, Vec::new()).with("usage", &usage);
    out.typed(
        "message_start",
        object! {"message": start.with("container", &fitted.extra.get("container"))},
    );
    for (index, block) in fitted.blocks().iter().enumerate() {
        stream_block(index, block, out);
        if !fitted.breaks_off_in(index) {
            out.typed("content_block_stop", object! {"index": index});
        }
    }
    if fitted.has_finished() {
        out.typed(
            "message_delta",
            object! {
                "delta": ending(fitted),
                "usage": usage,
                "context_management": fitted.extra.get("context_management"),
            },
        );
    }
    if fitted.is_complete {
        out.typed("message_stop", last);
    }
}

fn stream_block(index: usize, block: &Block, out: &mut Frames) {
    let start = match &block.content {
        Content::Text { citations, .. } => {
            let citations = (!citations.is_empty()).then(Text::empty_list);
            Text::or_null(object! {"type": "text", "text": "", "citations": citations})
        }
        Content::Reasoning { .. } => {
            Text::or_null(object! {"type": "thinking", "thinking": "", "signature": ""})
        }
        Content::ToolCall { .. } => Text::or_null(tool_use(block, "{}")),
        _ => whole_block(block),
    };
    out.typed("content_block_start", object! {"index": index, "content_block": start});

    let deltas: Vec<_> = match &block.content {
        Content::Text { text, citations } => {
            let citations =
                citations.iter().map(|it| object! {"type": "citations_delta", "citation": it});
            citations
                .chain(out.pieces(text).map(|it| object! {"type": "text_delta", "text": it}))
                .collect()
        }
        Content::Reasoning { text } => {
            let pieces =
                out.pieces(text).map(|it| object! {"type": "thinking_delta", "thinking": it});
            let signature = block.signature.iter();
            pieces
                .chain(signature.map(|it| object! {"type": "signature_delta", "signature": it}))
                .collect()
        }
        Content::ToolCall { arguments, .. } => out
            .pieces(arguments)
            .map(|it| object! {"type": "input_json_delta", "partial_json": it})
            .collect(),
        _ => Vec::new(),
    };
    for delta in deltas {
        out.typed("content_block_delta", object! {"index": index, "delta": delta});
    }
}

pub fn native(fitted: &Fitted) -> Object {
    if let Some(error) = &fitted.error {
        return object! {"type": "error", "error": error.value};
    }
    let message = message(fitted, fitted.blocks().iter().map(whole_block).collect());
    message.and(ending(fitted)).with("usage", &fitted.usage).and(Object::of(&fitted.extra))
}

fn message(fitted: &Fitted, content: Vec<Text>) -> Object {
    object! {
        "id": fitted.id,
        "type": "message",
        "role": "assistant",
        "model": fitted.model,
        "content": content,
        "stop_reason": Text::null(),
        "stop_sequence": Text::null(),
    }
}

fn ending(fitted: &Fitted) -> Object {
    let ending = object! {
        "stop_reason": Text::or_null(fitted.finish_reason()),
        "stop_sequence": Text::null(),
        "container": fitted.extra.get("container"),
    };
    ending.and(fitted.choice_extras())
}

fn whole_block(block: &Block) -> Text {
    Text::or_null(match &block.content {
        Content::Text { text, citations } => {
            object! {"type": "text", "text": text, "citations": Text::list(citations)}
        }
        Content::Reasoning { text } => {
            let signature = block.signature.as_deref().unwrap_or_default();
            object! {"type": "thinking", "thinking": text, "signature": signature}
        }
        Content::RedactedReasoning { data } => object! {"type": "redacted_thinking", "data": data},
        Content::ToolCall { arguments, .. } => tool_use(block, arguments),
        Content::Other { raw, .. } => return Text::or_null(raw),
        _ => return Text::null(),
    })
}

fn tool_use(block: &Block, arguments: &str) -> Object {
    let name = block.as_tool_call().map(|call| call.name);
    object! {"type": "tool_use", "id": block.id, "name": name, "input": embed(arguments)}
        .and(Object::of(&block.extra))
}
