use stream_collapse::{Block, Choice, Content, Stop};

use crate::encode::{
    ErrorLayout, Fitted, Form, Frames, Layout, Need, Object, Slot, Text, UsageLayout, embed, object,
};

pub const LAYOUT: Layout = Layout {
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
    usage: UsageLayout { needs_ending: true, ..UsageLayout::of(&super::read::USAGE) },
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

fn stream(fitted: &Fitted, out: &mut Frames) {
    let lines = Lines::of(fitted);
    for block in fitted.blocks() {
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
        !fitted.logprobs().is_empty() || fitted.choice().is_some_and(|it| !it.extra.is_empty());
    if fitted.has_finished() || has_more || out.count() == 0 && !fitted.never_started() {
        out.data(&lines.last("", object! {}));
    }
    if let Some(error) = &fitted.error {
        out.data(&object! {"error": error.value});
    }
}

fn native(fitted: &Fitted) -> Object {
    if let Some(error) = &fitted.error {
        return object! {"error": error.value};
    }
    let thinking = fitted.choice().map(Choice::reasoning).filter(|text| !text.is_empty());
    let calls = Text::list(fitted.blocks().iter().map(call));
    let text = fitted.choice().map(Choice::text).unwrap_or_default();
    Lines::of(fitted).last(&text, object! {"thinking": thinking.as_deref(), "tool_calls": calls})
}

struct Lines<'a> {
    fitted: &'a Fitted,
    is_generate: bool,
}

impl<'a> Lines<'a> {
    /// Only the generate endpoint sends a `context`.
    fn of(fitted: &'a Fitted) -> Self {
        let has_calls = fitted.blocks().iter().any(|block| block.as_tool_call().is_some());
        Self { fitted, is_generate: fitted.extra.get("context").is_some() && !has_calls }
    }

    fn line(&self, text: &str, rest: Object) -> Object {
        let head = object! {"model": self.fitted.model, "created_at": "1970-01-01T00:00:00Z"};
        let content = if self.is_generate {
            object! {"response": text}.and(rest)
        } else {
            object! {"message": object! {"role": "assistant", "content": text}.and(rest)}
        };
        head.with("created_at", &self.fitted.extra.get("created_at"))
            .and(content)
            .with("done", &false)
    }

    fn last(&self, text: &str, rest: Object) -> Object {
        let fitted = self.fitted;
        let ending = object! {
            "done": fitted.has_finished(),
            "done_reason": fitted.finish_reason(),
            "logprobs": Text::list(fitted.logprobs()),
            "context": fitted.extra.get("context"),
        };
        // The usage lies among the other members, which it must not replace.
        let line = self.line(text, rest.and(fitted.choice_extras())).and(ending);
        line.followed_by(fitted.usage.clone().unwrap_or_default())
    }
}

fn call(block: &Block) -> Option<Object> {
    let call = block.as_tool_call()?;
    let function = object! {"name": call.name, "arguments": embed(call.arguments)};
    Some(object! {"id": call.id, "function": function})
}
