use stream_collapse::{Block, Content, ErrorClass, Stop};

use crate::encode::{
    ANY, Citations, ErrorLayout, Fitted, Form, Frames, Hole, Layout, Need, Object, Slot, Spot,
    Template, Text, UsageLayout, Writer, citations, embed, object, string,
};

pub const LAYOUT: Layout = Layout {
    writer: || Box::new(Events),
    is_serial: true,
    native,
    message: |fitted| Text::or_null(object! {"role": "assistant", "content": content(fitted)}),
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
        (Stop::Other, "pause_turn"),
        (Stop::Other, "compaction"),
    ],
    other_finish_reason: None,
    extras: &["container", "context_management"],
    choice_extras: &["stop_sequence", "stop_details"],
    usage: UsageLayout {
        is_required: true,
        is_at_both_ends: true,
        ..UsageLayout::of(&super::read::USAGE)
    },
    error: ErrorLayout {
        build: |error| Text::or_null(object! {"type": error.kind, "message": error.message}),
        by_class: |class| match class {
            ErrorClass::InvalidRequest | ErrorClass::ContextLength | ErrorClass::Filtered => {
                ("invalid_request_error", 400)
            }
            ErrorClass::Auth => ("authentication_error", 401),
            ErrorClass::Quota => ("billing_error", 402),
            ErrorClass::NotFound => ("not_found_error", 404),
            ErrorClass::TooLarge => ("request_too_large", 413),
            ErrorClass::RateLimit => ("rate_limit_error", 429),
            ErrorClass::Timeout => ("timeout_error", 504),
            ErrorClass::Overloaded => ("overloaded_error", 529),
            _ => ("api_error", 500),
        },
        overflow: "prompt is too long",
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
            escapes_id: true,
            extras: ANY,
            parses_arguments: form == Form::Native,
            ..Slot::PLAIN
        },
        Content::Other { kind, raw } if string(raw, "type")? == *kind && !is_understood(kind) => {
            Slot { id: Need::Optional, ..Slot::PLAIN }
        }
        _ => return None,
    })
}

#[derive(Debug)]
pub struct Events;

impl Writer for Events {
    fn start(&mut self, head: &Fitted, out: &mut Frames) {
        let start =
            message(head, Vec::new()).with("usage", &head.usage.clone().unwrap_or_default());
        let start = start.with("container", &head.extra.get("container"));
        out.typed("message_start", object! {"message": start});
    }

    fn open(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) -> Option<Template> {
        let (start, delta) = match &block.content {
            Content::Text { citations, .. } => {
                let citations = (!citations.is_empty()).then(Text::empty_list);
                let start = object! {"type": "text", "text": "", "citations": citations};
                (Text::or_null(start), Some(("text_delta", "text")))
            }
            Content::Reasoning { .. } => {
                let start = object! {"type": "thinking", "thinking": "", "signature": ""};
                (Text::or_null(start), Some(("thinking_delta", "thinking")))
            }
            Content::ToolCall { .. } => {
                (Text::or_null(tool_use(block, "{}")), Some(("input_json_delta", "partial_json")))
            }
            _ => (whole_block(block), None),
        };
        out.typed("content_block_start", object! {"index": spot.number, "content_block": start});
        let (kind, key) = delta?;
        let event = object! {"index": spot.number, "delta": object! {"type": kind, key: Hole}};
        Some(out.typed_template("content_block_delta", event))
    }

    fn close(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) {
        let cited =
            citations(block).iter().map(|it| object! {"type": "citations_delta", "citation": it});
        let signed =
            block.signature.iter().map(|it| object! {"type": "signature_delta", "signature": it});
        for delta in cited.chain(signed) {
            out.typed("content_block_delta", object! {"index": spot.number, "delta": delta});
        }
        if !spot.breaks_off {
            out.typed("content_block_stop", object! {"index": spot.number});
        }
    }

    fn end(&mut self, fitted: &Fitted, out: &mut Frames) {
        stop(fitted, object! {}, out);
        if let Some(error) = &fitted.error {
            out.typed("error", object! {"error": error.value});
        }
    }

    fn keep_alive(&mut self, out: &mut Frames) {
        out.typed("ping", object! {});
    }

    fn keeps_alive_with_event(&self) -> bool {
        true
    }
}

/// All of the ending but the error. `last` holds more members for `message_stop`.
pub fn stop(fitted: &Fitted, last: Object, out: &mut Frames) {
    if fitted.has_finished() {
        out.typed(
            "message_delta",
            object! {
                "delta": ending(fitted),
                "usage": fitted.usage.clone().unwrap_or_default(),
                "context_management": fitted.extra.get("context_management"),
            },
        );
    }
    if fitted.is_complete {
        out.typed("message_stop", last);
    }
}

fn content(fitted: &Fitted) -> Vec<Text> {
    fitted.blocks().iter().map(whole_block).collect()
}

pub fn native(fitted: &Fitted) -> Object {
    if let Some(error) = &fitted.error {
        return object! {"type": "error", "error": error.value};
    }
    let message = message(fitted, content(fitted));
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
        .followed_by(Object::of(&block.extra))
}
