use std::collections::{BTreeMap, BTreeSet};

use stream_collapse::{Block, Choice, Content, ErrorClass, Fields, Stop};

use super::write_native::{message, native};
use crate::encode::{
    ANY, Adapted, Citations, ErrorLayout, Form, Frames, Hole, Layout, Need, Object, Slot, Spot,
    Template, Text, ToJson, UsageLayout, Wording, Writer, brief, call_type, is_json, member,
    object, string,
};

pub const LAYOUT: Layout = Layout {
    writer: || Box::<Chunks>::default(),
    is_serial: false,
    native,
    message: |adapted| Text::or_null(message(adapted.choice().unwrap_or(&Choice::default()))),
    family: "openai-chat",
    slot,
    id: Need::Expected("chatcmpl-"),
    model: Need::Expected("unknown"),
    has_choices: true,
    has_logprobs: |_| true,
    ends_by_finishing: false,
    finish_reasons: &[
        (Stop::End, "stop"),
        (Stop::Length, "length"),
        (Stop::ToolCalls, "tool_calls"),
        (Stop::Filtered, "content_filter"),
    ],
    other_finish_reason: None,
    members: &["id", "model", "choices", "usage", "error"],
    choice_members: Some(&["delta", "message", "finish_reason"]),
    usage: UsageLayout {
        total: &["total_tokens"],
        needs_counts: true,
        is_opt_in: true,
        ..UsageLayout::of(&super::read::USAGE)
    },
    error: ErrorLayout {
        build: |error| {
            let rest = error
                .class
                .map(|class| object! {"param": Text::null(), "code": Text::or_null(code(class))});
            Text::or_null(
                object! {"message": error.message, "type": error.kind}
                    .and(rest.unwrap_or_default()),
            )
        },
        by_class: |class| match Wording::usual_status(class) {
            429 if class == ErrorClass::Quota => ("insufficient_quota", 429),
            429 => ("rate_limit_error", 429),
            status @ ..500 => ("invalid_request_error", status),
            status => ("server_error", status),
        },
        overflow: "This model's maximum context length was exceeded",
        kind: Need::Optional,
        ..ErrorLayout::MESSAGE
    },
};

/// OpenAI's code for a class of error.
pub fn code(class: ErrorClass) -> Option<&'static str> {
    Some(match class {
        ErrorClass::RateLimit => "rate_limit_exceeded",
        ErrorClass::Overloaded => "server_is_overloaded",
        ErrorClass::Timeout => "timeout",
        ErrorClass::Quota => "insufficient_quota",
        ErrorClass::ContextLength => "context_length_exceeded",
        ErrorClass::TooLarge => "request_too_large",
        ErrorClass::Filtered => "content_policy_violation",
        ErrorClass::Auth => "invalid_api_key",
        ErrorClass::NotFound => "model_not_found",
        _ => return None,
    })
}

/// A body is read in this order: reasoning, tools that the server ran, content, refusal, audio, calls.
fn slot(block: &Block, _: Form) -> Option<Slot> {
    let prose = Slot { runs_on: true, sections: 2..=2, ..Slot::PLAIN };
    Some(match &block.content {
        Content::Text { .. } => Slot { citations: Citations::OnBlock, ..prose },
        Content::Refusal { .. } => Slot { sections: 3..=3, ..prose },
        Content::Reasoning { .. } => Slot { signature: true, sections: 0..=0, ..prose },
        Content::RedactedReasoning { .. } => {
            Slot { id: Need::Optional, extras: &["format"], ..Slot::PLAIN }
        }
        Content::Other { kind, raw }
            if string(raw, "type").as_deref().unwrap_or("unknown") == kind =>
        {
            Object::parse(raw.as_str())?;
            Slot { id: Need::Optional, runs_on: false, sections: 1..=1, ..prose }
        }
        Content::Audio { .. } => Slot {
            id: Need::Expected("audio_"),
            transcript: true,
            extras: &["expires_at"],
            sections: 4..=4,
            ..Slot::PLAIN
        },
        Content::ToolCall { .. } => Slot {
            id: Need::Expected("call_"),
            custom_type: Some("custom"),
            extras: ANY,
            signature: true,
            sections: 5..=5,
            ..Slot::PLAIN
        },
        _ => return None,
    })
}

