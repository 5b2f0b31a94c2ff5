use stream_collapse::{Block, Content, Stop};

use crate::encode::{
    Citations, ErrorLayout, Fitted, Form, Frames, Layout, Need, Object, Slot, Text, UsageLayout,
    embed, object, string,
};

pub const LAYOUT: Layout = Layout {
    stream,
    native,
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
    extras: &["created", "service_tier"],
    choice_extras: &[],
    usage: UsageLayout { total: &["total_tokens"], ..UsageLayout::of(&super::read::USAGE) },
    error: ErrorLayout {
        build: |message, kind| Text::or_null(object! {"code": kind, "message": message}),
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

fn stream(fitted: &Fitted, out: &mut Frames) {
    if !fitted.never_started() {
        // With no ending to come, the usage has nowhere else to go.
        let usage = fitted.usage.as_ref().filter(|_| !fitted.has_finished());
        let created = interaction(fitted, Some("in_progress")).with("usage", &usage);
        send("interaction.created", object! {"interaction": created}, out);
    }
    for (index, block) in fitted.blocks().iter().enumerate() {
        let (step, deltas) = step_events(block, out);
        send("step.start", object! {"index": index, "step": step}, out);
        for delta in deltas {
            send("step.delta", object! {"index": index, "delta": delta}, out);
        }
        if !fitted.breaks_off_in(index) {
            send("step.stop", object! {"index": index}, out);
        }
    }
    if let Some(error) = &fitted.error {
        send("error", object! {"error": error.value}, out);
    }
    if fitted.has_finished() {
        let last = interaction(fitted, fitted.finish_reason()).with("usage", &fitted.usage);
        send("interaction.completed", object! {"interaction": last}, out);
    }
}

fn send(name: &str, event: Object, out: &mut Frames) {
    out.event(name, &event.with("event_type", &name));
}

/// A step's start and its deltas.
fn step_events(block: &Block, out: &Frames) -> (Text, Vec<Text>) {
    let output = object! {"type": "model_output"};
    let (step, deltas): (_, Vec<_>) = match &block.content {
        Content::Text { text, citations } => {
            let annotations = Text::list(citations);
            let annotations =
                annotations.map(|it| object! {"type": "text_annotation_delta", "annotations": it});
            (output, out.pieces(text).map(plain_text).chain(annotations).collect())
        }
        Content::Reasoning { text } => {
            let pieces = out
                .pieces(text)
                .map(|it| object! {"type": "thought_summary", "content": plain_text(it)});
            let signature = block
                .signature
                .iter()
                .map(|it| object! {"type": "thought_signature", "signature": it});
            (object! {"type": "thought"}, pieces.chain(signature).collect())
        }
        Content::ToolCall { arguments, .. } => {
            let pieces = out
                .pieces(arguments)
                .map(|it| object! {"type": "arguments_delta", "arguments": it});
            (call(block, "{}"), pieces.collect())
        }
        Content::Audio { data, .. } => {
            (output, out.audio_pieces(data).map(|it| inline(block, it)).collect())
        }
        Content::Media { data, .. } => (output, vec![inline(block, data)]),
        Content::Other { kind, raw } if is_content(kind) => {
            return (Text::or_null(output), vec![Text::or_null(raw)]);
        }
        _ => return (whole_step(block), Vec::new()),
    };
    (Text::or_null(step), deltas.iter().map(Text::or_null).collect())
}

fn native(fitted: &Fitted) -> Object {
    if let Some(error) = &fitted.error {
        return object! {"error": error.value};
    }
    let status = if fitted.has_finished() { fitted.finish_reason() } else { Some("in_progress") };
    let steps: Vec<_> = fitted.blocks().iter().map(whole_step).collect();
    interaction(fitted, status).and(object! {"steps": steps, "usage": fitted.usage})
}

fn interaction(fitted: &Fitted, status: Option<&str>) -> Object {
    object! {"id": fitted.id, "object": "interaction", "model": fitted.model, "status": status}
        .and(Object::of(&fitted.extra))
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

/// Whether other content belongs inside a step, as media given by its address does.
fn is_content(kind: &str) -> bool {
    matches!(kind, "audio" | "image" | "video" | "document")
}

fn plain_text(text: &str) -> Object {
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
