use stream_collapse::{Block, Choice, Content, Stop};

use crate::encode::{
    Draft, ErrorLayout, Form, Frames, Need, Object, Slot, Text, UsageLayout, Writer, embed, object,
};

pub const WRITER: Writer = Writer {
    stream,
    native,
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
    usage: UsageLayout {
        input: &["prompt_eval_count"],
        output: &["eval_count"],
        needs_ending: true,
        ..UsageLayout::EMPTY
    },
    error: ErrorLayout::MESSAGE,
};

fn slot(block: &Block, _: Form) -> Option<Slot> {
    Some(match block.content {
        Content::Reasoning { .. } => Slot { runs_on: true, ..Slot::PLAIN },
        Content::Text { .. } => Slot { runs_on: true, sections: 1..=1, ..Slot::PLAIN },
        Content::ToolCall { .. } => {
            Slot { id: Need::Optional, parses_arguments: true, sections: 2..=2, ..Slot::PLAIN }
        }
        _ => return None,
    })
}

fn stream(draft: &Draft, out: &mut Frames) {
    let lines = Lines::of(draft);
    for block in draft.blocks() {
        match &block.content {
            Content::Text { text, .. } => {
                out.pieces(text).for_each(|piece| out.data(&lines.line(piece, object! {})));
            }
            Content::Reasoning { text } => {
                out.pieces(text)
                    .for_each(|piece| out.data(&lines.line("", object! {"thinking": piece})));
            }
            _ => out.data(&lines.line("", object! {"tool_calls": [call(block)]})),
        }
    }
    let has_more =
        !draft.logprobs().is_empty() || draft.choice().is_some_and(|it| !it.extra.is_empty());
    if draft.has_finished() || has_more || out.count() == 0 && !draft.never_started() {
        out.data(&lines.last("", object! {}));
    }
    if let Some(error) = &draft.error {
        out.data(&object! {"error": error.value});
    }
}

fn native(draft: &Draft) -> Object {
    if let Some(error) = &draft.error {
        return object! {"error": error.value};
    }
    let thinking = draft.choice().map(Choice::reasoning).filter(|text| !text.is_empty());
    let calls = Text::list(draft.blocks().iter().map(call));
    let text = draft.choice().map(Choice::text).unwrap_or_default();
    Lines::of(draft).last(&text, object! {"thinking": thinking.as_deref(), "tool_calls": calls})
}

struct Lines<'a> {
    draft: &'a Draft,
    is_generate: bool,
}

impl<'a> Lines<'a> {
    /// Only the generate endpoint sends a `context`.
    fn of(draft: &'a Draft) -> Self {
        let has_calls = draft.blocks().iter().any(|block| block.as_tool_call().is_some());
        Self { draft, is_generate: draft.extra.get("context").is_some() && !has_calls }
    }

    fn line(&self, text: &str, rest: Object) -> Object {
        let head = object! {"model": self.draft.model, "created_at": "1970-01-01T00:00:00Z"};
        let content = if self.is_generate {
            object! {"response": text}.and(rest)
        } else {
            object! {"message": object! {"role": "assistant", "content": text}.and(rest)}
        };
        head.with("created_at", &self.draft.extra.get("created_at"))
            .and(content)
            .with("done", &false)
    }

    fn last(&self, text: &str, rest: Object) -> Object {
        let draft = self.draft;
        let ending = object! {
            "done": draft.has_finished(),
            "done_reason": draft.finish_reason(),
            "logprobs": Text::list(draft.logprobs()),
            "context": draft.extra.get("context"),
        };
        // The usage lies among the other members, which it must not replace.
        let line = self.line(text, rest.and(draft.choice_extras())).and(ending);
        line.followed_by(draft.usage.clone().unwrap_or_default())
    }
}

fn call(block: &Block) -> Option<Object> {
    let call = block.as_tool_call()?;
    let function = object! {"name": call.name, "arguments": embed(call.arguments)};
    Some(object! {"id": call.id, "function": function})
}
