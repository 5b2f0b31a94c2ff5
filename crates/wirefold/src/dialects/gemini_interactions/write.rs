use stream_collapse::{Block, Content, ErrorClass, Stop};

use crate::encode::{
    Adapted, Citations, ErrorLayout, Form, Frames, Hole, Layout, Need, Object, Slot, Spot,
    Template, Text, ToJson, UsageLayout, Wording, Writer, embed, object, string,
};

pub const LAYOUT: Layout = Layout {
    writer: || Box::new(Events),
    is_serial: false,
    native,
    message: |adapted| Text::or_null(steps(adapted)),
    family: "gemini-interactions",
    slot,
    id: Need::Expected("v1_"),
    model: Need::Optional,
    has_choices: false,
    has_logprobs: |_| false,
    ends_by_finishing: false,
    finish_reasons: &[
        (Stop::End, "completed"),
        (Stop::Length, "incomplete"),
        (Stop::ToolCalls, "requires_action"),
    ],
    other_finish_reason: Some("incomplete"),
    members: &["id", "model", "status", "steps", "usage", "error"],
    choice_members: None,
    usage: UsageLayout {
        total: &["total_tokens"],
        is_at_both_ends: true,
        ..UsageLayout::of(&super::read::USAGE)
    },
    error: ErrorLayout {
        build: |error| Text::or_null(object! {"code": error.kind, "message": error.message}),
        by_class: |class| match Wording::usual_status(class) {
            400 | 413 => ("invalid_request", 400),
            401 => ("authentication", 401),
            404 => ("not_found", 404),
            429 if class == ErrorClass::Quota => ("quota_exceeded", 429),
            429 => ("rate_limit_exceeded", 429),
            503 => ("service_unavailable", 503),
            504 => ("gateway_timeout", 504),
            _ => ("api_error", 500),
        },
        overflow: crate::dialects::gemini::write::LAYOUT.error.overflow,
        kind: Need::Optional,
        ..ErrorLayout::MESSAGE
    },
};

fn slot(block: &Block, form: Form) -> Option<Slot> {
    let is_understood = |kind| {
        matches!(kind, "model_output" | "thought" | "function_call" | "user_input" | "system_input")
    };
    Some(match &block.content {
        Content::Text { .. } => Slot { citations: Citations::OnBlock, ..Slot::PLAIN },
        Content::Reasoning { .. } => Slot { signature: true, ..Slot::PLAIN },
        Content::ToolCall { .. } => Slot {
            id: Need::Expected("call_"),
            signature: true,
            parses_arguments: form == Form::Native,
            ..Slot::PLAIN
        },
        Content::Audio { .. } | Content::Media { .. } => {
            Slot { mime_type: Need::Optional, ..Slot::PLAIN }
        }
        Content::Other { kind, raw } if string(raw, "type")? == *kind && !is_understood(kind) => {
            Slot { id: Need::Optional, ..Slot::PLAIN }
        }
        _ => return None,
    })
}

#[derive(Debug)]
struct Events;

impl Writer for Events {
    fn start(&mut self, head: &Adapted, out: &mut Frames) {
        // With no ending to come, the usage has nowhere else to go.
        let usage = head.usage.as_ref().filter(|_| !head.has_finished());
        let created = interaction(head, Some("in_progress")).with("usage", &usage);
        send("interaction.created", object! {"interaction": created}, out);
    }

    fn open(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) -> Option<Template> {
        let output = object! {"type": "model_output"};
        let (step, delta) = match &block.content {
            Content::Text { .. } => (Text::or_null(output), Some(plain_text(Hole))),
            Content::Reasoning { .. } => {
                let delta = object! {"type": "thought_summary", "content": plain_text(Hole)};
                (Text::or_null(object! {"type": "thought"}), Some(delta))
            }
            Content::ToolCall { .. } => {
                let delta = object! {"type": "arguments_delta", "arguments": Hole};
                (Text::or_null(call(block, "{}")), Some(delta))
            }
            Content::Other { kind, .. } if !is_content(kind) => (whole_step(block), None),
            _ => (Text::or_null(output), None),
        };
        send("step.start", object! {"index": spot.number, "step": step}, out);
        let event = object! {"index": spot.number, "delta": delta?, "event_type": "step.delta"};
        Some(out.template(Some("step.delta"), &event))
    }

