use stream_collapse::{Block, Choice, Content, Stop};

use crate::encode::{
    ErrorLayout, Fitted, Form, Frames, Hole, Layout, Need, Object, Slot, Spot, Template, Text,
    ToJson, UsageLayout, Writer, brief, embed, object,
};

pub const LAYOUT: Layout = Layout {
    writer: || Box::<Lines>::default(),
    is_serial: false,
    native,
    message: |fitted| Text::or_null(object! {"role": "assistant"}.and(whole(fitted, "content"))),
    family: "ollama",
    slot,
    id: Need::NoPlace,
    model: Need::Expected("unknown"),
    has_choices: false,
    has_logprobs: |_| true,
    ends_by_finishing: false,
    finish_reasons: &[(Stop::End, "stop"), (Stop::Length, "length"), (Stop::ToolCalls, "stop")],
    other_finish_reason: None,
    extras: &["created_at", "context"],
    choice_extras: &["images"],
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
    fn start(&mut self, head: &Fitted, _: &mut Frames) {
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

    fn end(&mut self, fitted: &Fitted, out: &mut Frames) {
        let key = self.key();
        let lines = Self { is_generate: self.is_generate, ..Self::of(fitted, |it| it) };
        let has_more = !fitted.logprobs().is_empty()
            || fitted.choice().is_some_and(|it| !it.extra.is_empty())
            || !fitted.never_started()
                && (out.count() == 0 || lines.head.to_json() != self.head.to_json());
        if fitted.has_finished() || has_more {
            out.data(&lines.last(fitted, object! {key: ""}));
        }
        if let Some(error) = &fitted.error {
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
    fn of(fitted: &Fitted, limit: fn(&str) -> &str) -> Self {
        let has_calls = fitted.blocks().iter().any(|block| block.as_tool_call().is_some());
        let created = fitted.extra.get("created_at").filter(|it| !limit(it.as_str()).is_empty());
        let head = object! {"model": fitted.model.as_deref().map(limit), "created_at": "1970-01-01T00:00:00Z"};
        let is_generate = fitted.extra.get("context").is_some() && !has_calls;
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

    fn last(&self, fitted: &Fitted, content: Object) -> Object {
        let ending = object! {
            "done": fitted.has_finished(),
            "done_reason": fitted.finish_reason(),
            "logprobs": Text::list(fitted.logprobs()),
            "context": fitted.extra.get("context"),
        };
        // The usage lies among the other members, which it must not replace.
        let line = self.line(content.and(fitted.choice_extras())).and(ending);
        line.followed_by(fitted.usage.clone().unwrap_or_default())
    }
}

fn native(fitted: &Fitted) -> Object {
    if let Some(error) = &fitted.error {
        return object! {"error": error.value};
    }
    let lines = Lines::of(fitted, |it| it);
    lines.last(fitted, whole(fitted, lines.key()))
}

/// All the content, with the text under `key`.
fn whole(fitted: &Fitted, key: &'static str) -> Object {
    let thinking = fitted.choice().map(Choice::reasoning).filter(|text| !text.is_empty());
    let text = fitted.choice().map(Choice::text).unwrap_or_default();
    let calls = Text::list(fitted.blocks().iter().map(call));
    object! {key: &*text, "thinking": thinking.as_deref(), "tool_calls": calls}
}

fn call(block: &Block) -> Option<Object> {
    let call = block.as_tool_call()?;
    let function = object! {"name": call.name, "arguments": embed(call.arguments)};
    Some(object! {"id": call.id, "function": function})
}
