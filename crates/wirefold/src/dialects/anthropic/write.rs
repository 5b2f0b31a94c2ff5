use stream_collapse::{Block, Content, ErrorClass, Stop};

use crate::encode::{
    ANY, Adapted, Citations, ErrorLayout, Form, Frames, Hole, IdRule, Layout, Need, Object, Slot,
    Spot, Template, Text, UsageLayout, Writer, citations, embed, object, string,
};

/// A body has the members of its response and of its choice side by side.
const MEMBERS: &[&str] =
    &["id", "model", "message", "content", "delta", "stop_reason", "usage", "error"];

pub const LAYOUT: Layout = Layout {
    writer: || Box::new(Events { end }),
    is_serial: true,
    native,
    message: |adapted| Text::or_null(object! {"role": "assistant", "content": content(adapted)}),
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
    members: MEMBERS,
    choice_members: Some(MEMBERS),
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
        Content::Text { .. } => Slot { citations: Citations::OnBlock, extras: ANY, ..Slot::PLAIN },
        Content::Reasoning { .. } => Slot { signature: true, extras: ANY, ..Slot::PLAIN },
        Content::RedactedReasoning { .. } => Slot::PLAIN,
        Content::ToolCall { .. } => Slot {
            id: Need::Required("toolu_"),
            id_rule: Some(IdRule { others: b"", max_len: usize::MAX }),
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
pub struct Events {
    /// Bedrock has its own.
    pub end: fn(&Adapted, &mut Frames),
}

impl Writer for Events {
    fn start(&mut self, head: &Adapted, out: &mut Frames) {
        let start =
            message(head, Vec::new()).with("usage", &head.usage.clone().unwrap_or_default());
        let mut extra = head.extra.clone();
        extra.retain(|key, _| key != "context_management" && !key.starts_with("amazon-bedrock-"));
        let start = start.followed_by(Object::of(&extra));
        out.typed("message_start", object! {"message": start});
    }

    fn open(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) -> Option<Template> {
        let (start, delta) = match &block.content {
            Content::Text { citations, .. } => {
                let citations = (!citations.is_empty()).then(Text::empty_list);
                let start = object! {"type": "text", "text": "", "citations": citations};
                (
                    Text::or_null(start.followed_by(Object::of(&block.extra))),
                    Some(("text_delta", "text")),
                )
            }
            Content::Reasoning { .. } => {
                let start = object! {"type": "thinking", "thinking": "", "signature": ""};
                (
                    Text::or_null(start.followed_by(Object::of(&block.extra))),
                    Some(("thinking_delta", "thinking")),
                )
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

    fn withdraw(&mut self, number: usize, out: &mut Frames) -> bool {
        out.typed("content_block_stop", object! {"index": number, "incomplete": true});
        true
    }

    fn end(&mut self, adapted: &Adapted, out: &mut Frames) {
        (self.end)(adapted, out);
    }

    fn keep_alive(&mut self, out: &mut Frames) {
        out.typed("ping", object! {});
    }

    fn keeps_alive_with_event(&self) -> bool {
        true
    }
}

fn end(adapted: &Adapted, out: &mut Frames) {
    stop(adapted, object! {}, out);
    if let Some(error) = &adapted.error {
        out.typed("error", object! {"error": error.value});
    }
}

/// All of the ending but the error. `last` holds more members for `message_stop`.
pub fn stop(adapted: &Adapted, last: Object, out: &mut Frames) {
    if adapted.has_finished() {
        let mut extra = adapted.extra.clone();
        extra.retain(|key, _| key != "container" && last.get(key).is_none());
        let usage = adapted.usage.clone().unwrap_or_default();
        let event = object! {"type": "message_delta", "delta": ending(adapted), "usage": usage};
        out.event("message_delta", &event.followed_by(Object::of(&extra)));
    }
    if adapted.is_complete {
        out.typed("message_stop", last);
    }
}

fn content(adapted: &Adapted) -> Vec<Text> {
    adapted.blocks().iter().map(whole_block).collect()
}

pub fn native(adapted: &Adapted) -> Object {
    if let Some(error) = &adapted.error {
        return object! {"type": "error", "error": error.value};
    }
    let message = message(adapted, content(adapted));
    message.and(ending(adapted)).with("usage", &adapted.usage).and(Object::of(&adapted.extra))
}

fn message(adapted: &Adapted, content: Vec<Text>) -> Object {
    object! {
        "id": adapted.id,
        "type": "message",
        "role": "assistant",
        "model": adapted.model,
        "content": content,
        "stop_reason": Text::null(),
        "stop_sequence": Text::null(),
    }
}

fn ending(adapted: &Adapted) -> Object {
    let ending = object! {
        "stop_reason": Text::or_null(adapted.finish_reason()),
        "stop_sequence": Text::null(),
        "container": adapted.extra.get("container"),
    };
    ending.and(adapted.choice_extras())
}

fn whole_block(block: &Block) -> Text {
    let whole = match &block.content {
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
    };
    Text::or_null(whole.followed_by(Object::of(&block.extra)))
}

fn tool_use(block: &Block, arguments: &str) -> Object {
    let name = block.as_tool_call().map(|call| call.name);
    object! {"type": "tool_use", "id": block.id, "name": name, "input": embed(arguments)}
        .followed_by(Object::of(&block.extra))
}