    fn close(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) {
        let deltas: Vec<_> = match &block.content {
            Content::Text { citations, .. } => {
                let delta = |list| object! {"type": "text_annotation_delta", "annotations": list};
                Text::list(citations).map(delta).iter().map(Text::or_null).collect()
            }
            Content::Reasoning { .. } => {
                let delta = |it| object! {"type": "thought_signature", "signature": it};
                block.signature.iter().map(delta).map(Text::or_null).collect()
            }
            Content::Audio { data, .. } => {
                let pieces = out.audio_pieces(data, &inline(block, ""));
                pieces.map(|piece| Text::or_null(inline(block, piece))).collect()
            }
            Content::Media { data, .. } => vec![Text::or_null(inline(block, data))],
            Content::Other { kind, raw } if is_content(kind) => vec![Text::or_null(raw)],
            _ => Vec::new(),
        };
        for delta in deltas {
            send("step.delta", object! {"index": spot.number, "delta": delta}, out);
        }
        if !spot.breaks_off {
            send("step.stop", object! {"index": spot.number}, out);
        }
    }

    fn end(&mut self, adapted: &Adapted, out: &mut Frames) {
        if let Some(error) = &adapted.error {
            send("error", object! {"error": error.value}, out);
        }
        if adapted.has_finished() {
            let last = interaction(adapted, adapted.finish_reason()).with("usage", &adapted.usage);
            send("interaction.completed", object! {"interaction": last}, out);
        }
    }
}

fn send(name: &str, event: Object, out: &mut Frames) {
    out.event(name, &event.with("event_type", &name));
}

fn steps(adapted: &Adapted) -> Vec<Text> {
    adapted.blocks().iter().map(whole_step).collect()
}

fn native(adapted: &Adapted) -> Object {
    if let Some(error) = &adapted.error {
        return object! {"error": error.value};
    }
    let status = if adapted.has_finished() { adapted.finish_reason() } else { Some("in_progress") };
    interaction(adapted, status).and(object! {"steps": steps(adapted), "usage": adapted.usage})
}

fn interaction(adapted: &Adapted, status: Option<&str>) -> Object {
    object! {"id": adapted.id, "object": "interaction", "model": adapted.model, "status": status}
        .and(Object::of(&adapted.extra))
}

fn whole_step(block: &Block) -> Text {
    let output = |content| object! {"type": "model_output", "content": [content]};
    Text::or_null(match &block.content {
        Content::Text { text, citations } => {
            output(Text::or_null(plain_text(text).with("annotations", &Text::list(citations))))
        }
        Content::Reasoning { text } => {
            let summary = (!text.is_empty()).then(|| [plain_text(text)]);
            object! {"type": "thought", "summary": summary, "signature": block.signature}
        }
        Content::ToolCall { arguments, .. } => call(block, arguments),
        Content::Audio { data, .. } | Content::Media { data, .. } => {
            output(Text::or_null(inline(block, data)))
        }
        Content::Other { kind, raw } if is_content(kind) => output(Text::or_null(raw)),
        Content::Other { raw, .. } => return Text::or_null(raw),
        _ => return Text::null(),
    })
}

/// Whether an `Other` block belongs inside a step, as media given by its address does.
fn is_content(kind: &str) -> bool {
    matches!(kind, "audio" | "image" | "video" | "document")
}

fn plain_text(text: impl ToJson) -> Object {
    object! {"type": "text", "text": text}
}

fn call(block: &Block, arguments: &str) -> Object {
    object! {
        "type": "function_call",
        "id": block.id,
        "name": block.as_tool_call().map(|call| call.name),
        "arguments": embed(arguments),
        "signature": block.signature,
    }
}

fn inline(block: &Block, data: &str) -> Object {
    let (kind, mime_type) = match &block.content {
        Content::Media { mime_type, .. } => {
            match mime_type.as_deref().and_then(|it| it.split_once('/')) {
                Some(("image", _)) | None => ("image", mime_type),
                Some(("video", _)) => ("video", mime_type),
                Some(_) => ("document", mime_type),
            }
        }
        Content::Audio { mime_type, .. } => ("audio", mime_type),
        _ => ("document", &None),
    };
    object! {"type": kind, "mime_type": mime_type, "data": data}
}
