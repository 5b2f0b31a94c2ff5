use stream_collapse::{Block, Content, ErrorClass, Stop};

use crate::encode::{
    Adapted, Citations, ErrorLayout, Failure, Form, Frames, Hole, IdRule, Layout, Need, Object,
    Slot, Spot, Template, Text, UsageLayout, Writer, citations, embed, object, string,
};

pub const LAYOUT: Layout = Layout {
    writer: || Box::new(Events),
    is_serial: true,
    native,
    message: |adapted| Text::or_null(message(adapted)),
    family: "bedrock-converse",
    slot,
    id: Need::NoPlace,
    model: Need::NoPlace,
    has_choices: false,
    has_logprobs: |_| false,
    ends_by_finishing: false,
    finish_reasons: &[
        (Stop::End, "end_turn"),
        (Stop::End, "stop_sequence"),
        (Stop::Length, "max_tokens"),
        (Stop::Length, "model_context_window_exceeded"),
        (Stop::ToolCalls, "tool_use"),
        (Stop::Filtered, "content_filtered"),
        (Stop::Filtered, "guardrail_intervened"),
    ],
    other_finish_reason: None,
    members: &["output", "stopReason", "usage"],
    choice_members: Some(&["output", "content", "stopReason"]),
    usage: UsageLayout {
        total: &["totalTokens"],
        is_required: true,
        ..UsageLayout::of(&super::read::USAGE)
    },
    error: ErrorLayout {
        build: |error| Text::or_null(object! {"message": error.message}),
        // These are all that a stream may hold.
        by_class: |class| match class {
            ErrorClass::RateLimit | ErrorClass::Quota => ("throttlingException", 429),
            ErrorClass::Overloaded => ("serviceUnavailableException", 503),
            ErrorClass::Server => ("internalServerException", 500),
            ErrorClass::Timeout => ("modelStreamErrorException", 408),
            ErrorClass::Other => ("modelStreamErrorException", 424),
            ErrorClass::Auth => ("validationException", 403),
            ErrorClass::NotFound => ("validationException", 404),
            _ => ("validationException", 400),
        },
        overflow: "Input is too long for requested model",
        kind: Need::Expected("modelStreamErrorException"),
        has_kind_in_header: true,
        ..ErrorLayout::MESSAGE
    },
};

fn slot(block: &Block, form: Form) -> Option<Slot> {
    Some(match &block.content {
        Content::Text { .. } => Slot { citations: Citations::OnBlock, ..Slot::PLAIN },
        Content::Reasoning { .. } => Slot { signature: true, ..Slot::PLAIN },
        // Clients decode it, and fail on anything but base64.
        Content::RedactedReasoning { data }
            if base64_simd::STANDARD.check(data.as_bytes()).is_ok() =>
        {
            Slot::PLAIN
        }
        Content::ToolCall { .. } => Slot {
            id: Need::Required("tooluse_"),
            id_rule: Some(IdRule { others: b".:", max_len: 64 }),
            parses_arguments: form == Form::Native,
            ..Slot::PLAIN
        },
        Content::Other { kind, raw } if raw.as_str().starts_with('{') => match kind.as_str() {
            "text" | "reasoningContent" | "citationsContent" => return None,
            "toolUse" if string(raw, "type")? != "server_tool_use" => return None,
            _ => Slot { id: Need::Optional, ..Slot::PLAIN },
        },
        _ => return None,
    })
}

#[derive(Debug)]
struct Events;

impl Writer for Events {
    fn start(&mut self, _: &Adapted, out: &mut Frames) {
        out.event("messageStart", &object! {"role": "assistant"});
    }

    fn open(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) -> Option<Template> {
        let index = object! {"contentBlockIndex": spot.number};
        let delta = match &block.content {
            Content::Text { .. } => object! {"text": Hole},
            Content::Reasoning { .. } => object! {"reasoningContent": object! {"text": Hole}},
            Content::ToolCall { name, .. } => {
                let start = object! {"toolUse": object! {"toolUseId": block.id, "name": name}};
                out.event("contentBlockStart", &index.clone().with("start", &start));
                object! {"toolUse": object! {"input": Hole}}
            }
            _ => return None,
        };
        Some(out.template(Some("contentBlockDelta"), &index.with("delta", &delta)))
    }

