use stream_collapse::{Block, Content, Kind, Stop};

use crate::encode::{
    Citations, ErrorLayout, Fitted, Form, Frames, Layout, Need, Object, Slot, Text, UsageLayout,
    member, object, string,
};

pub const LAYOUT: Layout = Layout {
    stream,
    native,
    family: "cohere",
    slot,
    id: Need::Expected(""),
    model: Need::Optional,
    has_choices: false,
    has_logprobs: |blocks| !blocks.is_empty(),
    ends_by_finishing: false,
    finish_reasons: &[
        (Stop::End, "COMPLETE"),
        (Stop::End, "STOP_SEQUENCE"),
        (Stop::Length, "MAX_TOKENS"),
        (Stop::ToolCalls, "TOOL_CALL"),
        (Stop::Filtered, "ERROR_TOXIC"),
    ],
    other_finish_reason: None,
    extras: &[],
    choice_extras: &[],
    usage: UsageLayout { needs_ending: true, ..UsageLayout::of(&super::read::USAGE) },
    error: ErrorLayout { is_an_ending: true, ..ErrorLayout::MESSAGE },
};

fn slot(block: &Block, form: Form) -> Option<Slot> {
    Some(match &block.content {
        Content::Text { citations, .. } => {
            let are_placed =
                citations.iter().all(|it| member(it.as_str(), "content_index").is_some());
            let is_on_block = form == Form::Stream || are_placed;
            Slot {
                citations: if is_on_block { Citations::OnBlock } else { Citations::OnMessage },
                ..Slot::PLAIN
            }
        }
        Content::Reasoning { .. } => Slot::PLAIN,
        Content::ToolCall { .. } => {
            Slot { id: Need::Required("call_"), sections: 1..=1, ..Slot::PLAIN }
        }
        Content::Other { kind, raw }
            if string(raw, "type")? == *kind && !matches!(&**kind, "text" | "thinking") =>
        {
            Slot { id: Need::Optional, ..Slot::PLAIN }
        }
        _ => return None,
    })
}

fn stream(fitted: &Fitted, out: &mut Frames) {
    if fitted.never_started() && fitted.is_own {
        return fitted.error.iter().for_each(|it| out.typed("error", object! {"error": it.value}));
    }
    let delta = |message| object! {"delta": object! {"message": message}};
    let identity = object! {"id": fitted.id, "model": fitted.model};
    out.typed("message-start", identity.and(delta(object! {"role": "assistant"})));

    let (plan, blocks) = split_plan(fitted);
    for piece in out.pieces(plan.unwrap_or_default()) {
        out.typed("tool-plan-delta", delta(object! {"tool_plan": piece}));
    }
    let (mut contents, mut calls, mut citations) = (0, 0, 0);
    let mut logprobs = fitted.logprobs().iter();
    for (position, block) in (usize::from(plan.is_some())..).zip(blocks) {
        let is_call = block.kind() == Kind::ToolCall;
        let counter = if is_call { &mut calls } else { &mut contents };
        let index = object! {"index": *counter};
        *counter += 1;
        let indexed = |message| index.clone().and(delta(message));

        if let Content::ToolCall { arguments, .. } = &block.content {
            out.typed("tool-call-start", indexed(object! {"tool_calls": call(block, "")}));
            for piece in out.pieces(arguments) {
                let more = object! {"function": object! {"arguments": piece}};
                out.typed("tool-call-delta", indexed(object! {"tool_calls": more}));
            }
        } else {
            out.typed("content-start", indexed(object! {"content": content(block, false)}));
        }
        if let Some((key, text)) = prose(block) {
            for piece in out.pieces(text) {
                out.typed("content-delta", indexed(object! {"content": object! {key: piece}}));
            }
        }
        for entry in logprobs.by_ref() {
            out.typed("content-delta", indexed(object! {}).with("logprobs", entry));
        }
        for citation in cited(block) {
            out.typed(
                "citation-start",
                object! {"index": citations}.and(delta(object! {"citations": citation})),
            );
            out.typed("citation-end", object! {"index": citations});
            citations += 1;
        }
        if !fitted.breaks_off_in(position) {
            out.typed(if is_call { "tool-call-end" } else { "content-end" }, index);
        }
    }

    if fitted.has_finished() || fitted.error.is_some() {
        let failed = fitted.error.as_ref().filter(|_| !fitted.is_own).map(|_| "ERROR");
        let ending = object! {
            "finish_reason": fitted.finish_reason().or(failed),
            "error": fitted.error.as_ref().map(|error| &error.value),
            "usage": fitted.usage,
        };
        out.typed("message-end", object! {"delta": ending});
    }
}

fn native(fitted: &Fitted) -> Object {
    if let Some(error) = &fitted.error {
        return Object::parse(&error.value.0).unwrap_or_default().with("message", &error.message);
    }
    let (plan, blocks) = split_plan(fitted);
    let calls =
        blocks.iter().filter_map(|block| Some(call(block, block.as_tool_call()?.arguments)));
    let message = object! {
        "role": "assistant",
        "tool_plan": plan,
        "content": Text::list(blocks.iter().map(|block| content(block, true))),
        "tool_calls": Text::list(calls),
        "citations": Text::list(blocks.iter().flat_map(cited)),
    };
    object! {
        "id": fitted.id,
        "model": fitted.model,
        "message": message,
        "finish_reason": fitted.finish_reason().unwrap_or_default(),
        "usage": fitted.usage,
        "logprobs": Text::list(fitted.logprobs()),
    }
}

/// Cohere's own leading reasoning was its `tool_plan` if only calls follow, or if the citations do
/// not count it as content.
fn split_plan(fitted: &Fitted) -> (Option<&str>, &[Block]) {
    let [Block { content: Content::Reasoning { text }, .. }, rest @ ..] = fitted.blocks() else {
        return (None, fitted.blocks());
    };
    let is_call = |block: &Block| block.kind() == Kind::ToolCall;
    let is_uncounted = rest.iter().filter(|it| !is_call(it)).enumerate().any(|(index, block)| {
        let cited_as = cited(block).first().and_then(|it| member(it.as_str(), "content_index"));
        cited_as == Some(index.to_string())
    });
    let is_plan = fitted.is_own && (is_uncounted || !rest.is_empty() && rest.iter().all(is_call));
    if is_plan { (Some(text), rest) } else { (None, fitted.blocks()) }
}

/// A block's text, and what Cohere calls both that and its type.
fn prose(block: &Block) -> Option<(&'static str, &str)> {
    match &block.content {
        Content::Text { text, .. } => Some(("text", text)),
        Content::Reasoning { text } => Some(("thinking", text)),
        _ => None,
    }
}

fn content(block: &Block, is_whole: bool) -> Option<Text> {
    if let Content::Other { raw, .. } = &block.content {
        return Some(Text::or_null(raw));
    }
    let (key, text) = prose(block)?;
    Some(Text::or_null(object! {"type": key, key: if is_whole { text } else { "" }}))
}

fn cited(block: &Block) -> &[stream_collapse::Json] {
    if let Content::Text { citations, .. } = &block.content { citations } else { &[] }
}

fn call(block: &Block, arguments: &str) -> Object {
    let name = block.as_tool_call().map(|call| call.name);
    let function = object! {"name": name, "arguments": arguments};
    object! {"id": block.id, "type": "function", "function": function}
}
