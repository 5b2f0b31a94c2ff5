use stream_collapse::{Block, Content, Kind, Stop};

use crate::encode::{
    Adapted, Citations, ErrorLayout, Form, Frames, Hole, Layout, Need, Object, Slot, Spot,
    Template, Text, UsageLayout, Writer, citations, member, object, string,
};

pub const LAYOUT: Layout = Layout {
    writer: || Box::<Events>::default(),
    is_serial: true,
    native,
    message: |adapted| Text::or_null(message(adapted)),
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
    ],
    other_finish_reason: None,
    members: &["id", "message", "delta", "finish_reason", "usage"],
    choice_members: Some(&[
        "message",
        "content",
        "tool_plan",
        "tool_calls",
        "citations",
        "finish_reason",
        "usage",
        "error",
    ]),
    usage: UsageLayout {
        is_required: true,
        needs_ending: true,
        ..UsageLayout::of(&super::read::USAGE)
    },
    error: ErrorLayout { is_an_ending: true, overflow: "too many tokens", ..ErrorLayout::MESSAGE },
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

/// Contents, calls and citations are numbered apart.
#[derive(Debug, Default)]
struct Events {
    /// Whether the first block is the `tool_plan`.
    has_plan: bool,
    contents: usize,
    calls: usize,
    citations: usize,
}

impl Writer for Events {
    fn start(&mut self, head: &Adapted, out: &mut Frames) {
        self.has_plan = split_plan(head).0.is_some();
        let identity = object! {"id": head.id, "model": head.model};
        out.typed("message-start", identity.and(delta(object! {"role": "assistant"})));
    }

    fn open(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) -> Option<Template> {
        if self.has_plan && spot.number == 0 {
            return Some(out.typed_template("tool-plan-delta", delta(object! {"tool_plan": Hole})));
        }
        if block.kind() == Kind::ToolCall {
            out.typed(
                "tool-call-start",
                indexed(self.calls, object! {"tool_calls": call(block, "")}),
            );
            let more = object! {"tool_calls": object! {"function": object! {"arguments": Hole}}};
            return Some(out.typed_template("tool-call-delta", indexed(self.calls, more)));
        }
        out.typed(
            "content-start",
            indexed(self.contents, object! {"content": content(block, false)}),
        );
        let (key, _) = prose(block)?;
        let more = object! {"content": object! {key: Hole}};
        Some(out.typed_template("content-delta", indexed(self.contents, more)))
    }

    fn close(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) {
        if self.has_plan && spot.number == 0 {
            return;
        }
        for citation in citations(block) {
            out.typed("citation-start", indexed(self.citations, object! {"citations": citation}));
            out.typed("citation-end", object! {"index": self.citations});
            self.citations += 1;
        }
        let (name, counter) = match block.kind() {
            Kind::ToolCall => ("tool-call-end", &mut self.calls),
            _ => ("content-end", &mut self.contents),
        };
        if !spot.breaks_off {
            out.typed(name, object! {"index": *counter});
        }
        *counter += 1;
    }

    fn end(&mut self, adapted: &Adapted, out: &mut Frames) {
        if adapted.never_started() && adapted.is_own {
            return adapted
                .error
                .iter()
                .for_each(|it| out.typed("error", object! {"error": it.value}));
        }
        if out.count() == 0 {
            self.start(adapted, out);
        }
        for entry in adapted.logprobs() {
            // Clients read the text of every such event.
            let no_text = object! {"content": object! {"text": ""}};
            out.typed("content-delta", indexed(0, no_text).with("logprobs", entry));
        }
        if adapted.has_finished() || adapted.error.is_some() {
            let failed = adapted.error.as_ref().filter(|_| !adapted.is_own).map(|_| "ERROR");
            let ending = object! {
                "finish_reason": adapted.finish_reason().or(failed),
                "error": adapted.error.as_ref().map(|error| &error.value),
                "usage": adapted.usage,
            };
            let event = object! {"delta": ending.followed_by(adapted.choice_extras())};
            out.typed("message-end", event.followed_by(Object::of(&adapted.extra)));
        }
    }
}

fn delta(message: Object) -> Object {
    object! {"delta": object! {"message": message}}
}

fn indexed(index: usize, message: Object) -> Object {
    object! {"index": index}.and(delta(message))
}

fn message(adapted: &Adapted) -> Object {
    let (plan, blocks) = split_plan(adapted);
    let calls =
        blocks.iter().filter_map(|block| Some(call(block, block.as_tool_call()?.arguments)));
    object! {
        "role": "assistant",
        "tool_plan": plan,
        "content": Text::list(blocks.iter().map(|block| content(block, true))),
        "tool_calls": Text::list(calls),
        "citations": Text::list(blocks.iter().flat_map(citations)),
    }
    .followed_by(adapted.choice_extras())
}

fn native(adapted: &Adapted) -> Object {
    if let Some(error) = &adapted.error {
        return Object::parse(&error.value.0).unwrap_or_default().with("message", &error.message);
    }
    object! {
        "id": adapted.id,
        "model": adapted.model,
        "message": message(adapted),
        "finish_reason": adapted.finish_reason().unwrap_or_default(),
        "usage": adapted.usage,
        "logprobs": Text::list(adapted.logprobs()),
    }
    .followed_by(Object::of(&adapted.extra))
}

/// Cohere's own leading reasoning was its `tool_plan` if only calls follow, or if the citations do
/// not count it as content.
fn split_plan(adapted: &Adapted) -> (Option<&str>, &[Block]) {
    let [Block { content: Content::Reasoning { text }, .. }, rest @ ..] = adapted.blocks() else {
        return (None, adapted.blocks());
    };
    let is_call = |block: &Block| block.kind() == Kind::ToolCall;
    let is_uncounted = rest.iter().filter(|it| !is_call(it)).enumerate().any(|(index, block)| {
        let cited_as = citations(block).first().and_then(|it| member(it.as_str(), "content_index"));
        cited_as == Some(index.to_string())
    });
    let is_plan = adapted.is_own && (is_uncounted || !rest.is_empty() && rest.iter().all(is_call));
    if is_plan { (Some(text), rest) } else { (None, adapted.blocks()) }
}

/// A block's text, and what Cohere calls both that and its type.
fn prose(block: &Block) -> Option<(&'static str, &str)> {
    match &block.content {
        Content::Text { text, .. } => Some(("text", text)),
        Content::Reasoning { text } => Some(("thinking", text)),
        _ => None,
    }
}

fn content(block: &Block, has_text: bool) -> Option<Text> {
    if let Content::Other { raw, .. } = &block.content {
        return Some(Text::or_null(raw));
    }
    let (key, text) = prose(block)?;
    Some(Text::or_null(object! {"type": key, key: if has_text { text } else { "" }}))
}

fn call(block: &Block, arguments: &str) -> Object {
    let name = block.as_tool_call().map(|call| call.name);
    let function = object! {"name": name, "arguments": arguments};
    object! {"id": block.id, "type": "function", "function": function}
}