/// The members that start a chunk or a body. Each value passes through `limit`.
pub fn head(adapted: &Adapted, object: &str, limit: fn(&str) -> &str) -> Object {
    let extra = |key| adapted.extra.get(key).filter(|json| !limit(json.as_str()).is_empty());
    let [id, model] = [&adapted.id, &adapted.model].map(|it| it.as_deref().map(limit));
    object! {"id": id, "object": object, "created": 0, "model": model}.and(object! {
        "created": extra("created"),
        "service_tier": extra("service_tier"),
        "system_fingerprint": extra("system_fingerprint"),
    })
}

const CHUNK: &str = "chat.completion.chunk";

#[derive(Debug, Default)]
struct Chunks {
    /// What the first chunk starts with, until it is written.
    first: Option<Object>,
    /// What every other chunk starts with.
    head: Object,
    /// The choices that have had their role, and how many calls each has.
    calls: BTreeMap<u64, usize>,
    ids: BTreeSet<(u64, String)>,
    /// How many entries each choice has had in each of its other lists.
    listed: BTreeMap<(u64, &'static str), usize>,
    /// A result is written back in its own dialect, so the provider's objects stay as they are.
    is_own: bool,
}

impl Writer for Chunks {
    fn start(&mut self, adapted: &Adapted, _: &mut Frames) {
        (self.first, self.head) =
            (Some(head(adapted, CHUNK, |it| it)), head(adapted, CHUNK, brief));
        self.is_own = adapted.is_own;
    }

    /// OpenAI's SDK fails on a choice that comes before a lower one.
    fn choose(&mut self, choice: u64, out: &mut Frames) {
        self.introduce(choice, out);
    }

    fn open(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) -> Option<Template> {
        let index = *self.introduce(spot.choice, out);
        let delta = match &block.content {
            Content::Text { .. } => object! {"content": Hole},
            Content::Refusal { .. } => object! {"refusal": Hole},
            Content::Reasoning { .. } => object! {"reasoning_content": Hole},
            Content::ToolCall { arguments, .. } => {
                *self.introduce(spot.choice, out) += 1;
                let is_repeated =
                    block.id.clone().is_some_and(|id| !self.ids.insert((spot.choice, id)));
                // In pieces, these could be taken for more of an earlier call, or for resent arguments.
                let is_in_one_piece = spot.is_final && (is_repeated || !is_json(arguments));
                let first = object! {"index": index}
                    .and(call(block, if is_in_one_piece { arguments } else { "" }));
                self.delta(spot.choice, object! {"tool_calls": [first]}, out);
                let (form, key) = call_form(block);
                let more = object! {"index": index, form: object! {key: Hole}};
                (!is_in_one_piece).then(|| object! {"tool_calls": [more]})?
            }
            _ => return None,
        };
        Some(out.template(None, &chunk(&self.head, spot.choice, object! {"delta": delta})))
    }

    fn close(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) {
        let delta = match &block.content {
            Content::Text { citations, .. } if !citations.is_empty() => {
                self.list(spot.choice, "annotations", citations, self.is_own)
            }
            Content::Reasoning { .. } if block.signature.is_none() => return,
            Content::Reasoning { .. } | Content::RedactedReasoning { .. } => {
                self.list(spot.choice, "reasoning_details", &[detail(block, None)], false)
            }
            Content::Other { raw, .. } => {
                self.list(spot.choice, "executed_tools", &[raw], self.is_own)
            }
            Content::Audio { data, transcript, .. } => {
                let mut rest = Some((&block.id, &block.extra));
                let words = out.pieces(transcript).map(|piece| object! {"transcript": piece});
                let sound =
                    out.audio_pieces(data, &object! {}).map(|piece| object! {"data": piece});
                for piece in words.chain(sound) {
                    let first = rest.take().map(|(id, extra)| audio(id, piece.clone(), extra));
                    self.delta(spot.choice, object! {"audio": first.unwrap_or(piece)}, out);
                }
                return;
            }
            _ => return,
        };
        self.delta(spot.choice, delta, out);
    }