    fn close(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) {
        let index = object! {"contentBlockIndex": spot.number};
        let reasoning = |content| object! {"reasoningContent": content};
        let mut deltas: Vec<_> =
            citations(block).iter().map(|it| object! {"citation": it}).collect();
        deltas.extend(block.signature.iter().map(|it| reasoning(object! {"signature": it})));
        match &block.content {
            Content::RedactedReasoning { data } => {
                deltas.push(reasoning(object! {"redactedContent": data}))
            }
            Content::Other { kind, raw } => {
                let mut start = Object::parse(raw.as_str()).unwrap_or_default();
                deltas.extend(split_off_delta(kind, &mut start));
                out.event(
                    "contentBlockStart",
                    &index.clone().with("start", &object! {}.with(kind.clone(), &start)),
                );
            }
            _ => {}
        }
        for delta in deltas {
            out.event("contentBlockDelta", &index.clone().with("delta", &delta));
        }
        if !spot.breaks_off {
            out.event("contentBlockStop", &index);
        }
    }

    fn end(&mut self, adapted: &Adapted, out: &mut Frames) {
        if adapted.has_finished() {
            out.event("messageStop", &ending(adapted));
        }
        if adapted.is_complete || adapted.usage.is_some() || !adapted.extra.is_empty() {
            out.event("metadata", &metadata(adapted));
        }
        if let Some(error) = &adapted.error {
            out.exception(error.kind.as_deref(), &error.value.0);
        }
    }
}

/// A start has no room for a server tool's input or result, or for an image's bytes.
fn split_off_delta(kind: &str, start: &mut Object) -> Option<Object> {
    Some(match kind {
        "toolUse" => object! {"toolUse": object! {"input": start.pop("input")?.0}},
        "toolResult" => object! {"toolResult": start.pop("content")?},
        "image" => object! {"image": object! {"source": take_source(start)?}},
        _ => return None,
    })
}

/// An image that was streamed has its bytes at the top.
fn take_source(image: &mut Object) -> Option<Text> {
    let streamed = image.pop("bytes").map(|bytes| Text::or_null(object! {"bytes": bytes}));
    streamed.or_else(|| image.pop("source"))
}

fn native(adapted: &Adapted) -> Object {
    if let Some(error) = &adapted.error {
        return error_body(error);
    }
    let output = object! {"message": message(adapted)};
    object! {"output": output}.and(ending(adapted)).and(metadata(adapted))
}

fn message(adapted: &Adapted) -> Object {
    let content: Vec<_> = adapted.blocks().iter().map(whole_block).collect();
    object! {"role": "assistant", "content": content}
}

pub fn error_body(error: &Failure) -> Object {
    let sent = Object::parse(&error.value.0).filter(|body| body.get("message").is_some());
    sent.unwrap_or_else(|| object! {"message": error.message})
}

fn whole_block(block: &Block) -> Option<Object> {
    Some(match &block.content {
        Content::Text { text, citations } if citations.is_empty() => object! {"text": text},
        Content::Text { text, citations } => {
            let cited = object! {"content": [object! {"text": text}], "citations": citations};
            object! {"citationsContent": cited}
        }
        Content::Reasoning { text } => {
            let reasoning = object! {"text": text, "signature": block.signature};
            object! {"reasoningContent": object! {"reasoningText": reasoning}}
        }
        Content::RedactedReasoning { data } => {
            object! {"reasoningContent": object! {"redactedContent": data}}
        }
        Content::ToolCall { name, arguments } => {
            let call = object! {"toolUseId": block.id, "name": name, "input": embed(arguments)};
            object! {"toolUse": call}
        }
        Content::Other { kind, raw } if kind == "image" => {
            let mut image = Object::parse(raw.as_str())?;
            let source = take_source(&mut image);
            object! {}.with(kind.clone(), &image.with("source", &source))
        }
        Content::Other { kind, raw } => object! {}.with(kind.clone(), &raw),
        _ => return None,
    })
}

fn ending(adapted: &Adapted) -> Object {
    object! {"stopReason": adapted.finish_reason()}.and(adapted.choice_extras())
}

fn metadata(adapted: &Adapted) -> Object {
    object! {"usage": adapted.usage, "metrics": object! {"latencyMs": 0}}
        .and(Object::of(&adapted.extra))
}
