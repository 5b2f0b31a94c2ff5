use stream_collapse::{Block, Choice, Content, Stop};

use crate::encode::{
    Adapted, ErrorLayout, Form, Frames, Hole, Layout, Need, Object, Slot, Spot, Template, Text,
    ToJson, UsageLayout, Writer, brief, embed, object,
};

pub const LAYOUT: Layout = Layout {
    writer: || Box::<Lines>::default(),
    is_serial: false,
    native,
    message: |adapted| Text::or_null(object! {"role": "assistant"}.and(whole(adapted, "content"))),
    family: "ollama",
    slot,
    id: Need::NoPlace,
    model: Need::Expected("unknown"),
    has_choices: false,
    has_logprobs: |_| true,
    ends_by_finishing: false,
    finish_reasons: &[(Stop::End, "stop"), (Stop::Length, "length"), (Stop::ToolCalls, "stop")],
    other_finish_reason: None,
    members: &["model", "message", "response", "done", "done_reason", "error"],
    choice_members: Some(&[
        "content",
        "response",
        "thinking",
        "tool_calls",
        "done",
        "done_reason",
        "error",
    ]),
    usage: UsageLayout { needs_ending: true, ..UsageLayout::of(&super::read::USAGE) },
    error: ErrorLayout::MESSAGE,
};

fn slot(block: &Block, _: Form) -> Option<Slot> {
    Some(match block.content {
        Content::Reasoning { .. } => Slot { runs_on: true, ..Slot::PLAIN },
        Content::Text { .. } => Slot { runs_on: true, sections: 1..=1, ..Slot::PLAIN },
        Content::ToolCall { .. } => Slot {
            id: Need::Expected("call_"),
            parses_arguments: true,
            sections: 2..=2,
            ..Slot::PLAIN
        },
        _ => return None,
    })
}

#[derive(Debug, Default)]
struct Lines {
    /// What every line repeats.
    head: Object,
    is_generate: bool,
}

impl Writer for Lines {
    fn start(&mut self, head: &Adapted, _: &mut Frames) {
        *self = Self::of(head, brief);
    }

    fn open(&mut self, _: Spot<'_>, block: &Block, out: &mut Frames) -> Option<Template> {
        let key = self.key();
        let content = match block.content {
            Content::Text { .. } => object! {key: Hole},
            Content::Reasoning { .. } => object! {key: "", "thinking": Hole},
            _ => return None,
        };
        Some(out.template(None, &self.line(content)))
    }

    fn close(&mut self, _: Spot<'_>, block: &Block, out: &mut Frames) {
        let key = self.key();
        if let Some(call) = call(block) {
            out.data(&self.line(object! {key: "", "tool_calls": [call]}));
        }
    }

    fn end(&mut self, adapted: &Adapted, out: &mut Frames) {
        let key = self.key();
        let lines = Self { is_generate: self.is_generate, ..Self::of(adapted, |it| it) };
        let has_more = !adapted.logprobs().is_empty()
            || adapted.extra.iter().any(|(key, _)| key != "created_at")
            || adapted.choice().is_some_and(|it| !it.extra.is_empty())
            || !adapted.never_started()
                && (out.count() == 0 || lines.head.to_json() != self.head.to_json());
        if adapted.has_finished() || has_more {
            out.data(&lines.last(adapted, object! {key: ""}));
        }
        if let Some(error) = &adapted.error {
            out.data(&object! {"error": error.value});
        }
    }

    fn keep_alive(&mut self, out: &mut Frames) {
        let key = self.key();
        out.data(&self.line(object! {key: ""}));
    }

    fn keeps_alive_with_event(&self) -> bool {
        true
    }
}

impl Lines {
    /// Only the generate endpoint sends a `context`.
    fn of(adapted: &Adapted, limit: fn(&str) -> &str) -> Self {
        let has_calls = adapted.blocks().iter().any(|block| block.as_tool_call().is_some());
        let created = adapted.extra.get("created_at").filter(|it| !limit(it.as_str()).is_empty());
        let head = object! {"model": adapted.model.as_deref().map(limit), "created_at": "1970-01-01T00:00:00Z"};
        let is_generate = adapted.extra.get("context").is_some() && !has_calls;
        Self { head: head.with("created_at", &created), is_generate }
    }

    fn key(&self) -> &'static str {
        if self.is_generate { "response" } else { "content" }
    }

    fn line(&self, content: Object) -> Object {
        let in_message = |content| object! {"message": object! {"role": "assistant"}.and(content)};
        let content = if self.is_generate { content } else { in_message(content) };
        self.head.clone().and(content).with("done", &false)
    }

    fn last(&self, adapted: &Adapted, content: Object) -> Object {
        let ending = object! {
            "done": adapted.has_finished(),
            "done_reason": adapted.finish_reason(),
            "logprobs": Text::list(adapted.logprobs()),
            "context": adapted.extra.get("context"),
        };
        // The usage lies among the other members, which it must not replace.
        let line = self.line(content.and(adapted.choice_extras())).and(ending);
        line.followed_by(adapted.usage.clone().unwrap_or_default())
            .followed_by(Object::of(&adapted.extra))
    }
}

fn native(adapted: &Adapted) -> Object {
    if let Some(error) = &adapted.error {
        return object! {"error": error.value};
    }
    let lines = Lines::of(adapted, |it| it);
    lines.last(adapted, whole(adapted, lines.key()))
}

/// All the content, with the text under `key`.
fn whole(adapted: &Adapted, key: &'static str) -> Object {
    let thinking = adapted.choice().map(Choice::reasoning).filter(|text| !text.is_empty());
    let text = adapted.choice().map(Choice::text).unwrap_or_default();
    let calls = Text::list(adapted.blocks().iter().map(call));
    object! {key: &*text, "thinking": thinking.as_deref(), "tool_calls": calls}
}

fn call(block: &Block) -> Option<Object> {
    let call = block.as_tool_call()?;
    let function = object! {"name": call.name, "arguments": embed(call.arguments)};
    Some(object! {"id": call.id, "function": function})
}