    fn end(&mut self, adapted: &Adapted, out: &mut Frames) {
        adapted.choices.iter().for_each(|choice| self.finish(choice, out));
        let has_more =
            adapted.extra.iter().any(|(key, json)| self.head.get(key) != Some(json.as_str()));
        if !adapted.never_started()
            && (adapted.usage.is_some() || has_more || adapted.choices.is_empty())
        {
            let last = object! {"choices": Text::empty_list(), "usage": adapted.usage};
            out.data(&head(adapted, CHUNK, |it| it).and(last).and(Object::of(&adapted.extra)));
        }
        match &adapted.error {
            Some(error) => out.data(&object! {"error": error.value}),
            None if adapted.is_complete => out.done(),
            None => {}
        }
    }
}

impl Chunks {
    /// Gives a choice its role, unless it has had it, and lends the count of its calls.
    fn introduce(&mut self, choice: u64, out: &mut Frames) -> &mut usize {
        self.calls.entry(choice).or_insert_with(|| {
            let head = self.first.take().unwrap_or_else(|| self.head.clone());
            out.data(&chunk(&head, choice, object! {"delta": object! {"role": "assistant"}}));
            0
        })
    }

    /// A delta that adds entries to a list. OpenAI's SDK joins later entries to the first ones by
    /// their `index`, and fails if they have none.
    fn list(
        &mut self,
        choice: u64,
        name: &'static str,
        entries: &[impl ToJson],
        is_verbatim: bool,
    ) -> Object {
        let count = self.listed.entry((choice, name)).or_default();
        let start = std::mem::replace(count, *count + entries.len());
        let entries = entries.iter().map(Text::or_null).zip(start..).map(|(entry, index)| {
            let object = (start > 0 && !is_verbatim).then(|| Object::parse(&entry.0)).flatten();
            object
                .map_or(entry, |object| Text::or_null(object.followed_by(object! {"index": index})))
        });
        object! {name: Text::list(entries)}
    }

    fn finish(&mut self, choice: &Choice, out: &mut Frames) {
        self.introduce(choice.index, out);
        for entry in choice.logprobs.iter().filter(|entry| !is_token(entry.as_str())) {
            out.data(&chunk(&self.head, choice.index, object! {"logprobs": entry}));
        }
        let tokens = Text::list(choice.logprobs.iter().filter(|entry| is_token(entry.as_str())));
        if choice.finish_reason.is_some() || tokens.is_some() || !choice.extra.is_empty() {
            let ending = object! {
                "delta": object! {"images": choice.extra.get("images")},
                "logprobs": tokens.map(|tokens| object! {"content": tokens}),
                "finish_reason": choice.finish_reason,
            };
            out.data(&chunk(&self.head, choice.index, ending.followed_by(choice_extras(choice))));
        }
    }

    fn delta(&self, choice: u64, delta: Object, out: &mut Frames) {
        out.data(&chunk(&self.head, choice, object! {"delta": delta}));
    }
}

fn chunk(head: &Object, choice: u64, rest: Object) -> Object {
    let choice = object! {"index": choice, "delta": object! {}, "finish_reason": Text::null()};
    head.clone().with("choices", &[choice.and(rest)])
}

pub fn call(block: &Block, arguments: &str) -> Object {
    let name = block.as_tool_call().map(|call| call.name);
    let signed = |signature| object! {"google": object! {"thought_signature": signature}};
    let (form, key) = call_form(block);
    object! {
        "id": block.id,
        "type": call_type(&block.extra).unwrap_or(form),
        form: object! {"name": name, key: arguments},
        "extra_content": block.signature.as_ref().map(signed),
    }
    .followed_by(Object::of(&block.extra))
}

/// All but the images, which belong in the message.
pub fn choice_extras(choice: &Choice) -> Object {
    let mut extra = choice.extra.clone();
    extra.retain(|key, _| key != "images");
    Object::of(&extra)
}

/// The member that holds a call, and the one in it that holds the arguments.
fn call_form(call: &Block) -> (&'static str, &'static str) {
    if call_type(&call.extra) == Some("custom") {
        ("custom", "input")
    } else {
        ("function", "arguments")
    }
}

/// An entry of `reasoning_details`.
pub fn detail(block: &Block, text: Option<&str>) -> Object {
    match &block.content {
        Content::RedactedReasoning { data } => {
            object! {"type": "reasoning.encrypted", "data": data, "id": block.id}
                .and(Object::of(&block.extra))
        }
        _ => object! {"type": "reasoning.text", "text": text, "signature": block.signature},
    }
}

pub fn audio(id: &Option<String>, content: Object, extra: &Fields) -> Object {
    object! {"id": id}.and(content).and(Object::of(extra))
}

/// Whether an entry of the log probabilities is one token's, and not the older form's whole object.
pub fn is_token(entry: &str) -> bool {
    entry.starts_with('{') && member(entry, "tokens").is_none()
}
