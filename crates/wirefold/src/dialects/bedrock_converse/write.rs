use stream_collapse::{Block, Content, Stop};

use crate::encode::{
    Citations, ErrorLayout, Failure, Fitted, Form, Frames, Layout, Need, Object, Slot, Text,
    UsageLayout, embed, object, string,
};

pub const LAYOUT: Layout = Layout {
    stream,
    native,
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
        (Stop::ToolCalls, "tool_use"),
        (Stop::Filtered, "content_filtered"),
        (Stop::Filtered, "guardrail_intervened"),
    ],
    other_finish_reason: None,
    extras: &["metrics", "trace", "performanceConfig", "serviceTier"],
    choice_extras: &["additionalModelResponseFields"],
    usage: UsageLayout { total: &["totalTokens"], ..UsageLayout::of(&super::read::USAGE) },
    error: ErrorLayout {
        build: |message, _| Text::or_null(object! {"message": message}),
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

fn stream(fitted: &Fitted, out: &mut Frames) {
    if !fitted.never_started() {
        out.event("messageStart", &object! {"role": "assistant"});
    }
    for (index, block) in fitted.blocks().iter().enumerate() {
        let (start, deltas) = block_events(block, out);
        if let Some(start) = start {
            out.event("contentBlockStart", &object! {"contentBlockIndex": index, "start": start});
        }
        for delta in deltas {
            out.event("contentBlockDelta", &object! {"contentBlockIndex": index, "delta": delta});
        }
        if !fitted.breaks_off_in(index) {
            out.event("contentBlockStop", &object! {"contentBlockIndex": index});
        }
    }
    if fitted.has_finished() {
        out.event("messageStop", &ending(fitted));
    }
    if fitted.is_complete || fitted.usage.is_some() || !fitted.extra.is_empty() {
        out.event("metadata", &metadata(fitted));
    }
    if let Some(error) = &fitted.error {
        out.exception(error.kind.as_deref(), &error.value.0);
    }
}

/// A block's start, if it has one, and its deltas.
fn block_events(block: &Block, out: &Frames) -> (Option<Object>, Vec<Object>) {
    let reasoning = |content| object! {"reasoningContent": content};
    let input = |piece| object! {"toolUse": object! {"input": piece}};
    match &block.content {
        Content::Text { text, citations } => {
            let pieces = out.pieces(text).map(|piece| object! {"text": piece});
            (None, pieces.chain(citations.iter().map(|it| object! {"citation": it})).collect())
        }
        Content::Reasoning { text } => {
            let pieces = out.pieces(text).map(|piece| object! {"text": piece});
            let signature = block.signature.iter().map(|it| object! {"signature": it});
            (None, pieces.chain(signature).map(reasoning).collect())
        }
        Content::RedactedReasoning { data } => {
            (None, vec![reasoning(object! {"redactedContent": data})])
        }
        Content::ToolCall { name, arguments } => {
            let start = object! {"toolUse": object! {"toolUseId": block.id, "name": name}};
            (Some(start), out.pieces(arguments).map(|piece| input(piece.to_owned())).collect())
        }
        // A start has no room for a server tool's input or result.
        Content::Other { kind, raw } => {
            let mut start = Object::parse(raw.as_str()).unwrap_or_default();
            let delta = match kind.as_str() {
                "toolUse" => start.pop("input").map(|json| input(json.0)),
                "toolResult" => start.pop("content").map(|json| object! {"toolResult": json}),
                _ => None,
            };
            (Some(object! {kind: start}), delta.into_iter().collect())
        }
        _ => (None, Vec::new()),
    }
}

fn native(fitted: &Fitted) -> Object {
    if let Some(error) = &fitted.error {
        return error_body(error);
    }
    let content: Vec<_> = fitted.blocks().iter().map(whole_block).collect();
    let message = object! {"role": "assistant", "content": content};
    object! {"output": object! {"message": message}}.and(ending(fitted)).and(metadata(fitted))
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
        Content::Other { kind, raw } => object! {kind: raw},
        _ => return None,
    })
}

fn ending(fitted: &Fitted) -> Object {
    object! {"stopReason": fitted.finish_reason()}.and(fitted.choice_extras())
}

fn metadata(fitted: &Fitted) -> Object {
    object! {"usage": fitted.usage, "metrics": object! {"latencyMs": 0}}
        .and(Object::of(&fitted.extra))
}
